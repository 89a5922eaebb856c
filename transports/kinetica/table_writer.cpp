#include "transports/kinetica/table_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "transports/kinetica/record_json.hpp"

namespace frun {
namespace {

/// The server evaluates each predicate on its own.
constexpr size_t kMaxKineticaPredicates = 1000;

constexpr const char* kKineticaKeyExists =
    "the table has a row with its primary key; `update_on_existing_pk` says which one stays";

KineticaOptions naming_refused_rows() {
  return {{"allow_partial_batch", "true"}, {"return_individual_errors", "true"}};
}

}  // namespace

KineticaTableWriter::KineticaTableWriter(const KineticaSettings& settings,
                                         const KineticaLayout& layout, Policy policy)
    : client_(settings, {}),
      layout_(layout),
      policy_(policy),
      has_primary_key_(!layout.type.primary_key().empty()) {}

KineticaTableWriter::Report KineticaTableWriter::write(Delivery::Batch batch) {
  report_ = {};
  std::vector<Change> changes = gather(batch);
  if (layout_.has_predicates || has_primary_key_) {
    write_by_key(std::move(changes));
  } else {
    insert(changes);
  }
  std::ranges::sort(report_.skipped, {}, &Skipped::place);
  return std::move(report_);
}

std::vector<KineticaTableWriter::Change> KineticaTableWriter::gather(Delivery::Batch batch) {
  std::vector<Change> changes;
  for (const MessageRun& run : batch) {
    for (size_t i = run.first; i < run.last; ++i, ++report_.messages) {
      if (run.chunk->operations[i] == kKineticaUnfit) {
        report_.skipped.push_back(
            {report_.messages, std::string(run.chunk->key(i)), std::string(run.chunk->message(i))});
      } else {
        changes.push_back({run.chunk->key(i), run.chunk->message(i), report_.messages});
      }
    }
  }
  return changes;
}

/// The server refuses a request that repeats a key, so only the change that wins is sent. If the
/// server skips that one, the next best takes its turn.
void KineticaTableWriter::write_by_key(std::vector<Change> changes) {
  if (policy_.on_conflict == OnConflict::Update) std::ranges::reverse(changes);
  std::ranges::stable_sort(changes, {}, &Change::key);
  while (!changes.empty()) {
    std::vector<Change> winners;
    for (const Change& change : std::exchange(changes, {})) {
      const bool wins = winners.empty() || winners.back().key != change.key;
      (wins ? winners : changes).push_back(change);
    }
    remove(winners);
    std::erase_if(winners, [](const Change& change) { return change.record.empty(); });
    const std::vector<std::string_view> refused =
        policy_.on_conflict == OnConflict::Reject ? insert_or_reject(winners) : insert(winners);
    for (const Change& change : std::exchange(changes, {})) {
      std::ranges::binary_search(refused, change.key) ? changes.push_back(change)
                                                      : lose_to_key(change);
    }
  }
}

void KineticaTableWriter::lose_to_key(const Change& change) {
  if (policy_.on_conflict == OnConflict::Discard) ++report_.discarded;
  if (policy_.on_conflict != OnConflict::Reject) return;
  report_.skipped.push_back({change.place, kKineticaKeyExists, as_json(change.record)});
}

void KineticaTableWriter::remove(std::span<const Change> changes) {
  // A view of at most one row has no key columns to name.
  if (layout_.key.empty()) return client_.remove_all();
  std::vector<std::string_view> predicates;
  for (const Change& change : changes) {
    // Without a primary key, nothing else makes a row replace its key's.
    if (change.record.empty() || !has_primary_key_) predicates.push_back(change.key);
    if (predicates.size() == kMaxKineticaPredicates) client_.remove(std::exchange(predicates, {}));
  }
  if (!predicates.empty()) client_.remove(predicates);
}

std::vector<std::string_view> KineticaTableWriter::insert(std::span<const Change> changes) {
  if (changes.empty()) return {};
  KineticaOptions options = policy_.skips ? naming_refused_rows() : KineticaOptions();
  if (has_primary_key_) {
    const bool updates = policy_.on_conflict == OnConflict::Update;
    options[updates ? "update_on_existing_pk" : "ignore_existing_pk"] = "true";
  }
  const KineticaClient::Inserted inserted = send(changes, options);
  std::vector<std::string_view> refused;
  for (const auto& [index, reason] : inserted.refused) {
    report_.skipped.push_back({changes[index].place, reason, as_json(changes[index].record)});
    refused.push_back(changes[index].key);
  }
  return refused;
}

/// Only its wording says why the server refused a row. So those rows go again, with existing keys
/// ignored, and any that passes then was refused for its key.
std::vector<std::string_view> KineticaTableWriter::insert_or_reject(
    std::span<const Change> changes) {
  if (changes.empty()) return {};
  std::vector<Change> suspects;
  for (const auto& [index, reason] : send(changes, naming_refused_rows()).refused) {
    suspects.push_back(changes[index]);
  }
  std::vector<std::string_view> refused = insert(suspects);
  for (const Change& change : suspects) {
    if (!std::ranges::binary_search(refused, change.key)) lose_to_key(change);
  }
  return refused;
}

KineticaClient::Inserted KineticaTableWriter::send(std::span<const Change> changes,
                                                   const KineticaOptions& options) {
  std::vector<std::string_view> records(changes.size());
  std::ranges::transform(changes, records.begin(), &Change::record);
  using enum KineticaClient::Resend;
  KineticaClient::Inserted inserted =
      client_.insert(records, options, has_primary_key_ ? Harmless : Never);

  const int64_t missing = std::ssize(records) - inserted.stored - std::ssize(inserted.refused);
  if (missing <= 0) return inserted;
  if (!options.contains("ignore_existing_pk")) {
    throw RunError(fmt::format("Kinetica stored only {} of {} rows, and does not say which or why",
                               inserted.stored, records.size()));
  }
  if (policy_.on_conflict == OnConflict::Discard) report_.discarded += missing;
  return inserted;
}

std::string KineticaTableWriter::as_json(std::string_view record) const {
  const std::string padded = std::string(record) + std::string(kChunkPadding, '\0');
  return std::string(KineticaJson(layout_.type, {}).convert({padded.data(), record.size()}));
}

}  // namespace frun
