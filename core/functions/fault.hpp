#pragma once

#include <cstdint>
#include <string_view>

namespace frun {

/// Why an expression has no value for a row. `named_fault` makes further values.
enum class Fault : uint16_t { Overflow, DivisionByZero, InvalidCast, InvalidArgument, TooManyRows };

/// The fault that `describe` gives `reason` for. Reasons are kept for good, so once there are
/// thousands, a new one is InvalidArgument. Takes a lock.
Fault named_fault(std::string_view reason);

/// For messages, such as "division by zero".
std::string_view describe(Fault fault);

}  // namespace frun
