#pragma once

#include "core/plan/bind/terms.hpp"

// What keeps a subquery from failing when no row needs its value.

namespace frun::binder {

/// Whether running the subquery for one row, rather than not, may fault.
bool can_fail_for_row(const Subplan& plan);

/// The last step of a subquery that gives a value, if that can fail and reads no outer column. The
/// row that asks computes it instead. Else null.
ExprPtr deferred_value(const SubqueryTerm& subquery);

/// Whether a part that reads no outer column can meet a bad value, as a division or a cast can.
/// The overflow of `+`, `-`, `*` or an aggregate does not count: to hold that back, a plain sum
/// would have to store its rows.
bool can_fail_unasked(const SubqueryTerm& subquery);

/// The same subquery, in which those parts get their rows only while `asking` has any.
SubqueryTerm held_until_asked(SubqueryTerm subquery, const NodePtr& asking);

}  // namespace frun::binder
