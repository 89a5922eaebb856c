#include "transports/file/file_follower.hpp"

#include <doctest/doctest.h>
#include <fcntl.h>

#include <array>
#include <cstdlib>
#include <deque>
#include <fstream>
#include <functional>

namespace frun {
namespace {

namespace fs = std::filesystem;
using Streams = std::vector<std::string>;

/// Follows a log on the test's thread. Each time that the follower is about to wait, the next
/// action runs, so it sees all of an action's changes at once.
class FollowedLog : public Feed {
 public:
  FollowedLog() {
    std::string name = fs::temp_directory_path() / "follower-XXXXXX";
    folder_ = mkdtemp(name.data());
  }
  ~FollowedLog() override { fs::remove_all(folder_); }

  fs::path at(const char* name) const { return folder_ / name; }
  void append(const char* name, const char* text) const {
    std::ofstream(at(name), std::ios::app) << text;
  }
  void overwrite(const char* name, const char* text) const { std::ofstream(at(name)) << text; }
  void rename(const char* from, const char* to) const { fs::rename(at(from), at(to)); }

  Streams follow(std::deque<std::function<void()>> actions) {
    actions_ = std::move(actions);
    InputFile file(open(at("log").c_str(), O_RDONLY), "log");
    FileFollower(at("log"), std::move(file), {}, {}, false).run(*this, stop_.get_token());
    return streams_;
  }

  void begin_stream(std::string /*name*/) override { streams_.emplace_back(); }
  std::span<char> reserve() override { return room_; }
  void commit(size_t size) override { streams_.back().append(room_.data(), size); }
  void end_stream() override {}
  void message(std::string_view, MessagePosition) override { FAIL("a file has no messages"); }
  void ticket(Ticket, size_t, StepEnd) override { FAIL("a file has no tickets"); }
  void warn(std::string_view text) override { warnings.emplace_back(text); }
  void flush() override {
    if (actions_.empty()) {
      stop_.request_stop();
      return;
    }
    actions_.front()();
    actions_.pop_front();
  }

  std::vector<std::string> warnings;

 private:
  fs::path folder_;
  std::deque<std::function<void()>> actions_;
  std::stop_source stop_;
  std::array<char, 3> room_{};
  Streams streams_;
};

TEST_CASE_FIXTURE(FollowedLog, "appended bytes continue the stream") {
  append("log", "one\ntw");
  CHECK(follow({[&] { append("log", "o\n"); }}) == Streams{"one\ntwo\n"});
}

TEST_CASE_FIXTURE(FollowedLog, "a renamed file is read until its successor holds data") {
  append("log", "one\n");
  const auto rotate = [&] {
    rename("log", "log.1");
    append("log", "");
  };
  const auto write_both = [&] {
    append("log.1", "three\n");
    append("log", "four\n");
  };
  CHECK(follow({rotate, [&] { append("log.1", "two\n"); }, write_both}) ==
        Streams{"one\ntwo\nthree\n", "four\n"});
  CHECK(warnings.empty());
}

TEST_CASE_FIXTURE(FollowedLog, "files that were rotated away before we looked are read in order") {
  append("log", "one\n");
  const auto rotate_thrice = [&] {
    for (const char* line : {"two\n", "", "three\n"}) {
      if (fs::exists(at("log.2"))) rename("log.2", "log.3");
      if (fs::exists(at("log.1"))) rename("log.1", "log.2");
      rename("log", "log.1");
      append("log", line);
    }
  };
  CHECK(follow({rotate_thrice}) == Streams{"one\n", "two\n", "", "three\n"});
}

TEST_CASE_FIXTURE(FollowedLog, "a file that is moved away and back is not read again") {
  append("log", "one\n");
  const auto move_back = [&] {
    rename("aside", "log");
    append("log", "two\n");
  };
  CHECK(follow({[&] { rename("log", "aside"); }, move_back}) == Streams{"one\ntwo\n"});
}

TEST_CASE_FIXTURE(FollowedLog, "a truncation is seen even if the file has grown past our place") {
  append("log", "one\n");
  CHECK(follow({[&] { overwrite("log", "two\nthree\n"); }, [&] { overwrite("log", "4\n"); }}) ==
        Streams{"one\n", "two\nthree\n", "4\n"});
  CHECK(warnings.size() == 2);
}

TEST_CASE_FIXTURE(FollowedLog, "a copy of a deleted file is awaited until it is whole or differs") {
  append("log", "one\ntwo\n");
  const auto begin_copy = [&] {
    fs::remove(at("log"));
    append("log", "one\n");
  };
  CHECK(follow({begin_copy, [&] { append("log", "two\nthree\n"); }, begin_copy,
                [&] { append("log", "2\n"); }}) == Streams{"one\ntwo\nthree\n", "one\n2\n"});
}

TEST_CASE_FIXTURE(FollowedLog, "a successor that is deleted unread is reported") {
  append("log", "one\n");
  const auto replace_twice = [&] {
    for (const char* line : {"two\n", "three\n"}) {
      fs::remove(at("log"));
      append("log", line);
    }
  };
  CHECK(follow({replace_twice}) == Streams{"one\n", "three\n"});
  CHECK(warnings.size() == 1);
}

TEST_CASE_FIXTURE(FollowedLog, "a link is followed when its target rotates and when it is moved") {
  fs::create_directory(at("real"));
  append("real/a", "one\n");
  fs::create_symlink("real/a", at("log"));
  const auto rotate_target = [&] {
    rename("real/a", "real/a.1");
    append("real/a", "two\n");
  };
  const auto retarget = [&] {
    append("real/b", "three\n");
    fs::create_symlink("real/b", at("next"));
    rename("next", "log");
  };
  CHECK(follow({rotate_target, retarget}) == Streams{"one\n", "two\n", "three\n"});
}

}  // namespace
}  // namespace frun
