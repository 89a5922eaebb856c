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
  /// Empty for a piece of a byte stream. No record spans two messages.
  std::vector<Message> messages;
};

/// Encoded changes, which a sink writes.
struct OutputChunk {
  std::string bytes;
  /// Only for sinks that take messages: the end of each message in `bytes`.
  std::vector<size_t> message_ends;
  /// Only for sinks that take messages, and views that can delete: for each message, a number
  /// that is the same for all changes to one key.
  std::vector<uint64_t> key_hashes;
  /// In place of those, from a format that writes keys: the end of each message's key in `keys`.
  /// An empty message is then a tombstone.
  std::string keys;
  std::vector<size_t> key_ends;
  /// Empty, or for each message the value of its header "op", which is static text.
  std::vector<std::string_view> operations;
};

}  // namespace frun
