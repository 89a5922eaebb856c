#pragma once

#include <optional>

#include "core/data/batch.hpp"
#include "core/data/byte_stream.hpp"
#include "core/data/packed_bytes.hpp"

// The stored form of a circuit's state, in the terms of packed_batch.hpp:
//
//     state:   u32 version | block ... | u64 zero
//     block:   u64 size | string owner | u32 part | batch

namespace frun {

class StateBlockWriter {
 public:
  explicit StateBlockWriter(ByteSink& sink);

  void write(std::string_view owner, size_t part, const Batch& rows);
  void finish();

 private:
  ByteSink& sink_;
  Packer block_;
  Packer waiting_;
};

/// A block that has been read, but whose rows have not been decoded.
struct StateBlock {
  std::string owner;
  size_t part = 0;
  std::shared_ptr<const char[]> memory;
  std::string_view encoded_rows;

  /// Its columns are all flat.
  Batch rows() const;
};

class StateBlockReader {
 public:
  /// Throws RunError for a version that it does not know.
  explicit StateBlockReader(ByteSource& source);

  /// The next blocks, of about `bytes` at most, and all of one owner and part. None at the end.
  std::vector<StateBlock> read_run(size_t bytes);

 private:
  std::optional<StateBlock> read_block();

  ByteSource& source_;
  std::optional<StateBlock> next_;
};

}  // namespace frun
