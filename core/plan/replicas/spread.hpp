#pragma once

#include <optional>
#include <vector>

#include "core/plan/node.hpp"

namespace frun {

/// How a node's rows lie among the replicas.
struct Spread {
  enum class Kind : uint8_t {
    Scattered,   ///< Each on one of them, by no known rule.
    Hashed,      ///< Each on the one that owns its `key`.
    First,       ///< All on the first.
    Everywhere,  ///< All on each.
  };

  Kind kind = Kind::Scattered;
  /// For each value that was hashed, in order: the columns that hold it, which are at least one.
  std::vector<std::vector<size_t>> key;
  /// Nothing for constants, the clock and global tables, which each replica follows by itself.
  std::optional<size_t> stage;

  /// Of rows that were sent by these columns.
  static Spread by(const std::vector<size_t>& columns, size_t stage);

  /// They lie where sending them by these columns would put them.
  bool is_by(const std::vector<size_t>& columns) const;
  /// Rows that agree in `columns` are on one replica.
  bool groups(const std::vector<size_t>& columns) const;

  /// Of the same rows with other columns. `origins` has the former number of each, and any number
  /// of no column for a computed one.
  Spread with_columns(const std::vector<size_t>& origins) const;
};

/// Of the rows of both, which have the same columns. Both or neither are everywhere.
Spread unite(const Spread& a, const Spread& b);

/// Those of `pairs` whose columns on `side` hold the values that were hashed, in their order; none
/// unless all are there.
std::vector<JoinKey> hashed_pairs(const Spread& spread, const std::vector<JoinKey>& pairs,
                                  size_t side);

/// Rows that agree in `pairs` are on one replica.
bool lie_together(const Spread& left, const Spread& right, const std::vector<JoinKey>& pairs);

/// Of what `join` puts out, whose inputs lie together, or one of them everywhere.
Spread joined_spread(const Node& join, const Spread& left, const Spread& right);

}  // namespace frun
