#pragma once

#include <span>
#include <string>
#include <string_view>

namespace frun {

/// `url` as a message may show it: without user and password, and without its query and
/// fragment, where signed URLs keep their tokens.
std::string redact_url(std::string_view url);

/// `text` with a mask in place of each of `secrets`.
std::string redact_secrets(std::string text, std::span<const std::string> secrets);

}  // namespace frun
