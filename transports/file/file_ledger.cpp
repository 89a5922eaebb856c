#include "transports/file/file_ledger.hpp"

#include <utility>

#include "core/connector/fields.hpp"

namespace frun {
namespace {

constexpr size_t kRememberedDepartures = 4096;

}  // namespace

FileLedger::FileLedger(const InputPosition& position, Feed& feed) : feed_(feed) {
  for (const auto& [id, note] : position.notes) {
    Entry& entry = entries_[id] = unpack_fields<Entry>(note);
    if (entry.name.empty()) {
      departed_.push_back(id);
    } else {
      ids_by_name_[entry.name] = id;
    }
    if (entry.state != Entry::State::Reading) continue;
    if (position.stream && position.stream->name == entry.position.name) {
      entry.position = *position.stream;
    }
    entry.state = Entry::State::Unfinished;
    feed_.set_note(id, pack_fields(entry));
  }
}

const FileLedger::Entry* FileLedger::with_id(const std::string& id) const {
  const auto found = entries_.find(id);
  return found == entries_.end() ? nullptr : &found->second;
}

const FileLedger::Entry* FileLedger::with_name(const std::string& name) const {
  const auto found = ids_by_name_.find(name);
  return found == ids_by_name_.end() ? nullptr : with_id(found->second);
}

std::vector<std::string> FileLedger::names(const std::string& prefix) const {
  std::vector<std::string> names;
  for (auto at = ids_by_name_.lower_bound(prefix);
       at != ids_by_name_.end() && at->first.starts_with(prefix); ++at) {
    names.push_back(at->first);
  }
  return names;
}

void FileLedger::put(Entry entry) {
  const std::string id = entry.status.id;
  if (const Entry* before = with_id(id)) ids_by_name_.erase(before->name);
  feed_.set_note(id, pack_fields(entry));
  const std::string& name = (entries_[id] = std::move(entry)).name;
  depart(name);
  ids_by_name_[name] = id;
}

void FileLedger::erase(const std::string& id) {
  feed_.set_note(id, {});
  ids_by_name_.erase(entries_.at(id).name);
  entries_.erase(entries_.find(id));  // Last, because `id` may be the entry's own.
}

void FileLedger::note_copy(const std::string& id) {
  Entry& entry = entries_.at(id);
  entry.has_copy = true;
  feed_.set_note(id, pack_fields(entry));
}

void FileLedger::depart(const std::string& name) {
  const auto named = ids_by_name_.extract(name);
  if (!named) return;
  Entry& entry = entries_.at(named.mapped());
  entry.former_name = std::exchange(entry.name, {});
  feed_.set_note(named.mapped(), pack_fields(entry));
  for (departed_.push_back(named.mapped()); departed_.size() > kRememberedDepartures;
       departed_.pop_front()) {
    const Entry* oldest = with_id(departed_.front());
    if (oldest != nullptr && oldest->name.empty()) erase(departed_.front());
  }
}

}  // namespace frun
