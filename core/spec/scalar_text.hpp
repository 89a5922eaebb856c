#pragma once

#include <optional>
#include <string_view>

#include "core/connector/config.hpp"

// Parsers give a scalar's value and where it starts. Quotes, escapes, indentation and folding
// only ever change white space or spell one character another way, so the rest is recovered by
// matching the value's other characters, in order, with what was written.

namespace frun {

/// How many bytes at the front of `written` spell `value`, in any style of YAML or JSON. Nothing
/// if a closing quote is missing.
std::optional<size_t> written_scalar_size(std::string_view written, std::string_view value);

/// A scalar's value as text of its own, whose offsets lead back to where it was written.
SourceText::Ptr embed_scalar(const ConfigNode& scalar);

}  // namespace frun
