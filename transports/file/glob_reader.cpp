#include "transports/file/glob_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/connector/decompressor.hpp"
#include "core/data/error.hpp"
#include "transports/file/rotated_files.hpp"

namespace frun {
namespace {

using LedgerState = FileLedger::Entry::State;

/// A file may have been seen while it was still empty.
bool is_unread(const FileLedger::Entry* entry) {
  return entry == nullptr || entry->position.offset == 0;
}

}  // namespace

GlobReader::GlobReader(const FilePattern& pattern, const FileReadOptions& options, Mode mode,
                       const InputPosition& position, Feed& feed, std::stop_token stop)
    : pattern_(pattern),
      options_(options),
      mode_(mode),
      feed_(feed),
      stop_(std::move(stop)),
      ledger_(position, feed) {}

std::vector<FilePattern::File> GlobReader::start(std::vector<FilePattern::File> files) {
  using File = FilePattern::File;
  std::set<std::string, std::less<>> rotated;
  for (const File& file : files) {
    if (is_of_rotated_log(file)) rotated.emplace(name_before_rotation(file.name));
  }
  settle_losses(files);
  std::erase_if(files, [&](const File& file) { return !wants(file); });
  const auto unknown = std::ranges::stable_partition(
      files, [&](const File& file) { return ledger_.with_id(file.status.id) != nullptr; });
  const auto others = std::ranges::stable_partition(
      unknown, [&](const File& file) { return rotated.contains(name_before_rotation(file.name)); });
  std::stable_sort(unknown.begin(), others.begin(), [](const File& a, const File& b) {
    return is_newer_log(b.name, b.status.modified, a.name, a.status.modified);
  });
  std::ranges::stable_partition(
      others, [&](const File& file) { return ledger_.with_name(file.name) != nullptr; });
  return files;
}

bool GlobReader::is_of_rotated_log(const FilePattern::File& file) const {
  const std::string log(name_before_rotation(file.name));
  if (log == file.name) return false;
  if (const FileLedger::Entry* entry = ledger_.with_name(log)) return !is_in_place(*entry);
  // An earlier run stopped among the files that were rotated.
  return ledger_.with_id(file.status.id) != nullptr && FileStatus::of(pattern_.locate(log));
}

void GlobReader::settle_losses(const std::vector<FilePattern::File>& files) {
  std::set<std::string_view> ids;
  std::set<std::string_view> names_of_new;
  std::set<std::string_view> compressed_names;
  std::set<std::string_view> compressed_logs;
  for (const FilePattern::File& file : files) {
    ids.insert(file.status.id);
    const FileLedger::Entry* known = ledger_.with_id(file.status.id);
    if (known == nullptr) names_of_new.insert(file.name);
    const std::string_view plain_name = without_compression_suffix(file.name);
    if (!is_unread(known) || plain_name == file.name) continue;
    compressed_names.insert(plain_name);
    compressed_logs.insert(name_before_rotation(file.name));
  }
  for (const std::string& name : ledger_.names()) {
    const FileLedger::Entry& entry = *ledger_.with_name(name);
    if (ids.contains(entry.status.id)) continue;
    const bool is_replaced = names_of_new.contains(name);
    if (!is_replaced && entry.state != LedgerState::Finished) {
      throw_stream_changed(pattern_.locate(name).string(), entry.position);
    }
    if (compressed_names.contains(name)) continue;
    if (without_compression_suffix(name) == name &&
        compressed_logs.contains(name_before_rotation(name))) {
      lost_.push_back(entry.status.id);
    } else if (!is_replaced) {
      ledger_.erase(entry.status.id);
    }
  }
}

bool GlobReader::wants(const FilePattern::File& file) {
  const FileLedger::Entry* known = ledger_.with_id(file.status.id);
  if (known == nullptr) return pattern_.takes(file.name);
  if (known->name != file.name && pattern_.matches(file.name) && !pattern_.takes(file.name)) {
    throw RunError(fmt::format(
        "{} has been read, and is now also read by another replica under the name {}\n"
        "  hint: replicas share files by their names; narrow the path so that it matches only one",
        known->position.name, pattern_.locate(file.name).string()));
  }
  FileLedger::Entry entry = *known;
  if (entry.name != file.name) {
    const bool has_two_names = is_in_place(entry);
    entry.name = file.name;
    if (!has_two_names) ledger_.put(entry);
  }
  return entry.state != LedgerState::Finished || entry.status.size != file.status.size ||
         entry.status.modified != file.status.modified;
}

bool GlobReader::read(const std::string& name, const IsComplete& is_complete, size_t end) {
  const std::optional<InputFile> file = InputFile::open_if_present(pattern_.locate(name));
  if (!file) return false;
  const size_t size_before = file->size();
  bool complete = is_complete(*file);
  FileLedger::Entry entry{name, file->status(), LedgerState::Reading};
  // Another writer has come meanwhile, whose events will bring us back.
  if (mode_ == Mode::Follow && entry.status.size != size_before) complete = false;
  // It may have been read under another name since it was listed.
  if (!wants({name, entry.status})) return true;
  // Going back to a compressed file means unpacking it again.
  if (!complete && compression_of(*file, options_) != Compression::None) return true;
  end = entry.status.size = std::min<uint64_t>(end, entry.status.size);

  std::optional<FileStream> stream;
  const std::string original_id = open_stream(stream, *file, entry);
  if (stop_.stop_requested()) return true;
  ledger_.put(entry);
  if (const FileLedger::Entry* original = ledger_.with_id(original_id)) {
    ledger_.note_copy(original_id);
    if (!is_in_place(*original)) ledger_.depart(original->name);
  }
  if (!(mode_ == Mode::Follow ? stream->read_to(end, stop_)
                              : stream->read_settled(end, end, stop_))) {
    return true;
  }
  if (complete) stream->complete();
  entry.position = feed_.leave_stream(complete);
  entry.state = complete ? LedgerState::Finished : LedgerState::Unfinished;
  ledger_.put(std::move(entry));
  return true;
}

std::string GlobReader::open_stream(std::optional<FileStream>& stream, const InputFile& file,
                                    FileLedger::Entry& entry) {
  const FileLedger::Entry* earlier = ledger_.with_id(entry.status.id);
  std::vector<const FileLedger::Entry*> starts;
  if (is_unread(earlier)) starts = originals_of(entry);
  if (earlier == nullptr) earlier = ledger_.with_name(entry.name);
  if (earlier != nullptr) starts.insert(starts.begin(), earlier);
  std::ranges::stable_sort(starts, std::greater(),
                           [](const FileLedger::Entry* start) { return start->position.offset; });
  for (const FileLedger::Entry* start : starts) {
    if (!stream.emplace(file, options_, feed_, start->position).catch_up(stop_)) continue;
    entry.position = start->position;
    entry.position.name = file.name();
    return start == earlier ? std::string() : start->status.id;
  }
  if (earlier != nullptr) {
    if (mode_ == Mode::Settled) throw_stream_changed(file.name(), earlier->position);
    feed_.warn(
        fmt::format("{} was truncated or replaced after {} bytes were read; reading it from "
                    "its start",
                    file.name(), earlier->position.offset));
  }
  stream.emplace(file, options_, feed_);
  entry.position.name = file.name();
  return {};
}

std::vector<const FileLedger::Entry*> GlobReader::originals_of(
    const FileLedger::Entry& copy) const {
  const std::string plain_name(without_compression_suffix(copy.name));
  if (plain_name == copy.name) return {};
  std::vector<const FileLedger::Entry*> originals;
  const auto consider = [&](const FileLedger::Entry* entry, bool may_be_in_place) {
    if (is_unread(entry) || entry->has_copy) return;
    if (may_be_copy(copy.name, entry->name.empty() ? entry->former_name : entry->name,
                    copy.status.modified == entry->status.modified) &&
        (may_be_in_place || !is_in_place(*entry))) {
      originals.push_back(entry);
    }
  };
  // A compressor removes the original only after it has closed the copy.
  consider(ledger_.with_name(plain_name), mode_ != Mode::Settled);
  for (const std::string& id : lost_) consider(ledger_.with_id(id), false);
  for (const std::string& id : ledger_.departed()) consider(ledger_.with_id(id), false);
  return originals;
}

bool GlobReader::is_in_place(const FileLedger::Entry& entry) const {
  if (entry.name.empty()) return false;
  const std::optional<FileStatus> status = FileStatus::of(pattern_.locate(entry.name));
  return status && status->id == entry.status.id;
}

}  // namespace frun
