#include "transports/file/file_follower.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <utility>

#include "core/data/error.hpp"
#include "transports/file/rotated_files.hpp"

namespace frun {
namespace {

constexpr size_t kFollowedTailBytes = 1024;

/// The note that holds the id of the file being read.
constexpr const char* kFollowedFileNote = "file";
/// And its modification time when reading began or was resumed.
constexpr const char* kFollowedSinceNote = "since";

void note_file(Feed& feed, const FileStatus& status) {
  feed.set_note(kFollowedFileNote, status.id);
  feed.set_note(kFollowedSinceNote, std::to_string(status.modified));
}

/// Whether the first `offset` bytes are at most one line, as a header is. Every generation of a log
/// may start so.
bool is_common_start(const std::filesystem::path& path, uint64_t offset) {
  std::ifstream file(path);
  std::string line;
  return offset == 0 || (std::getline(file, line) && offset <= line.size() + 1);
}

}  // namespace

FileFollower::FileFollower(std::filesystem::path path, std::optional<InputFile> file,
                           const FileReadOptions& options, std::optional<InputPosition> position,
                           bool once)
    : path_(std::move(path)), options_(options), position_(std::move(position)) {
  if (!once) watch_.emplace(path_);
  if (!file) return;
  size_at_start_ = file->size();
  add(std::move(*file));
}

bool FileFollower::has_begun(const InputPosition& position) {
  return position.notes.contains(kFollowedFileNote);
}

void FileFollower::run(Feed& feed, const std::stop_token& stop) {
  const bool resumes = position_ && has_begun(*position_);
  resumes ? resume(feed, stop) : begin_stream(feed);
  watch_ ? follow(feed, stop) : read_once(feed, stop);
}

void FileFollower::add(InputFile file) {
  const auto is_known = [&](const Watched& known) { return known.file.is_same_file(file); };
  if (std::ranges::any_of(files_, is_known)) return;
  const int watch = watch_ ? watch_->watch_writes(file) : -1;
  files_.push_back({std::move(file), watch});
}

void FileFollower::resume(Feed& feed, const std::stop_token& stop) {
  const std::string& id = position_->notes.at(kFollowedFileNote);
  const uint64_t offset = position_->stream ? position_->stream->offset : 0;
  const RotatedFiles rotated(path_);
  std::vector<std::filesystem::path> places = rotated.places_of(id);
  const std::string since = position_->note(kFollowedSinceNote);
  if (!since.empty() && is_common_start(path_, offset)) {
    const auto copies = rotated.copies_since(std::stoll(since));
    places.insert(std::ranges::find(places, path_), copies.begin(), copies.end());
  }
  for (const std::filesystem::path& place : places) {
    std::list<Watched> present = std::exchange(files_, {});
    const bool found = resume_at(place, feed, stop);
    if (found) {
      for (const std::filesystem::path& successor : rotated.successors_of(place)) {
        if (auto file = InputFile::open_if_present(successor)) add(std::move(*file));
      }
    }
    for (Watched& watched : present) add(std::move(watched.file));
    if (found && offset == 0 && place == path_ && current().status().id != id) {
      feed.warn(path_.string() + " was replaced since the last run, which had read none of it");
    }
    if (found) return;
    if (offset == 0) break;  // Any file would pass for a copy.
  }
  if (files_.empty() || current().status().id != id) {
    throw RunError(fmt::format(
        "cannot go on with {0}: the file that an earlier run read up to byte {1} is no longer in "
        "its folder, so what followed there would be lost; put it back, or start over with --fresh",
        path_.string(), offset));
  }
  feed.warn(
      fmt::format("{} was truncated since the last run, which erased anything after byte {}; "
                  "reading it from its start",
                  path_.string(), offset));
  begin_stream(feed);
}

bool FileFollower::resume_at(const std::filesystem::path& place, Feed& feed,
                             const std::stop_token& stop) {
  std::optional<InputFile> file = InputFile::open_if_present(place);
  if (!file) return false;
  files_.push_back({std::move(*file)});
  stream_.emplace(current(), options_, feed, position_->stream);
  if (!stream_->catch_up(stop)) {
    stream_.reset();
    files_.clear();
    return false;
  }
  note_file(feed, current().status());
  if (watch_) files_.front().watch = watch_->watch_writes(current());
  tail_.resize(std::min(stream_->offset(), kFollowedTailBytes));
  current().read_at(stream_->offset() - tail_.size(), tail_);
  return true;
}

void FileFollower::follow(Feed& feed, const std::stop_token& stop) {
  const Waiter waiter(stop);
  backlog_ = -static_cast<int64_t>(stream_->offset());
  for (const Watched& watched : files_) *backlog_ += static_cast<int64_t>(watched.file.size());
  while (!stop.stop_requested()) {
    // Events are taken before reading, so that a later write ends the wait below.
    for (InputFile& file : watch_->new_files(feed)) add(std::move(file));
    const bool superseded = successor_has_data();
    read_to_end(feed, stop);
    if (stop.stop_requested()) return;
    if (superseded && move_to_successor(feed)) continue;
    backlog_.reset();
    feed.report(Progress::AtEnd, 0);
    waiter.wait(watch_->descriptor());
  }
}

void FileFollower::read_once(Feed& feed, const std::stop_token& stop) {
  for (; files_.size() > 1; leave_file(feed)) {
    if (!stream_->read_to(current().size(), stop)) return;
  }
  // Where there is a next run, it takes the last line, whose writer may still be at it.
  const bool unfinished = position_.has_value();
  const size_t size = size_at_start_ != 0 ? size_at_start_ : current().size();
  if (!stream_->read_settled(size, size, stop) || unfinished) return;
  stream_->complete();
  feed.end_stream();
}

bool FileFollower::successor_has_data() const {
  return std::any_of(std::next(files_.begin()), files_.end(),
                     [](const Watched& successor) { return successor.file.size() > 0; });
}

bool FileFollower::move_to_successor(Feed& feed) {
  const auto next = std::next(files_.begin());
  const std::filesystem::path old = current().link();
  const std::filesystem::path copy = next->file.link();
  std::error_code unknown;
  const std::string name = std::filesystem::read_symlink(old, unknown);
  const bool is_replaced = name.ends_with('~') || name.ends_with(" (deleted)");
  // A copy that is written in place may not be whole yet.
  const bool may_grow = is_replaced && files_.size() == 2;
  if (may_grow && next->file.size() < current().size() && starts_with_file(old, copy)) return false;
  if (is_replaced && starts_with_file(copy, old)) {
    std::swap(files_.front(), *next);  // The stream refers to the first.
    watch_->forget(next->watch);
    files_.erase(next);
    note_file(feed, current().status());
  } else {
    leave_file(feed);
  }
  return true;
}

void FileFollower::read_to_end(Feed& feed, const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    const std::span<const char> bytes = stream_->fetch();
    // Checked after the read, whose bytes could otherwise come from the middle of new content.
    if (was_truncated()) {
      feed.warn(current().name() + " was truncated; reading it from its start");
      stream_->complete();
      feed.leave_stream(true);
      begin_stream(feed);
      continue;
    }
    if (bytes.empty()) return;
    keep_tail(bytes);
    stream_->take(bytes.size());
    if (backlog_ && (*backlog_ -= std::ssize(bytes)) < 0) {
      backlog_.reset();
      feed.report_caught_up(0);
    }
  }
}

bool FileFollower::was_truncated() const {
  std::array<char, kFollowedTailBytes> found;
  const size_t size =
      current().read_at(stream_->offset() - tail_.size(), {found.data(), tail_.size()});
  return std::string_view(found.data(), size) != tail_;
}

void FileFollower::keep_tail(std::span<const char> bytes) {
  bytes = bytes.last(std::min(bytes.size(), kFollowedTailBytes));
  tail_.append(bytes.data(), bytes.size());
  if (tail_.size() > kFollowedTailBytes) tail_.erase(0, tail_.size() - kFollowedTailBytes);
}

void FileFollower::begin_stream(Feed& feed) {
  note_file(feed, current().status());
  stream_.emplace(current(), options_, feed);
  tail_.clear();
}

void FileFollower::leave_file(Feed& feed) {
  stream_->complete();
  feed.leave_stream(true);
  stream_.reset();
  if (watch_) watch_->forget(files_.front().watch);
  files_.pop_front();
  begin_stream(feed);
}

}  // namespace frun
