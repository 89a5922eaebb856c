#pragma once

#include <absl/functional/function_ref.h>

#include "core/data/batch.hpp"

namespace frun {

/// The rows of a table or a view, which may be read between steps. They come in no particular
/// order, with positive weights, and their strings point into state.
class Contents {
 public:
  /// Returns whether it wants more.
  using Visit = absl::FunctionRef<bool(const Batch& rows)>;

  virtual ~Contents() = default;

  /// The columns by which `find` looks rows up.
  virtual std::span<const size_t> key() const = 0;

  /// Gives `columns` of every row.
  virtual void scan(std::span<const size_t> columns, Visit visit) const = 0;
  /// Gives `columns` of the rows that have one of `keys`, which all differ. O(1) for each.
  virtual void find(const Batch& keys, std::span<const size_t> columns, Visit visit) const = 0;
};

/// `batch` with copies of its strings, so that it outlives the step.
Batch detached(Batch batch);
/// The same for the first `size` rows of one column.
Column detached(const Column& column, size_t size);

}  // namespace frun
