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

/// Of a group that a step changes.
enum class Version : uint8_t { Before, After };

/// What a step does to the sorted rows of one group.
struct GroupChange {
  /// Its entry in the table of groups.
  std::byte* group;
  OrderedRows before;
  OrderedRows after;
  std::span<const RowEdit> edits;

  const OrderedRows& rows(Version version) const {
    return version == Version::Before ? before : after;
  }

  /// Goes through both versions in order. `removed` gets old positions, and `added` new ones.
  template <class Kept, class Removed, class Added>
  void walk(Kept kept, Removed removed, Added added) const {
    Stretch stretch{{}, 0, nullptr, nullptr};
    for (size_t next = 0; next < edits.size();) {
      RowEdit edit = edits[next++];
      while (next < edits.size() && edit.is_continued_by(edits[next])) {
        edit.copies += edits[next++].copies;
      }
      stretch.positions.end = edit.position;
      stretch.next_edit = edit.row;
      if (!stretch.positions.empty()) kept(stretch);
      stretch.positions.begin = edit.end_position();
      if (edit.copies < 0) {
        removed(PositionRange{edit.position, stretch.positions.begin});
      } else {
        added(PositionRange{edit.position, edit.position + edit.copies}.shifted(stretch.shift));
      }
      stretch.shift += edit.copies;
      stretch.previous_edit = edits[next - 1].row;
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

inline void append_outside(PositionRange whole, PositionRange part,
                           std::vector<PositionRange>& parts) {
  for_each_outside(whole, part, [&](PositionRange outside) { parts.push_back(outside); });
}

}  // namespace frun
