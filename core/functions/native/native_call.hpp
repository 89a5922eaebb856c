#pragma once

#include "core/functions/expr.hpp"

struct frun_function;

namespace frun {

/// The `kind` of a frun_value of `type` that is not NULL.
uint32_t native_kind(const DataType& type);

/// Calls a library's function, whose signature fits `args` and `result`, for each row. A value that
/// `result` cannot hold is a fault of its row; strings are cut and padded as by a cast.
ExprPtr make_native_call(std::string_view name, const frun_function& function,
                         std::vector<ExprPtr> args, const DataType& result, const Span& span);

}  // namespace frun
