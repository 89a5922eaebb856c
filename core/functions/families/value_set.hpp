#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "core/data/hash.hpp"

namespace frun {

/// SQL's equality on values that are not NULL: NaN equals itself.
template <class T>
bool same_value(const T& a, const T& b) {
  if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<uint64_t>(a) == std::bit_cast<uint64_t>(b);
  } else {
    return a == b;
  }
}

/// A fixed set of values, for IN. A lookup compares the same number of slots whatever it finds, so
/// its branches are predictable; in a short list, that is one slot. Free slots repeat a member.
template <class T>
class ValueSet {
 public:
  /// `members` is not empty. Long strings are not copied.
  explicit ValueSet(std::vector<T> members) {
    std::sort(members.begin(), members.end(), sql_less<T>);
    members.erase(std::unique(members.begin(), members.end(), same_value<T>), members.end());
    const size_t count = members.size();
    const size_t size = std::bit_ceil(4 * count + std::min(count * count, kMaxSpareSlots));
    shift_ = 64 - std::countr_zero(size);
    for (seed_ = 0;; ++seed_) {
      place(members, size);
      if (probes_ == 1 || seed_ == kLastSeed) break;
    }
  }

  bool contains(const T& value) const {
    const T* slot = slots_.data() + home(value);
    bool found = same_value(slot[0], value);
    for (size_t i = 1; i < probes_; ++i) found |= same_value(slot[i], value);
    return found;
  }

 private:
  static constexpr size_t kMaxSpareSlots = 2048;
  static constexpr uint64_t kLastSeed = 7;

  size_t home(const T& value) const {
    const uint64_t seed = seed_ * 0x9e37'79b9'7f4a'7c15;
    uint64_t hash = 0;
    if constexpr (std::is_same_v<T, StringRef>) {
      hash = hash_string(seed, value);
    } else if constexpr (std::is_same_v<T, int128>) {
      hash = hash_word(hash_word(seed, value >> 64), value);
    } else {
      hash = hash_word(seed, std::bit_cast<uint64_t>(value));
    }
    return hash >> shift_;
  }

  void place(const std::vector<T>& members, size_t size) {
    slots_.assign(size + members.size(), members.front());
    std::vector<bool> taken(slots_.size());
    probes_ = 1;
    for (const T& member : members) {
      size_t at = home(member);
      while (taken[at]) ++at;
      taken[at] = true;
      slots_[at] = member;
      probes_ = std::max(probes_, at - home(member) + 1);
    }
  }

  std::vector<T> slots_;
  uint64_t seed_ = 0;
  int shift_ = 0;
  size_t probes_ = 1;
};

}  // namespace frun
