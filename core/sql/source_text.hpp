#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace frun {

/// Text that the user wrote: a file, or a string embedded in other such text (SQL inside YAML,
/// JSON inside SQL). Offsets in embedded text lead back to the file.
class SourceText {
 public:
  using Ptr = std::shared_ptr<const SourceText>;

  /// From `offset` on, embedded text runs in step with its parent from `parent_offset` on.
  struct Anchor {
    uint32_t offset;
    uint32_t parent_offset;
  };

  /// A place in a file. Line and column count from 1, the column in characters.
  struct Location {
    std::string_view file;
    size_t line;
    size_t column;
    std::string_view line_text;
  };

  static Ptr file(std::string name, std::string text);
  /// `anchors` are sorted, and the first has offset 0.
  static Ptr embedded(Ptr parent, std::string text, std::vector<Anchor> anchors);

  std::string_view text() const { return text_; }
  Location locate(size_t offset) const;

 private:
  std::string name_;
  std::string text_;
  Ptr parent_;
  std::vector<Anchor> anchors_;
};

/// A range of bytes in a SourceText. Without a source it stands for no place.
struct Span {
  SourceText::Ptr source;
  uint32_t begin = 0;
  uint32_t end = 0;

  std::string_view text() const {
    return source ? source->text().substr(begin, end - begin) : std::string_view();
  }
  bool contains(const Span& other) const {
    return source == other.source && begin <= other.begin && other.end <= end;
  }
};

}  // namespace frun
