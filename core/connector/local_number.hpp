#pragma once

#include <optional>
#include <string>
#include <string_view>

// Numbers as people write them: 1,234.5 or 1.234,5.

namespace frun {

/// Puts into `plain` the text without the signs that group its thousands, and with a point for
/// `decimal_separator`. False if a sign stands where it can be neither. It checks nothing else.
bool to_plain_number(std::string_view text, char decimal_separator, std::string& plain);

/// For a text that is no number as it stands: the `decimal_separator` that would read it, if any.
std::string local_number_hint(std::string_view text, std::optional<char> decimal_separator);

}  // namespace frun
