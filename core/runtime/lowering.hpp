#pragma once

#include "core/runtime/table_lowering.hpp"

namespace frun {

/// The operator for one node, given those that it reads; a scan reads its table's. A recursion is
/// the circuit's to make, since it closes a loop.
std::unique_ptr<Operator> lower_node(const Node& node, std::span<Operator* const> inputs,
                                     const Lowering& lowering);

}  // namespace frun
