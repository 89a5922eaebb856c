#pragma once

#include <cstdint>

namespace frun {

enum class LogFormat : uint8_t {
  Text,
  Json,  ///< An object on each line, with `time`, `level` and `message`.
};

}  // namespace frun
