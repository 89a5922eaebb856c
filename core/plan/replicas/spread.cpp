#include "core/plan/replicas/spread.hpp"

#include <algorithm>

namespace frun {
namespace {

bool lists_column(const std::vector<size_t>& columns, size_t column) {
  return std::ranges::find(columns, column) != columns.end();
}

/// A hash is of no use once one of its values is gone.
Spread without_lost_key(Spread spread) {
  if (std::ranges::none_of(spread.key, &std::vector<size_t>::empty)) return spread;
  return {.stage = spread.stage};
}

}  // namespace

Spread Spread::by(const std::vector<size_t>& columns, size_t stage) {
  Spread spread{.kind = columns.empty() ? Kind::First : Kind::Hashed, .stage = stage};
  for (const size_t column : columns) spread.key.push_back({column});
  return spread;
}

bool Spread::is_by(const std::vector<size_t>& columns) const {
  return (kind == Kind::First || kind == Kind::Hashed) &&
         std::ranges::equal(key, columns, lists_column);
}

bool Spread::groups(const std::vector<size_t>& columns) const {
  return kind != Kind::Scattered && std::ranges::all_of(key, [&](const auto& holders) {
           return std::ranges::find_first_of(holders, columns) != holders.end();
         });
}

Spread Spread::with_columns(const std::vector<size_t>& origins) const {
  Spread spread{.kind = kind, .stage = stage};
  for (const std::vector<size_t>& holders : key) {
    std::vector<size_t>& renumbered = spread.key.emplace_back();
    for (size_t column = 0; column < origins.size(); ++column) {
      if (lists_column(holders, origins[column])) renumbered.push_back(column);
    }
  }
  return without_lost_key(std::move(spread));
}

Spread unite(const Spread& a, const Spread& b) {
  if (a.kind != b.kind || a.key.size() != b.key.size()) return {.stage = a.stage};
  Spread both = a;
  for (size_t i = 0; i < both.key.size(); ++i) {
    std::erase_if(both.key[i], [&](size_t column) { return !lists_column(b.key[i], column); });
  }
  return without_lost_key(std::move(both));
}

std::vector<JoinKey> hashed_pairs(const Spread& spread, const std::vector<JoinKey>& pairs,
                                  size_t side) {
  std::vector<JoinKey> hashed;
  for (const std::vector<size_t>& holders : spread.key) {
    const auto pair = std::ranges::find_if(pairs, [&](const JoinKey& key) {
      return lists_column(holders, side == 0 ? key.left : key.right);
    });
    if (pair == pairs.end()) return {};
    hashed.push_back(*pair);
  }
  return hashed;
}

bool lie_together(const Spread& left, const Spread& right, const std::vector<JoinKey>& pairs) {
  if (left.kind != right.kind || left.kind == Spread::Kind::Scattered) return false;
  return std::ranges::equal(left.key, right.key, [&](const auto& of_left, const auto& of_right) {
    return std::ranges::any_of(pairs, [&](const JoinKey& key) {
      return lists_column(of_left, key.left) && lists_column(of_right, key.right);
    });
  });
}

Spread joined_spread(const Node& join, const Spread& left, const Spread& right) {
  const auto& op = std::get<JoinNode>(join.op);
  Spread both = left.kind == Spread::Kind::Everywhere ? right : left;
  both.stage = std::max(left.stage, right.stage);
  for (size_t i = 0; i < both.key.size(); ++i) {
    both.key[i].clear();
    for (const size_t side : {0, 1}) {
      const Spread& input = side == 0 ? left : right;
      // A padded row has NULL in place of the value that placed it.
      if (input.key.empty() || preserves(op.kind, 1 - side)) continue;
      for (const size_t column : input.key[i]) {
        both.key[i].push_back(column + side * join.inputs[0]->schema.size());
      }
    }
  }
  return both.with_columns(op.columns);
}

}  // namespace frun
