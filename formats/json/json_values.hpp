#pragma once

#include <string>

#include "core/connector/byte_scan.hpp"
#include "core/connector/record_writer.hpp"
#include "core/data/text_digits.hpp"
#include "formats/json/json_record.hpp"

namespace frun {

/// Reads JSON values, in place, into the slots of a RecordWriter.
class JsonValueReader {
 public:
  using Slot = RecordWriter::Slot;

  /// With `single_line`, no value spans lines.
  JsonValueReader(RecordWriter& writer, JsonParser& parser, bool single_line)
      : writer_(writer), parser_(parser), single_line_(single_line) {}

  /// Reads the value at `at`, which is before `end`, in a chunk. Returns its end, or null if it is
  /// invalid or does not fit the slot. Nested values that a slot skips may also give null when
  /// they are deep or span lines. The caller checks that a delimiter follows, before `end`.
  const char* read(Slot& slot, const char* at, const char* end) {
    if (*at == '"') {
      const char* stop = find_string_stop(at + 1, end);
      if (stop < end && *stop == '"' && slot.kind() != Slot::Kind::Binary) {
        return writer_.set_text(slot, {at + 1, stop}) ? stop + 1 : nullptr;
      }
    } else if (slot.kind() == Slot::Kind::Integer || slot.kind() == Slot::Kind::Skipped) {
      int64_t value = 0;
      if (const char* stop = read_short_integer(at, value)) {
        return slot.kind() == Slot::Kind::Skipped || writer_.set_integer(slot, value) ? stop
                                                                                      : nullptr;
      }
    }
    return read_any(slot, at, end);
  }

 private:
  /// The first byte that is a quote or needs a closer look; at or after `end` if there is none.
  static const char* find_string_stop(const char* at, const char* end) {
    static_assert(kChunkPadding >= kScanBlockSize);
    // Bytes are signed, so those outside ASCII are below the space too.
    const auto stops = [](auto bytes) { return (bytes == '"') | (bytes == '\\') | (bytes < ' '); };
    for (; at < end; at += kScanBlockSize) {
      if (const uint64_t found = match_block(at, stops)) return at + std::countr_zero(found);
    }
    return end;
  }

  /// The end of a whole number of under 16 digits and no sign, or null for anything else.
  static const char* read_short_integer(const char* at, int64_t& value) {
    const auto chars = load_vector<ShortVector>(at);
    const int size = std::countr_one(true_lanes((chars >= '0') & (chars <= '9')));
    if (size == 0 || size == 16 || (*at == '0' && size != 1)) return nullptr;
    if (at[size] == '.' || to_ascii_lower(at[size]) == 'e') return nullptr;
    const auto first_digits = [](const char* digits, int count) {
      return number_from_digits((load_bytes<uint64_t>(digits) ^ kEightZeroChars)
                                << (64 - 8 * count));
    };
    value = static_cast<int64_t>(size <= 8 ? first_digits(at, size)
                                           : first_digits(at, size - 8) * 100'000'000 +
                                                 first_digits(at + size - 8, 8));
    return at + size;
  }

  const char* read_any(Slot& slot, const char* at, const char* end);
  const char* read_string(Slot& slot, const char* at, const char* end);
  const char* read_word(Slot& slot, const char* at, const char* end);
  const char* read_bytes(Slot& slot, const char* at, const char* end);
  const char* skip_nested(const char* at, const char* end, size_t depth);

  RecordWriter& writer_;
  JsonParser& parser_;
  bool single_line_;
  std::string bytes_;
};

}  // namespace frun
