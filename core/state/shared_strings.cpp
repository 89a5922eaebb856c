#include "core/state/shared_strings.hpp"

#include <limits>
#include <utility>

#include "core/data/hash.hpp"

namespace frun {

StringRef SharedStrings::keep_long(const StringRef& text) {
  // Together they bound what the slots hold on to after its rows have gone.
  constexpr size_t kSlots = 512;
  constexpr size_t kMaxSharedSize = 1024;
  if (text.size() > kMaxSharedSize) return copy(text);
  if (slots_.empty()) slots_.resize(kSlots);

  const uint64_t whole_hash = hash_bytes(0, text.view());
  const auto hash = static_cast<uint32_t>(whole_hash >> 32);
  Slot& slot = slots_[whole_hash % kSlots];
  if (slot.shared_hash != hash || slot.shared != text ||
      users(slot.shared) == std::numeric_limits<Users>::max()) {
    if (std::exchange(slot.seen_hash, hash) != hash) return copy(text);
    release(std::exchange(slot.shared, copy(text)));
    slot.shared_hash = hash;
  }
  ++users(slot.shared);
  return slot.shared;
}

StringRef SharedStrings::copy(const StringRef& text) {
  auto* count = new (heap_.allocate(sizeof(Users) + text.size())) Users{1};
  auto* bytes = reinterpret_cast<char*>(count + 1);
  std::memcpy(bytes, text.data(), text.size());
  return text.moved_to(bytes);
}

}  // namespace frun
