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
  std::set<std::string> ids;
  std::set<std::string> names_of_new;
  std::set<std::string_view> newly_compressed;
  for (const FilePattern::File& file : files) {
    ids.insert(file.status.id);
    if (ledger_.with_id(file.status.id) != nullptr) continue;
    names_of_new.insert(file.name);
    if (without_compression_suffix(file.name) != file.name) {
      newly_compressed.insert(name_before_rotation(file.name));
    }
  }
  for (const std::string& name : ledger_.names()) {
    const FileLedger::Entry& entry = *ledger_.with_name(name);
    if (ids.contains(entry.status.id) || names_of_new.contains(name)) continue;
    if (entry.state != LedgerState::Finished) {
      throw_stream_changed(pattern_.locate(name).string(), entry.position);
    }
    newly_compressed.contains(name_before_rotation(name)) ? ledger_.depart(name)
                                                          : ledger_.erase(entry.status.id);
  }
  std::erase_if(files, [&](const FilePattern::File& file) { return !wants(file); });
  std::ranges::stable_partition(files, [&](const FilePattern::File& file) {
    return ledger_.with_id(file.status.id) != nullptr || ledger_.with_name(file.name) != nullptr;
  });
  return files;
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
    const auto other =
        entry.name.empty() ? std::nullopt : FileStatus::of(pattern_.locate(entry.name));
    const bool has_two_names = other && other->id == file.status.id;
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
  const std::string original = open_stream(stream, *file, entry);
  if (stop_.stop_requested()) return true;
  ledger_.put(entry);
  if (const FileLedger::Entry* gone = ledger_.with_id(original); gone && gone->name.empty()) {
    ledger_.erase(original);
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
  if (earlier == nullptr) {
    for (const FileLedger::Entry* original : originals_of(entry.name)) {
      if (resume_stream(stream, file, *original, entry)) return original->status.id;
    }
    earlier = ledger_.with_name(entry.name);
  }
  if (earlier != nullptr) {
    if (resume_stream(stream, file, *earlier, entry)) return {};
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

bool GlobReader::resume_stream(std::optional<FileStream>& stream, const InputFile& file,
                               const FileLedger::Entry& earlier, FileLedger::Entry& entry) {
  if (!stream.emplace(file, options_, feed_, earlier.position).catch_up(stop_)) return false;
  entry.position = earlier.position;
  entry.position.name = file.name();
  return true;
}

std::vector<const FileLedger::Entry*> GlobReader::originals_of(const std::string& name) const {
  const std::string plain_name(without_compression_suffix(name));
  if (plain_name == name) return {};
  std::vector<const FileLedger::Entry*> originals = ledger_.departed_kin(pattern_.locate(name));
  // A compressor removes the original only after it has closed the copy.
  const FileLedger::Entry* plain = ledger_.with_name(plain_name);
  if (plain != nullptr && mode_ != Mode::Settled) originals.push_back(plain);
  std::ranges::sort(originals, std::greater(),
                    [](const FileLedger::Entry* entry) { return entry->position.offset; });
  return originals;
}

}  // namespace frun
