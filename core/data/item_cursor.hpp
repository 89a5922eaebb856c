#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "core/data/byte_scan.hpp"
#include "core/data/nested.hpp"
#include "core/data/text_scanner.hpp"
#include "core/data/unaligned.hpp"

namespace frun {

/// Reads an item and those inside it once, from left to right. Unlike an ItemReader, it enters a
/// list without first finding its end. A ByteVector is readable after any place in the item.
class ItemCursor {
 public:
  /// Goes to a copy of `item`, which it makes in `room`.
  void start(Item item, std::string& room) {
    const std::string_view bytes = item.bytes();
    const size_t needed = bytes.size() + sizeof(ByteVector);
    if (room.size() < needed) room.resize(2 * needed);
    at_ = room.data();
    end_ = std::copy(bytes.begin(), bytes.end(), room.data());
  }

  const char* at() const { return at_; }
  void move_to(const char* at) { at_ = at; }
  uint8_t tag() const { return static_cast<uint8_t>(*at_); }

  void enter_list() { ++at_; }
  /// These two move on only if they give true.
  bool leave_list() { return take_tag(item_tag::kEnd); }
  bool take_null() { return take_tag(item_tag::kNull); }

  Item take() {
    const Item item = item_from({at_, end_});
    at_ += item.bytes().size();
    return item;
  }

  // Each of the rest takes an item of its physical type that is not NULL.

  bool take_boolean() { return *at_++ == item_tag::kTrue; }

  [[gnu::always_inline]] int64_t take_int64() {
    const unsigned size = tag() - item_tag::kZero;
    if (size >= sizeof(int64_t)) return static_cast<int64_t>(take().integer());
    const uint64_t bytes = __builtin_bswap64(load_unaligned<uint64_t>(at_)) << 8 >> 8;
    at_ += 1 + size;
    return static_cast<int64_t>(bytes >> (56 - 8 * size));
  }

  double take_real() {
    const Item item({at_, 1 + sizeof(double)});
    at_ += item.bytes().size();
    return item.real();
  }

  /// As Item::string.
  [[gnu::always_inline]] std::string_view take_string(std::string& scratch) {
    const char* text = at_ + 1;
    // The end, and the escape.
    const uint32_t stops = true_lanes((load_vector(text) & ~1) == 0);
    const size_t size = std::countr_zero(stops);
    if (stops == 0 || text[size] != item_tag::kEnd) return take().string(scratch);
    at_ = text + size + 1;
    return {text, size};
  }

 private:
  bool take_tag(uint8_t wanted) {
    if (tag() != wanted) return false;
    ++at_;
    return true;
  }

  const char* at_ = nullptr;
  const char* end_ = nullptr;
};

}  // namespace frun
