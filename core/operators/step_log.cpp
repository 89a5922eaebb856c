#include "core/operators/step_log.hpp"

#include <algorithm>
#include <utility>

namespace frun {
namespace {

template <class Entry>
auto items_in_order(std::vector<Entry> entries) {
  std::sort(entries.begin(), entries.end(),
            [](const Entry& a, const Entry& b) { return a.order < b.order; });
  std::vector<decltype(Entry::item)> items;
  items.reserve(entries.size());
  for (Entry& entry : entries) items.push_back(std::move(entry.item));
  return items;
}

}  // namespace

void StepLog::add_error(size_t order, const void* site, SqlError error) {
  const std::lock_guard lock(mutex_);
  const std::pair place(order, arrivals_++);
  const auto [entry, is_new] = errors_.try_emplace({site, error.row});
  Ordered<SqlError>& total = entry->second;
  total.order = is_new ? place : std::min(total.order, place);
  error.weight += total.item.weight;
  total.item = std::move(error);
}

void StepLog::add_reject(size_t order, Reject reject) {
  const std::lock_guard lock(mutex_);
  rejects_.push_back({{order, arrivals_++}, std::move(reject)});
}

std::vector<SqlError> StepLog::take_errors() {
  std::vector<Ordered<SqlError>> standing;
  for (auto& [key, error] : std::exchange(errors_, {})) {
    if (error.item.weight != 0) standing.push_back(std::move(error));
  }
  return items_in_order(std::move(standing));
}

std::vector<Reject> StepLog::take_rejects() { return items_in_order(std::exchange(rejects_, {})); }

}  // namespace frun
