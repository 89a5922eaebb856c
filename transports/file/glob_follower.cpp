#include "transports/file/glob_follower.hpp"

#include <algorithm>
#include <utility>

namespace frun {
namespace {

/// The kernel reports that a file was closed just before it stops counting the writer.
constexpr std::chrono::milliseconds kCloseDelay{50};
/// Where nothing else tells, a file is complete once it has been left alone for this long.
constexpr std::chrono::seconds kQuietTime{5};

}  // namespace

GlobFollower::GlobFollower(const FilePattern& pattern, const FileReadOptions& options,
                           const InputPosition& position, Feed& feed, const std::stop_token& stop)
    : pattern_(pattern),
      feed_(feed),
      stop_(stop),
      watch_(pattern),
      reader_(pattern, options, GlobReader::Mode::Follow, position, feed, stop) {}

void GlobFollower::run() {
  const Waiter waiter(stop_);
  for (FilePattern::File& file : reader_.start(list({}))) {
    pending_.emplace(file.name, Writer::Unknown);
    round_.push_back(std::move(file.name));
  }
  for (bool is_first_round = true; !stop_.stop_requested();) {
    take_changes();
    if (round_.empty()) {
      begin_round();
      if (std::exchange(is_first_round, false) && !round_.empty()) feed_.report_caught_up(0);
    }
    if (round_.empty()) {
      feed_.report(Progress::AtEnd, 0);
      waiter.wait(watch_.descriptor(), time_to_second_look());
      continue;
    }
    const auto next = pending_.extract(round_.front());
    round_.pop_front();
    if (next) visit(next.key(), next.mapped());
  }
}

std::vector<FilePattern::File> GlobFollower::list(const std::string& folder) {
  return pattern_.list(folder, [this](const std::string& entered) { watch_.watch(entered); });
}

void GlobFollower::take_changes() {
  for (const FolderWatch::Change& change : watch_.take()) apply(change);
}

void GlobFollower::apply(const FolderWatch::Change& change) {
  using enum FolderWatch::Change::Kind;
  switch (change.kind) {
    case Written: pending_[change.name] = Writer::Active; break;
    case Closed:
    case MovedIn: pending_[change.name] = Writer::Gone; break;
    case MovedOut:
    case Deleted: note_departure(change); break;
    case FolderCame:
      for (const FilePattern::File& file : list(change.name)) {
        if (reader_.wants(file)) pending_[file.name] = Writer::Unknown;
      }
      break;
    case FolderLeft:
      for (const std::string& name : reader_.ledger().names(change.name + '/')) {
        reader_.ledger().depart(name);
      }
      break;
  }
}

void GlobFollower::note_departure(const FolderWatch::Change& change) {
  FileLedger& ledger = reader_.ledger();
  const FileLedger::Entry* entry = ledger.with_name(change.name);
  const bool was_pending = pending_.erase(change.name) != 0;
  const bool stays_ours =
      !change.new_name.empty() && (entry != nullptr || pattern_.matches(change.new_name));
  if (was_pending && !stays_ours && pattern_.takes(change.name)) {
    feed_.warn(pattern_.locate(change.name).string() +
               " was removed before its latest changes could be read");
  }
  if (entry == nullptr) return;
  // The rest of a rotated file comes before its successor.
  if (stays_ours) round_.push_front(change.new_name);
  const bool is_deleted = change.kind == FolderWatch::Change::Kind::Deleted;
  is_deleted && entry->status.id_is_reused ? ledger.erase(entry->status.id)
                                           : ledger.depart(change.name);
}

void GlobFollower::begin_round() {
  while (!second_looks_.empty() && second_looks_.begin()->first <= Clock::now()) {
    const std::string name = std::move(second_looks_.extract(second_looks_.begin()).mapped());
    if (FileStatus::of(pattern_.locate(name))) pending_.emplace(name, Writer::Unknown);
  }
  for (const auto& [name, writer] : pending_) round_.push_back(name);
  std::ranges::sort(round_, FilePattern::comes_before);
  // A rotated file may have grown just before its successor came.
  std::ranges::stable_partition(
      round_, [this](const std::string& name) { return reader_.ledger().with_name(name); });
}

void GlobFollower::visit(const std::string& name, Writer writer) {
  std::optional<FileStatus> status = FileStatus::of(pattern_.locate(name));
  if (!status || !reader_.wants({name, std::move(*status)})) return;
  reader_.read(name, [&](const InputFile& file) { return is_complete(name, file, writer); });
}

bool GlobFollower::is_complete(const std::string& name, const InputFile& file, Writer writer) {
  if (const std::optional<bool> has_writer = file.has_writer()) {
    if (*has_writer && writer == Writer::Gone)
      second_looks_.emplace(Clock::now() + kCloseDelay, name);
    return !*has_writer;
  }
  if (writer != Writer::Unknown) return writer == Writer::Gone;
  const std::chrono::nanoseconds age = std::chrono::system_clock::now().time_since_epoch() -
                                       std::chrono::nanoseconds(file.status().modified);
  if (std::chrono::abs(age) >= kQuietTime) return true;
  second_looks_.emplace(Clock::now() + kQuietTime, name);
  return false;
}

std::optional<std::chrono::milliseconds> GlobFollower::time_to_second_look() const {
  if (second_looks_.empty()) return std::nullopt;
  const Clock::duration left = second_looks_.begin()->first - Clock::now();
  return std::chrono::ceil<std::chrono::milliseconds>(std::max(left, Clock::duration::zero()));
}

}  // namespace frun
