#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/connector/input_format.hpp"
#include "core/data/text.hpp"
#include "core/sql/characters.hpp"

// What the text formats share when they read.

namespace frun {

inline constexpr std::string_view kInvalidUtf8Reason =
    "the record is not valid UTF-8, or not in the given `encoding`; set `encoding` to the "
    "input's character set, such as windows-1252";

inline std::string_view without_byte_order_mark(std::string_view text) {
  return text.starts_with(kByteOrderMark) ? text.substr(kByteOrderMark.size()) : text;
}

/// Calls `fn` with each message of `chunk`, or once with a piece of a byte stream.
template <class Fn>
void for_each_message(const InputChunk& chunk, Fn&& fn) {
  if (chunk.messages.empty()) return fn(chunk.bytes);
  size_t begin = 0;
  for (const InputChunk::Message& message : chunk.messages) {
    fn(chunk.bytes.substr(begin, message.end - begin));
    begin = message.end;
  }
}

/// Frames UTF-8 text. It skips a byte-order mark, and throws RunError for a stream whose first
/// bytes show that it is something else, such as UTF-16 or gzip.
class TextFramer : public Framer {
 public:
  Cut cut(std::string_view bytes, bool at_end, size_t max_records) override;
  /// One byte, to which a framer that knows more appends its own.
  std::string save() const override { return {static_cast<char>(progress_)}; }
  void restore(std::string_view state) override { progress_ = static_cast<Progress>(state[0]); }

 protected:
  /// For formats whose records are lines: gives `cut`, which was made of `bytes`. Throws RunError
  /// if they prolong a last line that had no line break, and so was taken for whole.
  Cut guard_last_line(std::string_view bytes, bool at_end, Cut cut);

 private:
  enum class Progress : char { AtStart = '-', Started = '+', EndedMidLine = '~' };

  /// As `cut`, for the text after the mark.
  virtual Cut cut_text(std::string_view text, bool at_end, size_t max_records) = 0;

  Progress progress_ = Progress::AtStart;
};

}  // namespace frun
