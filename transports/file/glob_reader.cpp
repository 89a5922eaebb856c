#include "transports/file/glob_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/data/error.hpp"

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
  for (const FilePattern::File& file : files) {
    ids.insert(file.status.id);
    if (ledger_.with_id(file.status.id) == nullptr) names_of_new.insert(file.name);
  }
  for (const std::string& name : ledger_.names()) {
    const FileLedger::Entry& entry = *ledger_.with_name(name);
    if (ids.contains(entry.status.id) || names_of_new.contains(name)) continue;
    if (entry.state != LedgerState::Finished) {
      throw_stream_changed(pattern_.locate(name).string(), entry.position);
    }
    ledger_.erase(entry.status.id);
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
  open_stream(stream, *file, entry);
  if (stop_.stop_requested()) return true;
  ledger_.put(entry);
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

void GlobReader::open_stream(std::optional<FileStream>& stream, const InputFile& file,
                             FileLedger::Entry& entry) {
  const FileLedger::Entry* earlier = ledger_.with_id(entry.status.id);
  if (earlier == nullptr) earlier = ledger_.with_name(entry.name);
  if (earlier != nullptr) {
    if (stream.emplace(file, options_, feed_, earlier->position).catch_up(stop_)) {
      entry.position = earlier->position;
      entry.position.name = file.name();
      return;
    }
    if (mode_ == Mode::Settled) throw_stream_changed(file.name(), earlier->position);
    feed_.warn(
        fmt::format("{} was truncated or replaced after {} bytes were read; reading it from "
                    "its start",
                    file.name(), earlier->position.offset));
  }
  stream.emplace(file, options_, feed_);
  entry.position.name = file.name();
}

}  // namespace frun
