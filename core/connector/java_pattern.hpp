#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace frun {

/// The strftime formats that together read what a pattern of Java's DateTimeFormatter does: one
/// for each choice of its optional `[sections]`, the fullest first. Throws std::invalid_argument.
std::vector<std::string> strftime_formats_of(std::string_view java_pattern);

}  // namespace frun
