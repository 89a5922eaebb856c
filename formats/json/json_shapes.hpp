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
  static constexpr size_t kPrefetchDistance = 512;
  static constexpr size_t kMaxPieces = 4096;

  struct Piece {
    /// The start of `text`, and the lanes in which a match must have it. If `text` is longer, these
    /// are more than a vector has, so that the inner loop never matches it.
    ByteVector head{};
    uint64_t lanes = ~uint64_t{0};
    /// In the chunk.
    std::string_view text;
    ChangeKind kind = ChangeKind::Insert;
    bool is_column = false;
    /// Values that keep changing their size are soon no longer guessed at.
    uint8_t guesses_left = 16;
    uint32_t value_size = 0;
    /// For the value that follows. Null for a closing.
    RecordWriter::Slot* slot = nullptr;
    /// The latest first, then nulls. Only a closing has none.
    std::array<Piece*, kMaxSuccessors> successors{};

    bool head_stands_at(const char* at) const;
    /// Returns `end`, the end of the value that follows. Where the value is as long as the last, it
    /// does so by a branch, and the processor starts on the next piece before this one is scanned.
    const char* predict_end(const char* value, const char* end);
    Piece* successor_at(const char* at, const char* end) const;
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
