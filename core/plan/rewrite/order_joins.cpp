#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "core/plan/build.hpp"
#include "core/plan/properties.hpp"
#include "core/plan/rewrite/conjuncts.hpp"
#include "core/plan/rewrite/expressions.hpp"
#include "core/plan/rewrite/join_region.hpp"
#include "core/plan/rewrite/traverse.hpp"

namespace frun {
namespace {

/// What connects two parts, from worst to best.
enum class Link : uint8_t { None, Condition, FailingKey, Key, UniqueKey };

/// Starts with one part for each relation, and joins parts until one is left.
class JoinOrder {
 public:
  explicit JoinOrder(const JoinRegion& region)
      : region_(region),
        part_of_(first_columns(region.relations.size())),
        readers_(region.schema.size()),
        position_(region.schema.size()),
        parts_left_(region.relations.size()) {
    for (size_t i = 0; i < region.relations.size(); ++i) {
      std::vector<size_t> columns = first_columns(region.relations[i]->schema.size());
      for (size_t& column : columns) column += region.offsets[i];
      parts_.push_back({region.relations[i], {i}, std::move(columns)});
    }
    for (const ExprPtr& conjunct : arrange_conjuncts(region.conjuncts)) add_conjunct(conjunct);
    for (const size_t column : region.columns) ++readers_[column];
  }

  NodePtr build(Estimates& estimates) {
    if (parts_left_ > 2 && learn_sizes(estimates)) join_smallest_first();
    for (const Link least : {Link::Key, Link::FailingKey, Link::Condition}) {
      for (size_t part = 0; part < parts_.size(); ++part) grow(part, least);
    }
    const size_t first = part_of_[0];
    for (size_t part = 0; part < parts_.size(); ++part) {
      if (part == first || !parts_[part].node) continue;
      join(first, {part});
      grow(first, Link::Condition);
    }
    locate(parts_[first].columns);
    return select_columns(parts_[first].node, pick(position_, region_.columns));
  }

 private:
  struct Conjunct {
    ExprPtr expr;
    std::vector<size_t> relations;
    std::optional<Equality> equality;
    /// The relations that each operand of the equality reads.
    std::vector<size_t> operand_relations[2];
    bool placed = false;
  };

  /// Relations that are joined already. `node` is null once it has become part of another.
  struct Part {
    NodePtr node;
    std::vector<size_t> relations;
    /// The region's columns that `node` puts out.
    std::vector<size_t> columns;
    /// The conjuncts that read it, and are not placed.
    std::vector<size_t> conjuncts;
    double rows = 0;
  };

  /// Another part, as seen from the one that grows.
  struct Neighbor {
    size_t part = 0;
    Link link = Link::None;
    /// The conjunct of a FailingKey.
    const Conjunct* key = nullptr;
    /// The region's columns, of either part, that are plain keys of the join.
    std::vector<size_t> key_columns;
    /// The conjuncts that read both parts, and no other.
    std::vector<const Conjunct*> conjuncts;
  };

  void add_conjunct(const ExprPtr& expr) {
    Conjunct conjunct{expr, region_.relations_read(*expr), as_equality(*expr)};
    if (conjunct.equality) {
      for (const size_t i : {0, 1}) {
        conjunct.operand_relations[i] = region_.relations_read(*conjunct.equality->operands[i]);
      }
    }
    for_each_column(*expr, [&](size_t column) { ++readers_[column]; });
    if (conjunct.relations.empty()) conjunct.relations = {0};
    for (const size_t relation : conjunct.relations) {
      parts_[relation].conjuncts.push_back(conjuncts_.size());
    }
    conjuncts_.push_back(std::move(conjunct));
  }

  /// The part that holds all of `relations` but those in the part `ignored`, if one part does.
  std::optional<size_t> only_part(const std::vector<size_t>& relations,
                                  std::optional<size_t> ignored = std::nullopt) const {
    std::optional<size_t> only;
    for (const size_t relation : relations) {
      const size_t part = part_of_[relation];
      if (part == ignored) continue;
      if (only && only != part) return std::nullopt;
      only = part;
    }
    return only;
  }

