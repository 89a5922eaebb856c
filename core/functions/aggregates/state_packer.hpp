#pragma once

#include <absl/functional/function_ref.h>

#include "core/data/column.hpp"
#include "core/data/packed_bytes.hpp"

namespace frun {

/// Takes the saved form of one group's state of one accumulator.
class StatePacker : public Packer {
 public:
  /// Takes a piece, other than the last, of the state with this index.
  using Spill = absl::FunctionRef<void(size_t index, std::string_view piece)>;

  /// A column of what `save` puts for each index below `count`.
  static Column pack(size_t count, Spill spill,
                     absl::FunctionRef<void(size_t index, StatePacker& out)> save);

  /// What comes before and after may be restored apart, and in either order.
  void allow_cut();

 private:
  explicit StatePacker(Spill spill) : spill_(spill) {}

  Spill spill_;
  size_t index_ = 0;
};

}  // namespace frun
