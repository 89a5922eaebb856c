#pragma once

#include <span>

namespace frun {

/// Runs the command that the words after the program's name ask for, and returns its exit code.
/// Throws a DiagnosticError for bad usage, and whatever the command throws.
int run_command_line(std::span<char* const> words);

}  // namespace frun