  /// For a conjunct that reads exactly two parts.
  Link link_of(const Conjunct& conjunct) const {
    const bool is_key = conjunct.equality && only_part(conjunct.operand_relations[0]) &&
                        only_part(conjunct.operand_relations[1]);
    if (is_key) return conjunct.equality->can_fail() ? Link::FailingKey : Link::Key;
    return conjunct.expr->can_fail ? Link::None : Link::Condition;
  }

  bool is_unique_in(const Part& part, const std::vector<size_t>& key_columns) const {
    if (part.node->properties.unique_keys.empty()) return false;
    std::vector<size_t> positions;
    for (const size_t column : key_columns) {
      const auto found = std::ranges::find(part.columns, column);
      if (found != part.columns.end()) {
        positions.push_back(static_cast<size_t>(found - part.columns.begin()));
      }
    }
    return is_unique_on(*part.node, std::move(positions));
  }

  std::map<size_t, Neighbor> neighbors_of(size_t part) const {
    std::map<size_t, Neighbor> neighbors;
    for (const size_t index : parts_[part].conjuncts) {
      const Conjunct& conjunct = conjuncts_[index];
      const auto other = only_part(conjunct.relations, part);
      if (!other) continue;
      Neighbor& neighbor = neighbors.try_emplace(*other, Neighbor{*other}).first->second;
      neighbor.conjuncts.push_back(&conjunct);
      const Link link = link_of(conjunct);
      if (link > neighbor.link) {
        neighbor.link = link;
        neighbor.key = link == Link::FailingKey ? &conjunct : nullptr;
      }
      if (link != Link::Key) continue;
      for (const ExprPtr& operand : conjunct.equality->operands) {
        if (operand->kind == ExprKind::Column) neighbor.key_columns.push_back(operand->column);
      }
    }
    return neighbors;
  }

  Neighbor best_neighbor(size_t part) const {
    Neighbor best;
    for (auto& [other, neighbor] : neighbors_of(part)) {
      if (neighbor.link == Link::Key && (is_unique_in(parts_[other], neighbor.key_columns) ||
                                         is_unique_in(parts_[part], neighbor.key_columns))) {
        neighbor.link = Link::UniqueKey;
        return neighbor;
      }
      if (neighbor.link > best.link) best = std::move(neighbor);
    }
    return best;
  }

  /// Returns whether every relation has an estimate.
  bool learn_sizes(Estimates& estimates) {
    for (Part& part : parts_) {
      const std::optional<Estimate>& estimate = estimates.of(part.node);
      if (!estimate) return false;
      part.rows = estimate->rows;
      origins_.insert(origins_.end(), estimate->origins.begin(), estimate->origins.end());
    }
    // Two columns that refer to the same small table have few values, though their own are large.
    values_ = origins_;
    for (const std::vector<size_t>& group : equal_columns(region_.conjuncts)) {
      const double fewest = std::ranges::min(pick(origins_, group));
      for (const size_t column : group) values_[column] = fewest;
    }
    return true;
  }

  double joined_rows(size_t part, const Neighbor& other) const {
    double rows = parts_[part].rows * parts_[other.part].rows;
    KeyOrigins keys;
    double combinations = 1;
    for (const Conjunct* conjunct : other.conjuncts) {
      if (link_of(*conjunct) != Link::Key) {
        rows *= selectivity(*conjunct->expr);
        continue;
      }
      size_t own = columns_read(*conjunct->equality->operands[0])[0];
      size_t theirs = columns_read(*conjunct->equality->operands[1])[0];
      if (part_of_[region_.relation_of(own)] != part) std::swap(own, theirs);
      keys.add(origins_[own], origins_[theirs]);
      combinations *= std::min(values_[own], values_[theirs]);
    }
    rows /= std::min(keys.values(), combinations);
    for (const auto& [one, many] : {std::pair(part, other.part), std::pair(other.part, part)}) {
      if (is_unique_in(parts_[one], other.key_columns)) rows = std::min(rows, parts_[many].rows);
    }
    return std::max(rows, 1.0);
  }

