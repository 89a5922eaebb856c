#pragma once

#include <string>
#include <string_view>

#include "core/connector/avro_wire.hpp"
#include "formats/avro/avro_schema.hpp"

namespace frun {

/// Walks values of any type, within limits on their nesting and their number.
///
/// Values such as null take no bytes, so a few bytes could stand for any amount of work. Each walk
/// therefore spends from an allowance that grows with the input.
class AvroWalker {
 public:
  /// Starts on a message or a block, and renews the allowance.
  void start(std::string_view bytes) {
    in = AvroCursor(bytes);
    allowance_ = kFreeAllowance + kAllowancePerByte * static_cast<int64_t>(bytes.size());
  }

  bool skip(const AvroNode& node, int depth);
  /// Reads which branch of `node`, a union, follows.
  [[gnu::always_inline]] bool read_branch(const AvroNode& node, size_t& branch) {
    return in.read_count(branch) && branch < node.members.size();
  }

  /// Accounts for a record, an array or a map that lies inside `depth` others.
  bool enter(const AvroNode& node, int depth) {
    if (depth >= kMaxAvroNesting) return exceed(Limit::Nesting);
    return spend(node.members.size() + 1);
  }
  /// Accounts for the items of an array or a map, or the records of a block.
  bool count_items(size_t count) {
    return spend(std::min<size_t>(count, size_t{1} << 48) * kItemCost);
  }
  /// Calls `item` at each item of an array or a map, while it gives true.
  template <class Fn>
  bool each_item(Fn item) {
    for (size_t count = 0; in.read_item_count(count) && count_items(count);) {
      if (count == 0) return true;
      for (; count != 0; --count) {
        if (!item()) return false;
      }
    }
    return false;
  }

  /// Why a walk failed.
  std::string take_fault();

  AvroCursor in;

 private:
  enum class Limit : uint8_t { None, Nesting, Allowance };
  static constexpr int64_t kItemCost = 16;
  static constexpr int64_t kAllowancePerByte = 256;
  static constexpr int64_t kFreeAllowance = 1 << 16;

  bool spend(size_t cost) {
    if (static_cast<int64_t>(cost) > allowance_) return exceed(Limit::Allowance);
    allowance_ -= static_cast<int64_t>(cost);
    return true;
  }
  bool exceed(Limit limit) {
    exceeded_ = limit;
    return false;
  }
  bool skip_items(const AvroNode& node, int depth);

  int64_t allowance_ = 0;
  Limit exceeded_ = Limit::None;
};

}  // namespace frun
