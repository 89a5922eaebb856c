#pragma once

#include <string>

// Both take compact JSON of our own making, and end with a newline.

namespace frun {

std::string indented_json(const std::string& json);

/// One document in block style, which means the same to readers of YAML 1.1 and 1.2. Its numbers
/// must be integers.
std::string yaml_of_json(const std::string& json);

}  // namespace frun
