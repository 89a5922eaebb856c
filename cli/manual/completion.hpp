#pragma once

#include "cli/manual/usage.hpp"

namespace frun {

// Each is a script that works both when it is sourced and from the shell's folder of completions.
std::string bash_completion(const Usage& usage);
std::string zsh_completion(const Usage& usage);
std::string fish_completion(const Usage& usage);

}  // namespace frun
