#pragma once

#include <string>
#include <string_view>

// Text for people, which may hold what users or their data wrote.

namespace frun {

/// `text` with an escape, such as `\n` or `\x1b`, for whatever could steer a terminal: control
/// characters other than those in `kept`, changes of writing direction, and invalid UTF-8.
std::string printable(std::string_view text, std::string_view kept = {});

/// With U+FFFD for each byte that is not part of a character.
std::string as_valid_utf8(std::string_view text);
/// The start of some text from a record, made fit for one line.
std::string one_line(std::string_view text);

/// The columns that printable text takes.
size_t display_width(std::string_view text);

/// Such as "1,234,567".
std::string format_count(uint64_t count);
/// Such as "12 ms", "3.4 s" or "1:02:03".
std::string format_seconds(double seconds);

}  // namespace frun
