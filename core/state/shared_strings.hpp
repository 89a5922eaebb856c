#pragma once

#include <vector>

#include "core/data/state_heap.hpp"

namespace frun {

/// Keeps the long strings of stored rows. One that comes again and again, such as a URL or the name
/// of a host, is kept once, and counts its users.
///
///     | users (4) | the bytes |
///
/// As in a StateHeap, a released string stays readable until `reclaim` is called for a later step.
///
/// Threads: owned by one partition.
class SharedStrings {
 public:
  StringRef keep(const StringRef& text) { return text.is_inline() ? text : keep_long(text); }
  /// `text` is what `keep` gave.
  void release(const StringRef& text) {
    if (text.is_inline() || --users(text) != 0) return;
    heap_.release(&users(text), sizeof(Users) + text.size());
  }
  void reclaim(uint64_t step) { heap_.reclaim(step); }

 private:
  using Users = uint32_t;

  /// For the strings whose hashes lead to it.
  struct Slot {
    /// The last that came twice in a row. The slot is one of its users.
    StringRef shared;
    uint32_t shared_hash = 0;
    /// Of the last other one.
    uint32_t seen_hash = 0;
  };

  static Users& users(const StringRef& text) {
    return reinterpret_cast<Users*>(const_cast<char*>(text.data()))[-1];
  }
  StringRef keep_long(const StringRef& text);
  StringRef copy(const StringRef& text);

  StateHeap heap_;
  /// Empty until the first long string.
  std::vector<Slot> slots_;
};

}  // namespace frun
