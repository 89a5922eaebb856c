#pragma once

#include <functional>

#include "core/connector/chunk.hpp"
#include "core/connector/file_system.hpp"
#include "core/data/byte_stream.hpp"
#include "core/data/error.hpp"

// Every file of the state is a series of blocks:
//
//     magic (8) | payload size (8) | note (8) | XXH3 of the payload (8) | XXH3 of these (8) |
//     payload
//
// The first block's note is the format version, and its payload a label that says what the file is.

namespace frun {

inline constexpr uint64_t kStateFormatVersion = 1;

/// A file of the state is missing, or is not as it was written.
class StateDamaged : public RunError {
 public:
  using RunError::RunError;
};

/// Appends a block to `out`. `fill` appends its payload.
void append_block(std::string& out, uint64_t note, const std::function<void(std::string&)>& fill);

/// Makes an empty file, private to the user, and writes its first block.
std::unique_ptr<File> create_block_file(FileSystem& files, const std::filesystem::path& path,
                                        std::string_view label);

class BlockReader {
 public:
  struct Block {
    uint64_t note = 0;
    /// Followed by kChunkPadding readable bytes.
    std::string_view payload;
    Keepalive owner;
  };

  /// Throws StateDamaged if the file is missing.
  BlockReader(FileSystem& files, const std::filesystem::path& path);

  /// Reads the first block, and says whether that is whole. Throws StateDamaged for another label,
  /// and RunError for another version.
  bool read_label(std::string_view label);
  /// Nothing at the end of the file, and at a block that is not whole.
  std::optional<Block> next();
  /// The same, but throws StateDamaged.
  Block expect();
  bool at_end() const { return offset_ == size_; }
  /// After `next` gave nothing: the largest note in the rest of the file, or 0.
  uint64_t largest_later_note() const;

  [[noreturn]] void fail() const;

 private:
  std::unique_ptr<File> file_;
  std::string name_;
  uint64_t size_ = 0;
  uint64_t offset_ = 0;
  /// Used again unless a block still holds it.
  std::shared_ptr<std::string> buffer_;
};

/// Writes a long run of bytes as blocks, each noted with its offset in the run.
class BlockSink final : public ByteSink {
 public:
  explicit BlockSink(std::unique_ptr<File> file) : file_(std::move(file)) {}

  void write(std::string_view bytes) override;
  /// Makes the file durable, and returns how many bytes were written.
  uint64_t finish();

 private:
  std::unique_ptr<File> file_;
  uint64_t written_ = 0;
};

/// Reads what a BlockSink wrote. Throws StateDamaged.
class BlockSource final : public ByteSource {
 public:
  BlockSource(FileSystem& files, const std::filesystem::path& path, std::string_view label);

  void read(std::span<char> bytes) override;
  /// Checks that it holds `size` bytes, without handing them out.
  void verify(uint64_t size);

 private:
  void load_block();

  BlockReader reader_;
  BlockReader::Block block_;
  uint64_t loaded_ = 0;
};

}  // namespace frun
