#pragma once

#include <cstdint>
#include <string_view>

namespace frun {

/// Why an expression has no value for a row.
enum class Fault : uint8_t { Overflow, DivisionByZero, InvalidCast, InvalidArgument };

/// For messages, such as "division by zero".
std::string_view describe(Fault fault);

}  // namespace frun
