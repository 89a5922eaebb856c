#include "core/sql/source_text.hpp"

#include <algorithm>

#include "core/sql/characters.hpp"

namespace frun {

SourceText::Ptr SourceText::file(std::string name, std::string text) {
  auto source = std::make_shared<SourceText>();
  source->name_ = std::move(name);
  source->text_ = std::move(text);
  return source;
}

SourceText::Ptr SourceText::embedded(Ptr parent, std::string text, std::vector<Anchor> anchors) {
  auto source = std::make_shared<SourceText>();
  source->text_ = std::move(text);
  source->parent_ = std::move(parent);
  source->anchors_ = std::move(anchors);
  return source;
}

SourceText::Location SourceText::locate(size_t offset) const {
  offset = std::min(offset, text_.size());
  if (parent_) {
    const auto after = std::ranges::upper_bound(anchors_, offset, {}, &Anchor::offset);
    const Anchor anchor = after == anchors_.begin() ? Anchor{} : *std::prev(after);
    return parent_->locate(anchor.parent_offset + (offset - anchor.offset));
  }

  std::string_view all = text_;
  if (all.starts_with(kByteOrderMark)) {
    all.remove_prefix(kByteOrderMark.size());
    offset -= std::min(offset, kByteOrderMark.size());
  }
  const std::string_view before = all.substr(0, offset);
  const size_t line_start = before.rfind('\n') + 1;  // npos + 1 is 0.
  std::string_view line = all.substr(line_start, all.find('\n', offset) - line_start);
  if (line.ends_with('\r')) line.remove_suffix(1);
  return {.file = name_,
          .line = static_cast<size_t>(std::ranges::count(before, '\n')) + 1,
          .column = count_characters(before.substr(line_start)) + 1,
          .line_text = line};
}

}  // namespace frun
