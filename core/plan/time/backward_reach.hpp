#pragma once

#include "core/plan/node.hpp"

namespace frun {

/// Whether a row's results depend on no row with a later first ORDER BY value.
bool looks_only_back(const WindowNode& window);

/// Which of the rows before some time can still matter to the rows from that time on.
struct BackwardReach {
  /// Those within this distance, as FrameBound has it,
  FrameBound range;
  /// or among this many last ones,
  int64_t rows = 0;
  /// or the last that each of these calls does not skip.
  std::vector<const WindowCall*> carried;
};

/// For a window that looks only back. Nothing if all earlier rows can matter.
std::optional<BackwardReach> backward_reach(const WindowNode& window);

}  // namespace frun
