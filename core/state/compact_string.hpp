#pragma once

#include "core/data/state_heap.hpp"
#include "core/data/unaligned.hpp"

namespace frun {

/// Refers to a string in half the space of a StringRef, for rows that are only stored and read
/// back.
///
///     | size (2)   | the bytes, zero-padded (6)   |   size <= 6
///     | size (2)   | address of the bytes (6)     |   size < 65535
///     | 65535 (2)  | address of a StringRef (6)   |   otherwise
///
/// All zero bytes are the empty string.
class CompactString {
 public:
  CompactString() = default;
  /// It may point into `text` itself.
  explicit CompactString(const StringRef& text) {
    if (text.size() <= kInlineSize) {
      bits_ = text.size() | text.head() >> 32 << 16 | text.tail() << 48;
    } else {
      *this = text.size() < kIndirect ? CompactString(text.size(), text.data())
                                      : CompactString(kIndirect, &text);
    }
  }

  explicit operator StringRef() const {
    if (size() == kIndirect) [[unlikely]] {
      return load_unaligned<StringRef>(address());
    }
    return StringRef({is_inline() ? reinterpret_cast<const char*>(this) + 2 : address(), size()});
  }

  /// The same string, with whatever it points to copied into `heap`.
  CompactString kept_in(StateHeap& heap) const {
    if (is_inline()) return *this;
    std::byte* block = heap.allocate(block_size());
    if (size() == kIndirect) [[unlikely]] {
      store_unaligned(block, heap.copy(StringRef(*this)));
    } else {
      std::memcpy(block, address(), size());
    }
    return {size(), block};
  }
  void release(StateHeap& heap) const {
    if (size() == kIndirect) heap.release(StringRef(*this));
    if (!is_inline()) heap.release(address(), block_size());
  }

 private:
  static constexpr size_t kInlineSize = 6;
  static constexpr size_t kIndirect = UINT16_MAX;

  /// Linux gives no address over 48 bits to a process that does not ask for one.
  CompactString(size_t size, const void* address)
      : bits_(size | reinterpret_cast<uintptr_t>(address) << 16) {}

  size_t size() const { return static_cast<uint16_t>(bits_); }
  bool is_inline() const { return size() <= kInlineSize; }
  size_t block_size() const { return size() == kIndirect ? sizeof(StringRef) : size(); }
  const char* address() const {
    return reinterpret_cast<const char*>(bits_ >> 16);  // NOLINT(performance-no-int-to-ptr)
  }

  uint64_t bits_ = 0;
};

}  // namespace frun
