#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// Finds where markup ends, without parsing it.

namespace frun {

struct XmlMarkup {
  enum class Kind : uint8_t { Start, Empty, End, Instruction, Doctype, Other, Malformed };

  Kind kind = Kind::Other;
  /// All of it. A malformed one runs up to the next `<`.
  std::string_view text;
  /// Of a tag or an instruction.
  std::string_view name;
};

/// The markup at the front of `text`, which starts with `<`; or nothing, if `text` ends first. If
/// `text` `is_whole`, its end counts as the next `<`.
std::optional<XmlMarkup> read_xml_markup(std::string_view text, bool is_whole);

/// The size of the comment, CDATA section or instruction at the front of `text`: 0 if there is
/// none, and npos if it does not end, or if more bytes must tell.
size_t xml_opaque_size(std::string_view text);

/// The value, as written, of an attribute of a start tag or of the XML declaration.
std::optional<std::string_view> find_xml_attribute(std::string_view tag, std::string_view name);

/// Looks for the end of an element. Only tags of its own name count, so a fault inside one record
/// does not swallow the next.
class XmlEndSearch {
 public:
  /// `start` is the element's start tag.
  explicit XmlEndSearch(const XmlMarkup& start)
      : at_(start.text.size()),
        name_size_(start.name.size()),
        open_(start.kind == XmlMarkup::Kind::Empty ? 0 : 1) {}

  /// The element's size; or nothing, after which it can go on in a longer text. `text` starts with
  /// the element. `is_whole` is as for `read_xml_markup`.
  std::optional<size_t> find(std::string_view text, bool is_whole);

  /// It holds an element of its own name.
  bool nests() const { return nests_; }

 private:
  size_t at_;
  size_t name_size_;
  size_t open_;
  bool nests_ = false;
};

}  // namespace frun
