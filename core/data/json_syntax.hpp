#pragma once

#include <algorithm>
#include <optional>
#include <string_view>

#include "core/data/byte_scan.hpp"

// JSON's numbers, words and strings, for all that reads or writes them.

namespace frun {

constexpr bool is_json_space(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

/// The size of the number, `true`, `false` or `null` that starts `text`, or 0. NaN, Infinity and
/// -Infinity count as numbers, because Python and others write them.
size_t json_word_size(std::string_view text);

/// Takes the rest of a string, with its closing quote, off the front of `text`. Gives its contents,
/// or nothing if they are invalid. They lie in `text` unless they have escapes, and then last until
/// the thread's next call.
std::optional<std::string_view> take_json_string(std::string_view& text);

inline constexpr auto kNeedsJsonEscape = [](auto bytes) {
  return (bytes == '"') | (bytes == '\\') | ((bytes & ~0x1F) == 0);
};

/// The longest escape, as in \u001f.
inline constexpr size_t kMaxJsonEscapeSize = 6;

char* write_json_escape(char* out, char c);

/// Writes a string's contents, and leaves room for a quote. `reserve(out, size)` gives the place
/// of `out` once there is room for `size` more bytes.
template <class Reserve>
char* write_json_escaped(char* out, std::string_view text, Reserve reserve) {
  ByteCursor cursor(text, 0, kNeedsJsonEscape);
  for (size_t done = 0;;) {
    const size_t stop = cursor.next();
    out = std::copy(text.data() + done, text.data() + stop,
                    reserve(out, stop - done + kMaxJsonEscapeSize));
    if (stop == text.size()) return out;
    out = write_json_escape(out, text[stop]);
    done = stop + 1;
  }
}

/// Writes an array of numbers, in at most 2 bytes and 4 for each, and may overwrite
/// kMaxScalarTextSize more.
char* write_json_bytes(char* out, std::string_view bytes);

}  // namespace frun
