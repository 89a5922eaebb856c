#include "formats/json/json_shapes.hpp"

#include <algorithm>

#include "formats/json/json_scanner.hpp"

namespace frun {

inline bool JsonShapes::Piece::stands_at(const char* at, const char* end) const {
  // A value comes before `end` too, unless this is a closing.
  if (end - at < static_cast<ptrdiff_t>(text.size() + (slot != nullptr ? 1 : 0))) return false;
  if (lanes == 0) return std::memcmp(at, text.data(), text.size()) == 0;
  return (~true_lanes(load_vector(at) == load_vector(text.data())) & lanes) == 0;
}

inline const JsonShapes::Piece* JsonShapes::Piece::successor_at(const char* at,
                                                                const char* end) const {
  for (const Piece* next : successors) {
    if (next == nullptr || next->stands_at(at, end)) return next;
  }
  return nullptr;
}

void JsonShapes::Piece::precede(Piece* next) {
  auto* known = std::find(successors.begin(), successors.end() - 1, next);
  *known = next;
  std::rotate(successors.begin(), known, known + 1);
}

inline const char* JsonShapes::read_record(const char* start, const char* end) {
  const Piece* opening = root_.successor_at(start, end);
  const char* at = start;
  for (const Piece* piece = opening; piece != nullptr; piece = piece->successor_at(at, end)) {
    at += piece->text.size();
    if (piece->slot == nullptr) {
      if (!writer_.has_fields()) return nullptr;
      writer_.commit({start, at}, opening->kind);
      return at;
    }
    if (piece->is_column && !writer_.claim(*piece->slot)) return nullptr;
    const char* value = at;
    at = values_.read(*piece->slot, value, end);
    if (at == nullptr) {
      // The piece may be only the start of one that ends with space.
      met_unknown_piece_ = is_json_space(*value);
      return nullptr;
    }
  }
  met_unknown_piece_ = true;
  return nullptr;
}

size_t JsonShapes::read_records(std::string_view text, size_t at) {
  met_unknown_piece_ = false;
  while ((at = skip_json_separators(text, at)) < text.size()) {
    const char* end = read_record(text.data() + at, text.data() + text.size());
    if (end == nullptr) {
      writer_.discard();
      break;
    }
    at = end - text.data();
  }
  return at;
}

JsonShapes::Piece* JsonShapes::piece_for(std::string_view text) {
  Piece& piece = pieces_[text];
  piece.text = text;
  if (text.size() <= sizeof(ByteVector)) piece.lanes = (uint64_t{1} << text.size()) - 1;
  return &piece;
}

void JsonShapes::learn(std::string_view text, const JsonRecord& record) {
  if (!met_unknown_piece_ || !record.is_regular || pieces_.size() >= kMaxPieces) return;
  Piece* last = &root_;
  const char* at = text.data();
  for (const JsonRecord::Member& member : record.row) {
    Piece* piece = piece_for({at, member.value.data()});
    piece->kind = record.kind;
    piece->is_column = member.column.has_value();
    piece->slot = member.column ? &writer_.slot(*member.column) : &writer_.ignored_slot();
    last->precede(piece);
    last = piece;
    at = member.value.data() + member.value.size();
  }
  if (last != &root_) last->precede(piece_for({at, text.data() + text.size()}));
}

}  // namespace frun
