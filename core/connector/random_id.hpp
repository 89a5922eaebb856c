#pragma once

#include <cstdint>
#include <string>

// For names and seeds that must differ from those of every other run.

namespace frun {

uint64_t random_bits();

/// So many lower-case hexadecimal digits.
std::string random_hex(size_t digits);

}  // namespace frun
