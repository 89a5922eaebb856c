#include "core/connector/position.hpp"

#include <xxhash.h>

namespace frun {

Fingerprint Fingerprint::of(std::string_view bytes) {
  return {bytes.size(), XXH3_64bits(bytes.data(), bytes.size())};
}

}  // namespace frun
