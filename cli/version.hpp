#pragma once

#include <string>

namespace frun {

/// The program's version on the first line, then its build, and a line for each library.
std::string version_text();

}  // namespace frun
