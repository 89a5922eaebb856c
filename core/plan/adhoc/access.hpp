#pragma once

#include <span>

#include "core/plan/plan.hpp"

// How little of a stored relation is enough to answer an ad-hoc query.

namespace frun {

/// Different values of the columns `key`, such that the plan has no use for a row of `table` with
/// any other. Nothing if its filters do not name them, as `=`, IN and OR do.
std::optional<std::vector<WeightedRow>> needed_keys(const Plan& plan, size_t table,
                                                    std::span<const size_t> key);

/// So many rows of its only table are enough for a plan of one view that has a LIMIT and no order.
std::optional<uint64_t> needed_rows(const Plan& plan);

}  // namespace frun
