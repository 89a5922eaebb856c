#pragma once

#include <array>
#include <string_view>

namespace frun {

/// The digest of RFC 1321.
std::array<char, 16> md5_digest(std::string_view bytes);

}  // namespace frun
