#include "formats/json/json_shapes.hpp"

#include <algorithm>

#include "core/data/prefetch.hpp"
#include "formats/json/json_scanner.hpp"

namespace frun {

inline bool JsonShapes::Piece::head_stands_at(const char* at) const {
  return (~uint64_t{true_lanes(load_vector(at) == head)} & lanes) == 0;
}

inline JsonShapes::Piece* JsonShapes::Piece::successor_at(const char* at, const char* end) const {
  for (Piece* next : successors) {
    if (next == nullptr || next->head_stands_at(at)) return next;
    if (next->text.size() > sizeof head && std::string_view(at, end).starts_with(next->text))
      return next;
  }
  return nullptr;
}

inline const char* JsonShapes::Piece::predict_end(const char* value, const char* end) {
  if (guesses_left == 0) return end;
  const char* guess = value + value_size;
  const bool right = guess == end;
  // Hides that the two are equal, or the compiler might return the one that is slow to come.
  asm volatile("" : "+r"(guess));
  if (right) [[likely]]
    return guess;
  value_size = end - value;
  --guesses_left;
  return end;
}

void JsonShapes::Piece::precede(Piece* next) {
  auto* known = std::find(successors.begin(), successors.end() - 1, next);
  *known = next;
  std::rotate(successors.begin(), known, known + 1);
}

inline const char* JsonShapes::read_record(const char* start, const char* end) {
  RecordWriter& writer = writer_;
  Piece* piece = root_.successor_at(start, end);
  const ChangeKind kind = piece != nullptr ? piece->kind : ChangeKind::Insert;
  for (const char* at = start; piece != nullptr; piece = piece->successor_at(at, end)) {
    // Runs while values are simple and pieces come as they last did.
    const char* stop = nullptr;
    while (true) {
      at += piece->text.size();
      if (piece->slot == nullptr) {
        if (at > end || !writer.has_fields()) return nullptr;
        writer.commit({start, at}, kind);
        return at;
      }
      if (at >= end || (piece->is_column && !writer.claim(*piece->slot))) return nullptr;
      prefetch_line(at + kPrefetchDistance);
      stop = JsonValueReader::try_read(writer, *piece->slot, at, end);
      if (stop == nullptr) [[unlikely]]
        break;
      stop = piece->predict_end(at, stop);
      if (!piece->successors[0]->head_stands_at(stop)) [[unlikely]]
        break;
      at = stop;
      piece = piece->successors[0];
    }
    if (stop == nullptr) stop = values_.read_any(*piece->slot, at, end);
    if (stop == nullptr) {
      // The piece may be only the start of one that ends with space.
      met_unknown_piece_ = is_json_space(*at);
      return nullptr;
    }
    at = stop;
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
  piece.head = load_vector(text.data());
  if (text.size() <= sizeof piece.head) piece.lanes = (uint64_t{1} << text.size()) - 1;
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
