#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

namespace frun {

/// Stands for some bytes, to tell later whether they are still the same.
struct Fingerprint {
  uint64_t size = 0;
  uint64_t hash = 0;

  static Fingerprint of(std::string_view bytes);
  bool operator==(const Fingerprint&) const = default;
  static auto fields(auto& self) { return std::tie(self.size, self.hash); }
};

/// A boundary between two records of a byte stream.
struct StreamPosition {
  /// The most bytes that `head` and `tail` stand for.
  static constexpr size_t kFingerprintBytes = 1024;

  /// As given to Feed::begin_stream.
  std::string name;
  /// How many of the stream's bytes lie before it.
  uint64_t offset = 0;
  /// The first of those, and the last.
  Fingerprint head;
  Fingerprint tail;
  /// For the Feed alone: what the Framer knows there, and the lines before it, if it counted them.
  std::string framer;
  std::optional<uint64_t> lines;

  static auto fields(auto& self) {
    return std::tie(self.name, self.offset, self.head, self.tail, self.framer, self.lines);
  }
};

/// How far steps have taken an input. The runtime works it out from what the source gave its Feed.
struct InputPosition {
  /// The source's own note: see Feed::set_cursor. Holds no credentials.
  std::string cursor;
  /// The same for Feed::set_note.
  std::map<std::string, std::string> notes;
  /// In the last stream that was begun, unless that was left.
  std::optional<StreamPosition> stream;
  /// For each partition, the offset of its next message. For a generator, partition 0 has the
  /// number of its next record.
  std::map<int32_t, int64_t> offsets;

  /// Empty if there is none.
  std::string note(const std::string& key) const {
    const auto found = notes.find(key);
    return found == notes.end() ? std::string() : found->second;
  }

  static auto fields(auto& self) {
    return std::tie(self.cursor, self.notes, self.stream, self.offsets);
  }
};

}  // namespace frun
