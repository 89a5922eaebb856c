#pragma once

#include <string>

#include "core/connector/record_writer.hpp"
#include "core/data/byte_scan.hpp"
#include "core/data/text_digits.hpp"
#include "formats/json/json_flavor.hpp"
#include "formats/json/json_record.hpp"

namespace frun {

/// Reads JSON values, in place, into the slots of a RecordWriter.
class JsonValueReader {
 public:
  using Slot = RecordWriter::Slot;

  /// Reads the values of records of the given `form`. With `single_line`, no value spans lines.
  JsonValueReader(RecordWriter& writer, std::optional<JsonForm> form, bool single_line);

  /// From now on, each column's values are spelled in its flavor.
  void use_flavors(const std::vector<JsonFlavor>& flavors);
  /// After a failed read: why, if it went by way of a flavor.
  std::string flavor_problem(const Slot& slot) const;

  /// Reads the value at `at`, which is before `end`, in a chunk. Returns its end, or null if it is
  /// invalid or does not fit the slot. The caller checks that a delimiter follows, before `end`.
  const char* read(Slot& slot, const char* at, const char* end) {
    const char* stop = spelling_of(slot) ? nullptr : try_read(writer_, slot, at, end);
    return stop != nullptr ? stop : read_any(slot, at, end);
  }

  /// The part of `read` that makes no call: plain ASCII strings and short whole numbers. Null says
  /// nothing of the value. A result is at most `end`.
  [[gnu::always_inline]] static const char* try_read(RecordWriter& writer, Slot& slot,
                                                     const char* at, const char* end) {
    if (*at == '"') {
      const char* stop = find_string_stop(at + 1, end);
      const bool plain = stop < end && *stop == '"';
      return plain && writer.try_text(slot, {at + 1, stop}) ? stop + 1 : nullptr;
    }
    const auto chars = load_vector<ShortVector>(at);
    const int size = std::countr_one(true_lanes((chars >= '0') & (chars <= '9')));
    const char* stop = at + size;
    if (size == 0 || size == 16 || (*at == '0' && size != 1) || stop > end) return nullptr;
    if (*stop == '.' || (*stop | 0x20) == 'e') return nullptr;
    if (slot.kind() == Slot::Kind::Skipped) return stop;
    if (slot.kind() != Slot::Kind::Integer) return nullptr;
    return writer.set_integer(slot, number_from_padded_digits(at, size)) ? stop : nullptr;
  }
  /// The rest of `read`.
  const char* read_any(Slot& slot, const char* at, const char* end);

 private:
  struct Spelling {
    JsonFlavor flavor;
    DataType stand_in;
  };

  /// Null for a slot that is read as by default.
  const Spelling* spelling_of(const Slot& slot) const {
    if (spellings_.empty() || slot.kind() == Slot::Kind::Skipped) return nullptr;
    const std::optional<Spelling>& spelling = spellings_[&slot - &writer_.slot(0)];
    return spelling ? &*spelling : nullptr;
  }

  /// The first byte that is a quote or needs a closer look; at or after `end` if there is none.
  static const char* find_string_stop(const char* at, const char* end) {
    static_assert(kChunkPadding >= kScanBlockSize);
    // Swapping the quote with the space puts it next to the control characters. Bytes are signed,
    // so those outside ASCII lie below as well.
    const auto stops = [](auto bytes) { return ((bytes ^ ('"' ^ ' ')) <= ' ') | (bytes == '\\'); };
    if (const uint32_t found = true_lanes(stops(load_vector(at))))
      return at + std::countr_zero(found);
    // Strings of one field are mostly all short or all long. Long ones are taken in wide steps,
    // because each branch on their length is mispredicted.
    for (at += sizeof(ByteVector); at < end; at += kScanBlockSize) {
      if (const uint64_t found = match_block(at, stops)) return at + std::countr_zero(found);
    }
    return end;
  }

  const char* read_string(Slot& slot, const char* at, const char* end);
  const char* read_word(Slot& slot, const char* at, const char* end);
  const char* read_nested(Slot& slot, const char* at, const char* end);
  const char* read_spelled(Slot& slot, const Spelling& spelling, const char* at, const char* end);
  /// `stop`, unless the value before it spans lines and may not.
  const char* within_line(const char* at, const char* stop) const;

  RecordWriter& writer_;
  /// For each column, or empty.
  std::vector<std::optional<Spelling>> spellings_;
  JsonRespeller respeller_;
  bool respeller_failed_ = false;
  int max_nesting_;
  bool single_line_;
};

}  // namespace frun
