#pragma once

#include <string>
#include <variant>

#include "core/data/types.hpp"

namespace frun {

/// One boxed value in its physical form, or NULL (`std::monostate`). For constants, tests and
/// messages; never on the data path.
using Value = std::variant<std::monostate, bool, int64_t, int128, double, std::string>;

inline bool is_null(const Value& value) { return std::holds_alternative<std::monostate>(value); }

}  // namespace frun
