#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace frun {

enum class Compression : uint8_t { None, Gzip, Zstd, Bzip2, Xz };

/// What a stream's first bytes show; nothing if it takes more of them to tell.
std::optional<Compression> compression_of(std::string_view head, bool at_end);

/// "x.csv" for "x.csv.gz".
std::string_view without_compression_suffix(std::string_view name);

/// Unpacks a stream of one or more members, a piece at a time, and verifies their checksums.
///
/// Faults are RunErrors that name the stream. One is thrown only after all the bytes before it
/// have been returned.
class Decompressor {
 public:
  /// The most history that a member may need in memory.
  static constexpr size_t kMaxWindowBytes = size_t{128} << 20;
  /// Unless a limit is given, a stream may grow to this size, or by this factor.
  static constexpr uint64_t kFreeBytes = uint64_t{128} << 20;
  static constexpr uint64_t kMaxRatio = 1000;

  /// One library's decoder of a single member.
  class Codec;

  Decompressor(Compression compression, std::string name, std::optional<uint64_t> max_bytes);
  ~Decompressor();

  /// Takes bytes from the front of `packed`, and returns how many it put into `room`, which is not
  /// empty. Zero means that it has taken them all, and needs more.
  size_t unpack(std::string_view& packed, std::span<char> room);

  /// No more bytes follow, and `unpack` has returned zero. Throws if a member is unfinished.
  void finish() const;

 private:
  [[noreturn]] void fail(std::string_view cause) const;

  Compression compression_;
  std::string name_;
  std::optional<uint64_t> max_bytes_;
  std::unique_ptr<Codec> codec_;
  bool in_member_ = false;
  uint64_t packed_bytes_ = 0;
  uint64_t unpacked_bytes_ = 0;
  std::string fault_;
};

}  // namespace frun
