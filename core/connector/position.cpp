#include "core/connector/position.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/connector/fields.hpp"

namespace frun {

Fingerprint Fingerprint::of(std::string_view bytes) {
  return {bytes.size(), XXH3_64bits(bytes.data(), bytes.size())};
}

std::string StreamPosition::serialize() const { return pack_fields(*this); }

StreamPosition StreamPosition::parse(std::string_view bytes) {
  return unpack_fields<StreamPosition>(bytes);
}

}  // namespace frun
