#pragma once

#include <array>
#include <string_view>
#include <unordered_map>

#include "formats/json/json_values.hpp"

namespace frun {

/// Reads records that are spelled like earlier ones of the chunk, without parsing their keys.
///
/// A record is a series of values with text between them. Those pieces of text are learned from
/// records that JsonParser has accepted, each with the pieces that have followed it:
///
///     {"insert":{"id":   7   ,"name":   "Ann"   }}
///     `---- opening --'      `-inner-'          `- closing
///
/// Any opening, inner pieces and a closing make valid JSON, as long as all are of one form. So
/// reading is a comparison for each piece, and the values. Whatever surprises it is left to the
/// parser, which alone explains faults.
class JsonShapes {
 public:
  JsonShapes(RecordWriter& writer, JsonValueReader& values) : writer_(writer), values_(values) {}

  /// Commits the records from `at` on, and returns the offset of the first that it cannot read,
  /// or the text's size. `text` lies in the chunk.
  size_t read_records(std::string_view text, size_t at);

  /// Learns from the record at which `read_records` stopped.
  void learn(std::string_view text, const JsonRecord& record);

 private:
  static constexpr size_t kMaxSuccessors = 8;
  static constexpr size_t kMaxPieces = 4096;

  struct Piece {
    /// In the chunk.
    std::string_view text;
    /// Which of a vector's bytes are `text`; 0 if it is longer.
    uint32_t lanes = 0;
    ChangeKind kind = ChangeKind::Insert;
    bool is_column = false;
    /// For the value that follows. Null for a closing.
    RecordWriter::Slot* slot = nullptr;
    /// The latest first, then nulls.
    std::array<Piece*, kMaxSuccessors> successors{};

    bool stands_at(const char* at, const char* end) const;
    const Piece* successor_at(const char* at, const char* end) const;
    void precede(Piece* next);
  };

  const char* read_record(const char* start, const char* end);
  Piece* piece_for(std::string_view text);

  RecordWriter& writer_;
  JsonValueReader& values_;
  /// Precedes the openings.
  Piece root_;
  std::unordered_map<std::string_view, Piece> pieces_;
  bool met_unknown_piece_ = false;
};

}  // namespace frun
