#include "transports/file/file_follower.hpp"

#include <algorithm>
#include <array>

namespace frun {
namespace {

constexpr size_t kFollowedTailBytes = 1024;

}  // namespace

FileFollower::FileFollower(const std::filesystem::path& path, InputFile file, size_t max_read)
    : watch_(path), max_read_(max_read) {
  add(std::move(file));
}

void FileFollower::run(Feed& feed, const std::stop_token& stop) {
  const Waiter waiter(stop);
  feed.begin_stream(current().name());
  for (;;) {
    // Events are taken before reading, so that a later write ends the wait below.
    for (InputFile& file : watch_.new_files(feed)) add(std::move(file));
    const bool superseded = successor_has_data();
    read_to_end(feed, stop);
    if (superseded && !stop.stop_requested()) {
      watch_.forget(files_.front().watch);
      files_.pop_front();
      restart_stream(feed);
      continue;
    }
    feed.report(Progress::AtEnd, 0);
    if (waiter.wait(watch_.descriptor()) == Waiter::Woken::Stopped) return;
  }
}

void FileFollower::add(InputFile file) {
  const auto is_known = [&](const Watched& known) { return known.file.is_same_file(file); };
  if (std::ranges::any_of(files_, is_known)) return;
  const int watch = watch_.watch_writes(file);
  files_.push_back({std::move(file), watch});
}

bool FileFollower::successor_has_data() const {
  return std::any_of(files_.begin() + 1, files_.end(),
                     [](const Watched& successor) { return successor.file.size() > 0; });
}

void FileFollower::read_to_end(Feed& feed, const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    const std::span<char> room = feed.reserve();
    const size_t size = current().read_at(offset_, room.first(std::min(room.size(), max_read_)));
    // Checked after the read, whose bytes could otherwise come from the middle of new content.
    if (was_truncated()) {
      feed.warn(current().name() + " was truncated; reading it from its start");
      restart_stream(feed);
      continue;
    }
    if (size == 0) return;
    advance(room.first(size));
    feed.commit(size);
  }
}

bool FileFollower::was_truncated() const {
  std::array<char, kFollowedTailBytes> found;
  const size_t size = current().read_at(offset_ - tail_.size(), {found.data(), tail_.size()});
  return std::string_view(found.data(), size) != tail_;
}

void FileFollower::advance(std::span<const char> bytes) {
  offset_ += bytes.size();
  bytes = bytes.last(std::min(bytes.size(), kFollowedTailBytes));
  tail_.append(bytes.data(), bytes.size());
  if (tail_.size() > kFollowedTailBytes) tail_.erase(0, tail_.size() - kFollowedTailBytes);
}

void FileFollower::restart_stream(Feed& feed) {
  feed.end_stream();
  feed.begin_stream(current().name());
  offset_ = 0;
  tail_.clear();
}

}  // namespace frun
