#pragma once

#include "core/plan/node.hpp"

namespace frun::binder {

/// Makes calls such as ARRAY_AGG(a) and ARRAY_AGG(b) list a group's rows in one order, by giving
/// each the arguments of those before it to break ties. `input` is what the calls read.
void align_collections(std::vector<AggregateCall>& calls, const Schema& input);

}  // namespace frun::binder
