#pragma once

#include <string_view>

namespace frun {

/// Writes a command's result to standard output. Throws a RunError if that fails, unless the
/// reader has gone; it then returns false.
bool print_result(std::string_view text);

/// Writes to standard error, whose failure there is nowhere to report.
void print_message(std::string_view text);

}  // namespace frun
