#include "core/connector/random_id.hpp"

#include <fmt/core.h>

#include <random>

namespace frun {

uint64_t random_bits() {
  std::random_device device;
  return std::uniform_int_distribution<uint64_t>()(device);
}

std::string random_hex(size_t digits) {
  std::string text;
  while (text.size() < digits) text += fmt::format("{:016x}", random_bits());
  return text.substr(0, digits);
}

}  // namespace frun
