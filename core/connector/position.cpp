#include "core/connector/position.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace frun {

Fingerprint Fingerprint::of(std::string_view bytes) {
  return {bytes.size(), XXH3_64bits(bytes.data(), bytes.size())};
}

}  // namespace frun
