#pragma once

#include "core/state/ordered_index.hpp"

namespace frun {

/// Neighbouring rows of a group that a step leaves alone.
struct Stretch {
  /// Among the old rows.
  PositionRange positions;
  /// How far they move.
  int64_t shift;
  /// The rows that came or went just before and just after it; null where none did on that side.
  const std::byte* previous_edit;
  const std::byte* next_edit;
};

/// What a step does to the sorted rows of one group.
struct GroupChange {
  OrderedRows before;
  OrderedRows after;
  std::span<const RowEdit> edits;

  /// Goes through both versions in order. `removed` gets old positions, and `added` new ones.
  template <class Kept, class Removed, class Added>
  void walk(Kept kept, Removed removed, Added added) const {
    Stretch stretch{{}, 0, nullptr, nullptr};
    for (const RowEdit& edit : edits) {
      stretch.positions.end = edit.position;
      stretch.next_edit = edit.row;
      if (!stretch.positions.empty()) kept(stretch);
      stretch.positions.begin = edit.position + std::max<int64_t>(-edit.copies, 0);
      if (edit.copies < 0) {
        removed(PositionRange{edit.position, stretch.positions.begin});
      } else {
        added(PositionRange{edit.position, edit.position + edit.copies}.shifted(stretch.shift));
      }
      stretch.shift += edit.copies;
      stretch.previous_edit = edit.row;
    }
    stretch.positions.end = before.size();
    stretch.next_edit = nullptr;
    if (!stretch.positions.empty()) kept(stretch);
  }
};

/// Calls `visit` with the parts of `whole` before and after `part`, unless they are empty.
template <class Visit>
void for_each_outside(PositionRange whole, PositionRange part, Visit visit) {
  part = part & whole;
  if (part.empty()) part = {whole.end, whole.end};
  if (whole.begin < part.begin) visit(PositionRange{whole.begin, part.begin});
  if (part.end < whole.end) visit(PositionRange{part.end, whole.end});
}

}  // namespace frun
