#include "core/connector/stream_intake.hpp"

#include <doctest/doctest.h>

#include <array>

namespace frun {
namespace {

using namespace std::string_view_literals;

class CollectingFeed final : public Feed {
 public:
  std::optional<std::string> text_encoding() const override { return ""; }
  void begin_stream(std::string /*name*/) override { begun = true; }
  std::span<char> reserve() override { return room_; }
  void commit(size_t size) override { bytes.append(room_.data(), size); }
  void end_stream() override {}
  void message(std::string_view, MessagePosition) override { FAIL("a stream has no messages"); }
  void ticket(Ticket, size_t, StepEnd) override { FAIL("a stream has no tickets"); }
  void flush() override {}
  void warn(std::string_view /*text*/) override {}

  bool begun = false;
  std::string bytes;

 private:
  std::array<char, 3> room_{};
};

constexpr std::string_view kIntakeText = "\xEF\xBB\xBFé\né\né\né\n";

/// That text as UTF-8 and as UTF-16, and the latter as Python's compressors pack it.
constexpr std::array kStoredForms{
    kIntakeText,
    "\xFF\xFE\xE9\x00\x0A\x00\xE9\x00\x0A\x00\xE9\x00\x0A\x00\xE9\x00\x0A\x00"sv,
    "\x1F\x8B\x08\x00\x00\x00\x00\x00\x02\x03\xFB\xFF\xEF\x25\x03\x17\x03\x32\x06\x00\x73\x02"sv
    "\x09\xAD\x12\x00\x00\x00"sv,
    "\x28\xB5\x2F\xFD\x20\x12\x65\x00\x00\x30\xFF\xFE\xE9\x00\x0A\x00\x01\x00\x73\xAE\x08"sv,
    "\x42\x5A\x68\x39\x31\x41\x59\x26\x53\x59\xA2\x1B\xB3\x64\x00\x00\x08\xC0\x01\xC0\x10\x00"sv
    "\x20\x00\x01\xA0\x00\x20\xAA\x64\x06\x68\x29\x4A\x6C\xCE\x9E\x2E\xE4\x8A\x70\xA1\x21\x44"sv
    "\x37\x66\xC8"sv,
    "\xFD\x37\x7A\x58\x5A\x00\x00\x04\xE6\xD6\xB4\x46\x02\x00\x21\x01\x0C\x00\x00\x00\x8F\x98"sv
    "\x41\x9C\xE0\x00\x11\x00\x0C\x5D\x00\x7F\xBF\x98\xCE\xEF\x4F\xB0\x59\x5C\x51\x00\x00\x00"sv
    "\xC4\xC4\xEF\xA8\xD1\xBD\x1C\x27\x00\x01\x28\x12\xC9\x6A\x62\x8E\x1F\xB6\xF3\x7D\x01\x00"sv
    "\x00\x00\x00\x04\x59\x5A"sv,
};

StreamPosition position_after(std::string_view read) {
  const size_t size = std::min<size_t>(read.size(), 2);
  return {.offset = read.size(),
          .head = Fingerprint::of(read.substr(0, size)),
          .tail = Fingerprint::of(read.substr(read.size() - size))};
}

TEST_CASE("a stream goes on from any position, wherever its pieces end") {
  for (const std::string_view stored : kStoredForms) {
    for (size_t offset = 0; offset <= kIntakeText.size(); ++offset) {
      for (size_t piece = 1; piece <= stored.size(); ++piece) {
        CollectingFeed feed;
        StreamIntake intake(feed, "in", {}, position_after(kIntakeText.substr(0, offset)));
        for (size_t at = 0; at < stored.size(); at += piece) intake.write(stored.substr(at, piece));
        intake.complete();
        REQUIRE(feed.begun);
        REQUIRE(feed.bytes == kIntakeText.substr(offset));
      }
    }
  }
}

TEST_CASE("a stream that differs before its position gives nothing") {
  for (const std::string_view stored : kStoredForms) {
    for (const std::string_view read : {"abcé\n"sv, "\xEF\xBB\xBFéx"sv}) {
      CollectingFeed feed;
      StreamIntake intake(feed, "in", {}, position_after(read));
      intake.write(stored);
      CHECK(intake.differs());
      CHECK_FALSE(feed.begun);
      CHECK(feed.bytes.empty());
    }
  }
}

TEST_CASE("text that is only the start of a signature or a mark is passed on") {
  for (const std::string_view text : {"B"sv, "BZh9,1\n"sv, "\xFF"sv, "P*"sv}) {
    CollectingFeed feed;
    StreamIntake intake(feed, "in", {});
    intake.write(text);
    intake.complete();
    CHECK(feed.bytes == text);
  }
}

TEST_CASE("each message is converted on its own") {
  Transcoder transcoder("windows-1252");
  CHECK(transcoder.convert("\xE9", true) == "é");
  CHECK(transcoder.convert("\xFE\xFF\x00\xE9"sv, true) == "\xEF\xBB\xBFé");
  CHECK(transcoder.convert("", true).empty());
  CHECK(transcoder.convert("\x80\x81", true) == "€\xFFx81");
}

}  // namespace
}  // namespace frun
