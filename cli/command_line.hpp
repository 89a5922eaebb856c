#pragma once

#include <string>
#include <vector>

#include "cli/manual/usage.hpp"

namespace frun {

/// Runs the command that the words after the program's name ask for, and returns its exit code.
/// Throws a DiagnosticError for bad usage, and whatever the command throws.
int run_command_line(std::vector<std::string> words);

/// Every command, with the words and flags that run_command_line accepts for it.
Usage declared_usage();

}  // namespace frun
