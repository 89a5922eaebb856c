#pragma once

#include <array>
#include <functional>

#include "core/data/batch.hpp"

namespace frun {

/// What the rows of up to one batch of keys hold at one time.
struct RowVersions {
  /// The keys that have a row.
  RowMask present;
  /// The rows' other columns. May be left out if no row is present.
  std::vector<Column> values;
};

/// Those of `rows` in which the two columns agree.
RowMask agreeing_rows(const Column& a, const Column& b, const RowMask& rows);

/// Gives the keys themselves, which are often not needed.
using KeyColumns = std::function<std::vector<Column>()>;

/// The deletes, and the inserts, that turn `before` into `after`: each the columns that `keys`
/// returns, then the values. A key whose row is unchanged appears in neither.
std::array<Batch, 2> changes_between(const RowVersions& before, const RowVersions& after,
                                     size_t size, const KeyColumns& keys);

}  // namespace frun
