#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace frun {

/// Why `name` is no encoding that can be read, or nothing.
std::string check_encoding(const std::string& name);

/// Turns text into UTF-8, a piece at a time. The result does not depend on where pieces end.
///
/// A byte-order mark names the encoding, whatever was given, and is passed on as UTF-8's. A byte
/// that is no character becomes 0xFF, `x` and its hex digits. That is not UTF-8, so a decoder
/// rejects just the record that holds it.
class Transcoder {
 public:
  /// `encoding` has passed `check_encoding`, or is empty for UTF-8.
  explicit Transcoder(std::string encoding);
  ~Transcoder();

  /// The text that `bytes` complete, valid until the next call or until they go. After `at_end`
  /// the next call starts another text.
  std::string_view convert(std::string_view bytes, bool at_end);

  /// Settles a text's encoding by its first bytes, as `convert` would. False if it takes more.
  bool start(std::string_view head, bool at_end);

  /// This text has turned out to be UTF-8, so the rest of it needs no call.
  bool is_idle() const { return started_ && active_ == nullptr; }

 private:
  class Conversion;

  std::string encoding_;
  bool started_ = false;
  /// Kept for the next text, since opening one is slow.
  std::unique_ptr<Conversion> conversion_;
  Conversion* active_ = nullptr;
  /// The start of a mark or of a character.
  std::string held_;
  std::string joined_;
  std::string text_;
};

/// The first bytes of a text, in UTF-8. A character that is cut off at their end is left out.
std::string to_utf8(std::string_view head, std::string encoding);

}  // namespace frun
