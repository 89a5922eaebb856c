#pragma once

#include <cstdint>
#include <string>
#include <string_view>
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
};

/// Whole input records, which one worker decodes.
struct InputChunk {
  struct Message {
    /// Offset of its end in `bytes`. It starts where the one before ends.
    uint32_t end = 0;
    MessagePosition position;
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
};

}  // namespace frun
