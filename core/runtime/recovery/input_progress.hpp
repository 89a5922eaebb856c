#pragma once

#include <deque>

#include "core/connector/chunk.hpp"
#include "core/connector/position.hpp"

namespace frun {

/// What taking one chunk changes in its input's progress.
struct ChunkPlace {
  std::optional<std::string> cursor;
  std::map<std::string, std::string> notes;
  /// The Framer's state after the chunk, if that differs from the last.
  std::optional<std::string> framer;
  /// The last stream was left. That comes before `stream`.
  bool leaves_stream = false;
  /// Where the chunk ends; without the Framer's state.
  std::optional<StreamPosition> stream;
  /// Next offsets that its messages do not show.
  std::vector<MessagePosition> skips;

  bool empty() const {
    return !cursor && notes.empty() && !framer && !leaves_stream && !stream && skips.empty();
  }
  static auto fields(auto& self) {
    return std::tie(self.cursor, self.notes, self.framer, self.leaves_stream, self.stream,
                    self.skips);
  }
};

/// A chunk that a step took, as the journal keeps it.
struct JournalChunk {
  enum class Kind : uint8_t {
    PlaceOnly,  ///< It has no records.
    Kept,       ///< The journal holds its bytes.
    CutOff,     ///< The same, for a record that a stop cut off.
    Reread,     ///< The source gives its bytes again, and the journal holds their `content`.
  };

  uint32_t input = 0;
  Kind kind = Kind::PlaceOnly;
  bool starts_midway = false;
  ChunkPlace place;
  uint64_t records = 0;
  /// The lines of its stream before it, and up to its end.
  uint64_t lines_before = 0;
  uint64_t lines_after = 0;
  Fingerprint content;
  InputChunk chunk;

  static auto fields(auto& self) {
    return std::tie(self.input, self.kind, self.starts_midway, self.place, self.records,
                    self.lines_before, self.lines_after, self.content, self.chunk.messages,
                    self.chunk.bytes);
  }
};

/// How far steps have taken one input: the sum of its chunks' places.
struct InputProgress {
  InputPosition position;
  std::string framer;
  /// By name, the lines that were taken of streams whose Feed does not count them.
  std::map<std::string, uint64_t> lines;
  bool has_records = false;

  void advance(const JournalChunk& taken);
  /// What Source::resume is given.
  InputPosition source_position() const;

  static auto fields(auto& self) {
    return std::tie(self.position, self.framer, self.lines, self.has_records);
  }
};

/// Where an input goes on in a run that keeps state.
struct InputResumption {
  InputProgress progress;
  /// The journal's chunks after that, without bytes, which the source must give again.
  std::deque<JournalChunk> rereads;
};

}  // namespace frun
