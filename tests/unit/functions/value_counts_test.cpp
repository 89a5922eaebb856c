#include "core/functions/aggregates/value_counts.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

namespace frun {
namespace {

using CountModel = std::map<std::string, int64_t>;

void check_counts(const ValueCounts<StringRef>& counts, const CountModel& model,
                  CountSummary summary) {
  std::vector<CountModel::value_type> listed;
  counts.for_each(
      [&](const StringRef& value, int64_t count) { listed.emplace_back(value.view(), count); });
  REQUIRE(std::ranges::equal(listed, model));
  REQUIRE(counts.empty() == model.empty());
  if (model.empty()) return;
  CHECK((counts.least() == StringRef(model.begin()->first)));
  CHECK((counts.greatest() == StringRef(model.rbegin()->first)));
  if (summary == CountSummary::Peak) {
    const auto peak = std::ranges::max_element(model, {}, &CountModel::value_type::second);
    CHECK((counts.most_frequent() == StringRef(peak->first)));
    return;
  }
  int64_t rank = 0;
  std::optional<StringRef> previous;
  bool agrees = true;
  for (const auto& [text, count] : model) {
    const StringRef value(text);
    agrees &= counts.at(rank) == value && counts.at(rank + count - 1) == value;
    agrees &= counts.greatest_below(value) == std::exchange(previous, value);
    rank += count;
  }
  CHECK(agrees);
  CHECK(counts.total() == rank);
}

}  // namespace

TEST_CASE("value counts agree with a map while they grow to three levels and empty again") {
  for (const CountSummary summary : {CountSummary::Total, CountSummary::Peak}) {
    std::mt19937 random(3);
    StateHeap heap;
    std::array<uint64_t, sizeof(ValueCounts<StringRef>) / 8> zeros{};
    auto& counts = *reinterpret_cast<ValueCounts<StringRef>*>(zeros.data());
    CountModel model;
    uint64_t step = 0;
    const auto add = [&](const std::string& text, int64_t weight) {
      heap.reclaim(++step);
      counts.add(StringRef(text), weight, heap, summary);
      if ((model[text] += weight) == 0) model.erase(text);
      if (model.size() < 4 || step % 500 == 0) check_counts(counts, model, summary);
    };
    const auto any_text = [&] {
      return fmt::format("{:0{}}", random() % 2000, random() % 2 * 16 + 4);
    };
    for (int round = 0; round < 2; ++round) {
      while (model.size() < 2500) add(any_text(), 1 + random() % 3);
      while (!model.empty()) {
        const auto found = model.lower_bound(any_text());
        const auto [text, count] = found == model.end() ? *model.begin() : *found;
        add(text, random() % 2 == 0 ? -count : -1);
        if (random() % 8 == 0) add(any_text(), 1);
      }
    }
  }
}

TEST_CASE("value counts of numbers agree with a map, whatever waits in their backlog") {
  for (const CountSummary summary : {CountSummary::Total, CountSummary::Peak}) {
    std::mt19937 random(4);
    StateHeap heap;
    std::array<uint64_t, sizeof(ValueCounts<double>) / 8> zeros{};
    auto& counts = *reinterpret_cast<ValueCounts<double>*>(zeros.data());
    std::map<double, int64_t> model;
    const auto add = [&](double value, int64_t weight) {
      counts.add(value, weight, heap, summary);
      if ((model[value] += weight) == 0) model.erase(value);
    };
    const auto check = [&] {
      counts.settle();
      std::vector<std::pair<const double, int64_t>> listed;
      counts.for_each([&](double value, int64_t count) { listed.emplace_back(value, count); });
      REQUIRE(std::ranges::equal(listed, model));
      if (summary == CountSummary::Peak && !model.empty()) {
        const auto by_count = [](const auto& entry) { return entry.second; };
        CHECK(counts.most_frequent() == std::ranges::max_element(model, {}, by_count)->first);
      }
      bool agrees = true;
      for (int64_t rank = 0; const auto& [value, count] : model) {
        agrees &= summary == CountSummary::Peak || counts.at((rank += count) - 1) == value;
      }
      CHECK(agrees);
    };
    for (const int changes : {3000, 1, 2, 50, 140'000, 9}) {
      for (int i = 0; i < changes; ++i)
        add(std::ldexp(static_cast<double>(random() % 4001) - 2000.5, i % 9 * 30), 1);
      check();
    }
    // Whole subtrees go, then all the rest, and others come within the same backlog.
    for (const double bound : {-1e9, 1e9, HUGE_VAL}) {
      while (!model.empty() && model.begin()->first < bound) {
        add(model.begin()->first, -model.begin()->second);
      }
      for (int i = 0; bound == HUGE_VAL && i < 5000; ++i) add(1e200 * (i + 1), 2);
      check();
    }
    while (!model.empty()) add(model.begin()->first, -model.begin()->second);
    check();
    CHECK(counts.empty());
  }
}

}  // namespace frun
