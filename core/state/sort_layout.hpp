#pragma once

#include <span>
#include <vector>

#include "core/data/prefetch.hpp"
#include "core/data/row_order.hpp"
#include "core/data/ticks.hpp"
#include "core/state/shared_strings.hpp"

namespace frun {

/// How ordered state encodes rows, each in the same number of bytes, so that they compare a word
/// at a time.
///
///     | for each field: NULL flag, value, big-endian | zeros to a whole word | StringRefs |
///
/// Only a nullable field has a flag, and a descending one has its bits flipped. The first fields
/// are the key, and rows that agree in it are peers. The others only break ties.
class SortLayout {
 public:
  /// `fields` names columns of `schema`. The first `key_fields` of them are the key.
  SortLayout(const Schema& schema, std::span<const ColumnOrder> fields, size_t key_fields);

  /// A multiple of 8.
  size_t size() const { return size_; }

  /// Writes the rows of `batch`, which has the schema's columns, one after another over `rows`.
  /// Long strings still point into the batch.
  void encode(const Batch& batch, std::byte* rows) const;
  /// Long strings point to wherever those of `rows` do.
  Column decode(size_t field, std::span<const std::byte* const> rows) const;

  /// Points the row's long strings at copies in `strings`.
  void keep_strings(std::byte* row, SharedStrings& strings) const {
    for (size_t at = fixed_size_; at < size_; at += sizeof(StringRef)) {
      *reinterpret_cast<StringRef*>(row + at) = strings.keep(string_at(row, at));
    }
  }
  /// Starts to load the long strings of `row`.
  void prefetch_strings(const std::byte* row) const {
    for (size_t at = fixed_size_; at < size_; at += sizeof(StringRef)) {
      const StringRef& text = string_at(row, at);
      prefetch_line(text.data());
      prefetch_line(text.data() + text.size());
    }
  }
  void release_strings(const std::byte* row, SharedStrings& strings) const {
    for (size_t at = fixed_size_; at < size_; at += sizeof(StringRef)) {
      strings.release(string_at(row, at));
    }
  }

  bool is_null(size_t field, const std::byte* row) const {
    const Slot& slot = fields_[field];
    return slot.nullable && row[slot.flag_offset] == slot.null_flag;
  }

  /// A field that has ticks, and is not NULL.
  Tick tick(size_t field, const std::byte* row) const;

  /// These are negative if `a` comes first, and zero for equal rows or for peers.
  int compare(const std::byte* a, const std::byte* b) const { return compare(steps_, a, b); }
  int compare_keys(const std::byte* a, const std::byte* b) const {
    return compare(key_steps_, a, b);
  }
  /// Compares the key of `a` with the key that comes a distance after that of `b`. The key is one
  /// number, and the distance `exact` or `inexact` as its type is. NULL and NaN stay what they are.
  int compare_keys(const std::byte* a, const std::byte* b, int128 exact, double inexact) const;

  /// A number that never decreases from one row to the next.
  uint64_t prefix(const std::byte* row) const;

 private:
  struct Slot {
    size_t column;
    Physical physical;
    bool descending;
    bool nullable;
    std::byte null_flag;
    uint32_t flag_offset = 0;
    uint32_t offset = 0;
    uint32_t width = 0;
    /// The bits in which a value and its encoding differ.
    uint128 flipped = 0;
  };
  /// Up to a word of the fixed fields, or with no mask, a string.
  struct Step {
    uint64_t mask;
    uint32_t offset;
    bool descending;
  };

  static std::vector<Step> plan_steps(std::span<const Slot> fields);

  static const StringRef& string_at(const std::byte* row, size_t offset) {
    return *reinterpret_cast<const StringRef*>(row + offset);
  }
  static uint64_t word_at(const std::byte* row, const Step& step) {
    uint64_t word = 0;
    std::memcpy(&word, row + step.offset, sizeof word);
    return __builtin_bswap64(word) & step.mask;
  }
  static int compare(const std::vector<Step>& steps, const std::byte* a, const std::byte* b) {
    for (const Step& step : steps) {
      if (step.mask != 0) {
        const uint64_t x = word_at(a, step);
        const uint64_t y = word_at(b, step);
        if (x != y) return x < y ? -1 : 1;
      } else if (const auto order = string_at(a, step.offset) <=> string_at(b, step.offset);
                 std::is_neq(order)) {
        return std::is_lt(order) != step.descending ? -1 : 1;
      }
    }
    return 0;
  }

  std::vector<Slot> fields_;
  std::vector<Step> steps_;
  std::vector<Step> key_steps_;
  size_t fixed_size_ = 0;
  size_t size_ = 0;
};

}  // namespace frun
