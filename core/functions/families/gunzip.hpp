#pragma once

#include "core/functions/vectorize.hpp"

namespace frun {

inline constexpr size_t kMaxGunzipSize = size_t{128} << 20;

/// Appends the contents of all members of gzip data. Gives the fault, if the data is malformed or
/// holds more than kMaxGunzipSize bytes.
std::optional<Fault> gunzip(StringBuffer& out, std::string_view compressed);

}  // namespace frun
