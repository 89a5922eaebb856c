#include "transports/kinetica/table_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "transports/kinetica/record_json.hpp"

namespace frun {
namespace {

/// The server evaluates each predicate on its own.
constexpr size_t kMaxKineticaPredicates = 1000;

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
            {report_.messages, std::string(run.key(i)), std::string(run.message(i))});
      } else {
        changes.push_back({run.key(i), run.message(i), report_.messages});
      }
    }
  }
  return changes;
}

/// The server refuses a request that repeats a key, so only the change that wins is sent. If the
/// server skips that one, the next best takes its turn.
void KineticaTableWriter::write_by_key(std::vector<Change> changes) {
  if (policy_.updates) std::ranges::reverse(changes);
  std::ranges::stable_sort(changes, {}, &Change::key);
  while (!changes.empty()) {
    std::vector<Change> winners;
    for (const Change& change : std::exchange(changes, {})) {
      const bool wins = winners.empty() || winners.back().key != change.key;
      (wins ? winners : changes).push_back(change);
    }
    remove(winners);
    std::erase_if(winners, [](const Change& change) { return change.record.empty(); });
    const std::vector<std::string_view> refused = insert(winners);
    const size_t losers = std::erase_if(changes, [&](const Change& change) {
      return !std::ranges::binary_search(refused, change.key);
    });
    if (!policy_.updates) report_.discarded += losers;
  }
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
  KineticaOptions options;
  if (has_primary_key_) {
    options[policy_.updates ? "update_on_existing_pk" : "ignore_existing_pk"] = "true";
  }
  if (policy_.skips) options["allow_partial_batch"] = options["return_individual_errors"] = "true";
  std::vector<std::string_view> records(changes.size());
  std::ranges::transform(changes, records.begin(), &Change::record);
  using enum KineticaClient::Resend;
  const KineticaClient::Inserted inserted =
      client_.insert(records, options, has_primary_key_ ? Harmless : Never);

  const int64_t missing = std::ssize(records) - inserted.stored - std::ssize(inserted.refused);
  if (missing > 0 && (!has_primary_key_ || policy_.updates)) {
    throw RunError(fmt::format("Kinetica stored only {} of {} rows, and does not say which or why",
                               inserted.stored, records.size()));
  }
  report_.discarded += std::max<int64_t>(missing, 0);
  std::vector<std::string_view> refused;
  for (const auto& [index, reason] : inserted.refused) {
    report_.skipped.push_back({changes[index].place, reason, as_json(records[index])});
    refused.push_back(changes[index].key);
  }
  return refused;
}

std::string KineticaTableWriter::as_json(std::string_view record) const {
  const std::string padded = std::string(record) + std::string(kChunkPadding, '\0');
  return std::string(KineticaJson(layout_.type, {}).convert({padded.data(), record.size()}));
}

}  // namespace frun