  /// Makes all the joins that have keys.
  void join_smallest_first() {
    // The rows of a join, its two parts, and the number of their relations when it was judged.
    std::set<std::tuple<double, size_t, size_t, size_t>> choices;
    const auto relations_of = [&](size_t a, size_t b) {
      return parts_[a].relations.size() + parts_[b].relations.size();
    };
    const auto judge_joins_of = [&](size_t part) {
      for (const auto& [other, neighbor] : neighbors_of(part)) {
        if (neighbor.link != Link::Key) continue;
        choices.emplace(joined_rows(part, neighbor), std::min(part, other), std::max(part, other),
                        relations_of(part, other));
      }
    };
    for (size_t part = 0; part < parts_.size(); ++part) judge_joins_of(part);
    while (!choices.empty()) {
      const auto [rows, part, other, relations] = choices.extract(choices.begin()).value();
      if (!parts_[part].node || !parts_[other].node || relations != relations_of(part, other)) {
        continue;
      }
      join(part, {other});
      parts_[part].rows = rows;
      judge_joins_of(part);
    }
  }

  void grow(size_t part, Link least) {
    for (Neighbor next = best_neighbor(part); next.link >= least; next = best_neighbor(part)) {
      join(part, next);
    }
  }

  /// Whether `conjunct` is `key`, or reads only a part on which an operand of `key` can fail.
  bool is_key_or_guard(const Conjunct& conjunct, const Conjunct& key) const {
    const auto guards = [&](size_t i) {
      return key.equality->operands[i]->can_fail &&
             only_part(conjunct.relations) == only_part(key.operand_relations[i]);
    };
    return &conjunct == &key || guards(0) || guards(1);
  }

  /// Takes the conjuncts that belong to the join of two parts, out of `candidates`.
  std::vector<ExprPtr> place_conjuncts(std::vector<size_t>& candidates, size_t part,
                                       const Neighbor& other) {
    const auto is_joined = [&](size_t relation) {
      return part_of_[relation] == part || part_of_[relation] == other.part;
    };
    const bool is_last = parts_left_ == 2;
    std::vector<ExprPtr> placed;
    for (const size_t index : candidates) {
      Conjunct& conjunct = conjuncts_[index];
      if (!std::ranges::all_of(conjunct.relations, is_joined)) continue;
      if (conjunct.expr->can_fail && !is_last &&
          !(other.key && is_key_or_guard(conjunct, *other.key))) {
        continue;
      }
      conjunct.placed = true;
      placed.push_back(conjunct.expr);
      for_each_column(*conjunct.expr, [&](size_t column) { --readers_[column]; });
    }
    std::erase_if(candidates, [&](size_t index) { return conjuncts_[index].placed; });
    return placed;
  }

  void join(size_t part, const Neighbor& other) {
    Part& left = parts_[part];
    const Part right = std::exchange(parts_[other.part], {});
    std::vector<size_t> candidates;
    std::ranges::set_union(left.conjuncts, right.conjuncts, std::back_inserter(candidates));
    JoinNode join{.conjuncts = place_conjuncts(candidates, part, other)};
    left.conjuncts = std::move(candidates);

    left.columns.insert(left.columns.end(), right.columns.begin(), right.columns.end());
    locate(left.columns);
    const Schema schema = join_input_schema(*left.node, *right.node);
    for (ExprPtr& conjunct : join.conjuncts) {
      conjunct = renumber_columns(conjunct, schema, [&](size_t c) { return position_[c]; });
    }
    std::erase_if(left.columns, [&](size_t column) { return readers_[column] == 0; });
    join.columns = pick(position_, left.columns);
    left.node = make_join(std::move(join), left.node, right.node);

    for (const size_t relation : right.relations) part_of_[relation] = part;
    left.relations.insert(left.relations.end(), right.relations.begin(), right.relations.end());
    --parts_left_;
  }

  /// Notes the position of each of the region's columns in a row that holds `columns`.
  void locate(const std::vector<size_t>& columns) {
    for (size_t i = 0; i < columns.size(); ++i) position_[columns[i]] = i;
  }

  const JoinRegion& region_;
  std::vector<Conjunct> conjuncts_;
  std::vector<Part> parts_;
  std::vector<size_t> part_of_;
  /// For each column: how often the region's output and the conjuncts not yet placed read it.
  std::vector<size_t> readers_;
  std::vector<size_t> position_;
  size_t parts_left_;
  /// For each column, if sizes are known: the rows of its table, and a bound on its values.
  std::vector<double> origins_;
  std::vector<double> values_;
};

}  // namespace

NodePtr order_joins(const JoinRegion& region, Estimates& estimates) {
  return JoinOrder(region).build(estimates);
}

}  // namespace frun
