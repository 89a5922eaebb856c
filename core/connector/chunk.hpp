#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "core/data/column.hpp"

namespace frun {

/// At least this many readable bytes, of any value, follow an InputChunk's.
inline constexpr size_t kChunkPadding = 64;

/// A longer record stops the run, since nothing tells where the next one starts.
inline constexpr size_t kMaxRecordBytes = size_t{256} << 20;

/// Where a message stands in a partitioned log.
struct MessagePosition {
  int32_t partition = 0;
  int64_t offset = 0;

  static auto fields(auto& self) { return std::tie(self.partition, self.offset); }
};

/// Whole input records, which one worker decodes.
struct InputChunk {
  struct Message {
    /// Offset of its end in `bytes`. It starts where the one before ends.
    uint32_t end = 0;
    MessagePosition position;

    static auto fields(auto& self) { return std::tie(self.end, self.position); }
  };

  /// Immutable.
  std::string_view bytes;
  Keepalive owner;
  /// Empty for a piece of a byte stream. No record spans two messages. Any bytes after the last
  /// one are their envelopes (see envelope.hpp).
  std::vector<Message> messages;

  std::string_view message_bytes(size_t index) const {
    const size_t start = index == 0 ? 0 : messages[index - 1].end;
    return bytes.substr(start, messages[index].end - start);
  }
};

/// Encoded changes, which a sink writes.
struct OutputChunk {
  /// Among `key_hashes`: the message is placed by its key.
  static constexpr uint64_t kByKey = ~uint64_t{0};
  /// The bits of `nulls`.
  enum Null : uint8_t { NullValue = 1, NullKey = 2 };

  std::string bytes;
  /// Only for sinks that take messages: the end of each message in `bytes`.
  std::vector<size_t> message_ends;
  /// Only for sinks that take messages, and views that can delete: for each message, a number
  /// that is the same for all changes to one key.
  std::vector<uint64_t> key_hashes;
  /// In place of those, from a format that writes keys: the end of each message's key in `keys`.
  std::string keys;
  std::vector<size_t> key_ends;
  /// Empty, or for each message the value of its header "op", which is static text.
  std::vector<std::string_view> operations;
  /// Empty, or for each message which of its parts are null. Those are empty too. A message with a
  /// null value is a tombstone.
  std::vector<uint8_t> nulls;
  /// Empty, or for each message its time in milliseconds since 1970, where 0 is the present.
  std::vector<int64_t> timestamps;
  /// Empty, or for each message the end of its headers in `headers`: a list item (see nested.hpp)
  /// of names, each followed by its value.
  std::string headers;
  std::vector<size_t> header_ends;

  // The parts of one message. Those that the chunk does not have are empty.

  std::string_view message(size_t index) const { return piece(bytes, message_ends, index); }
  std::string_view key(size_t index) const { return piece(keys, key_ends, index); }
  std::string_view header_list(size_t index) const { return piece(headers, header_ends, index); }

 private:
  static std::string_view piece(std::string_view all, const std::vector<size_t>& ends,
                                size_t index) {
    if (ends.empty()) return {};
    const size_t start = index == 0 ? 0 : ends[index - 1];
    return all.substr(start, ends[index] - start);
  }
};

}  // namespace frun
