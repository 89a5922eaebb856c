#include "core/connector/decompressor.hpp"

#include <absl/strings/match.h>
#include <bzlib.h>
#include <fmt/core.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <array>
#include <bit>
#include <new>

#include "core/data/error.hpp"

// The codecs are called directly, because libarchive 3.6 skips gzip's checksum, passes over a
// damaged member after the first, and drops the bytes just before a cut.

namespace frun {

class Decompressor::Codec {
 public:
  enum class State : uint8_t { Going, Ended, Corrupt, WindowTooLarge };

  Codec() = default;
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  virtual ~Codec() = default;

  virtual void begin_member() = 0;
  /// Removes what it takes from the front of `in`, and what it fills from the front of `out`.
  virtual State run(std::string_view& in, std::span<char>& out) = 0;
};

namespace {

using CodecState = Decompressor::Codec::State;

/// Runs `step` on a stream in zlib's style, which libbz2 and liblzma share.
template <class Stream, class Step>
auto run_codec_stream(Stream& stream, std::string_view& in, std::span<char>& out, Step step) {
  constexpr size_t kMostAtOnce = size_t{1} << 30;
  const size_t given = std::min(in.size(), kMostAtOnce);
  const size_t room = std::min(out.size(), kMostAtOnce);
  stream.next_in = reinterpret_cast<decltype(stream.next_in)>(const_cast<char*>(in.data()));
  stream.avail_in = given;
  stream.next_out = reinterpret_cast<decltype(stream.next_out)>(out.data());
  stream.avail_out = room;
  const auto code = step();
  in.remove_prefix(given - stream.avail_in);
  out = out.subspan(room - stream.avail_out);
  return code;
}

class GzipCodec final : public Decompressor::Codec {
 public:
  GzipCodec() {
    constexpr int kGzipWrapper = 16;
    if (inflateInit2(&stream_, kGzipWrapper + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  ~GzipCodec() override { inflateEnd(&stream_); }

  void begin_member() override { inflateReset(&stream_); }
  State run(std::string_view& in, std::span<char>& out) override {
    switch (run_codec_stream(stream_, in, out, [&] { return inflate(&stream_, Z_NO_FLUSH); })) {
      case Z_OK:
      case Z_BUF_ERROR: return State::Going;
      case Z_STREAM_END: return State::Ended;
      case Z_MEM_ERROR: throw std::bad_alloc();
      default: return State::Corrupt;
    }
  }

 private:
  z_stream stream_{};
};

class ZstdCodec final : public Decompressor::Codec {
 public:
  ZstdCodec() : context_(ZSTD_createDCtx()) {
    if (context_ == nullptr) throw std::bad_alloc();
    ZSTD_DCtx_setParameter(context_, ZSTD_d_windowLogMax,
                           std::countr_zero(Decompressor::kMaxWindowBytes));
  }
  ~ZstdCodec() override { ZSTD_freeDCtx(context_); }

  void begin_member() override { wanted_ = 1; }
  State run(std::string_view& in, std::span<char>& out) override {
    // A call that fails does not tell what it wrote. So it either gives up what it holds, or takes
    // no more than one block.
    ZSTD_inBuffer from{in.data(), filled_ ? 0 : std::min(in.size(), wanted_), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    if (from.size == 0 && !filled_) return State::Going;
    // What it wants includes the next block's header.
    constexpr size_t kBlockHeaderBytes = 3;
    if (from.size == wanted_ && from.size > kBlockHeaderBytes) from.size -= kBlockHeaderBytes;
    const size_t result = ZSTD_decompressStream(context_, &to, &from);
    switch (ZSTD_getErrorCode(result)) {
      case ZSTD_error_no_error: break;
      case ZSTD_error_frameParameter_windowTooLarge: return State::WindowTooLarge;
      case ZSTD_error_memory_allocation: throw std::bad_alloc();
      default: return State::Corrupt;
    }
    in.remove_prefix(from.pos);
    out = out.subspan(to.pos);
    wanted_ = result;
    filled_ = out.empty() && result != 0;
    return result == 0 ? State::Ended : State::Going;
  }

 private:
  ZSTD_DCtx* context_;
  size_t wanted_ = 1;
  bool filled_ = false;
};

class Bzip2Codec final : public Decompressor::Codec {
 public:
  ~Bzip2Codec() override { BZ2_bzDecompressEnd(&stream_); }

  void begin_member() override {
    BZ2_bzDecompressEnd(&stream_);
    if (BZ2_bzDecompressInit(&stream_, 0, 0) != BZ_OK) throw std::bad_alloc();
  }
  State run(std::string_view& in, std::span<char>& out) override {
    switch (run_codec_stream(stream_, in, out, [&] { return BZ2_bzDecompress(&stream_); })) {
      case BZ_OK: return State::Going;
      case BZ_STREAM_END: return State::Ended;
      case BZ_MEM_ERROR: throw std::bad_alloc();
      default: return State::Corrupt;
    }
  }

 private:
  bz_stream stream_{};
};

class XzCodec final : public Decompressor::Codec {
 public:
  ~XzCodec() override { lzma_end(&stream_); }

  void begin_member() override {
    constexpr size_t kOverheadBytes = size_t{1} << 20;
    if (lzma_stream_decoder(&stream_, Decompressor::kMaxWindowBytes + kOverheadBytes, 0) != LZMA_OK)
      throw std::bad_alloc();
  }
  State run(std::string_view& in, std::span<char>& out) override {
    switch (run_codec_stream(stream_, in, out, [&] { return lzma_code(&stream_, LZMA_RUN); })) {
      case LZMA_OK:
      case LZMA_BUF_ERROR: return State::Going;
      case LZMA_STREAM_END: return State::Ended;
      case LZMA_MEMLIMIT_ERROR: return State::WindowTooLarge;
      case LZMA_MEM_ERROR: throw std::bad_alloc();
      default: return State::Corrupt;
    }
  }

 private:
  lzma_stream stream_{};
};

std::unique_ptr<Decompressor::Codec> make_codec(Compression compression) {
  switch (compression) {
    case Compression::Gzip: return std::make_unique<GzipCodec>();
    case Compression::Zstd: return std::make_unique<ZstdCodec>();
    case Compression::Bzip2: return std::make_unique<Bzip2Codec>();
    case Compression::Xz: return std::make_unique<XzCodec>();
    case Compression::None: break;
  }
  FRUN_UNREACHABLE();
}

constexpr std::array kCompressionNames{"plain", "gzip", "zstd", "bzip2", "xz"};

struct CompressionSignature {
  /// `?` stands for any byte.
  std::string_view bytes;
  Compression compression;
};

constexpr std::array kCompressionSignatures{
    CompressionSignature{"\x1F\x8B\x08", Compression::Gzip},
    CompressionSignature{"\x28\xB5\x2F\xFD", Compression::Zstd},
    CompressionSignature{"P*M\x18", Compression::Zstd},  // The frame that pzstd starts with.
    CompressionSignature{"BZh?1AY&SY", Compression::Bzip2},
    CompressionSignature{"BZh?\x17rE8P\x90", Compression::Bzip2},  // An empty member.
    CompressionSignature{{"\xFD\x37zXZ\0", 6}, Compression::Xz},
};

}  // namespace

std::optional<Compression> compression_of(std::string_view head, bool at_end) {
  const auto matches = [](char wanted, char found) { return wanted == '?' || wanted == found; };
  for (const auto& [bytes, compression] : kCompressionSignatures) {
    const auto [unmatched, unused] = std::ranges::mismatch(bytes, head, matches);
    if (unmatched == bytes.end()) return compression;
    if (unused == head.end() && !at_end) return std::nullopt;
  }
  return Compression::None;
}

std::string_view without_compression_suffix(std::string_view name) {
  for (const char* suffix : {".gz", ".gzip", ".zst", ".zstd", ".bz2", ".xz"}) {
    if (absl::EndsWithIgnoreCase({name.data(), name.size()}, suffix)) {
      return name.substr(0, name.rfind('.'));
    }
  }
  return name;
}

Decompressor::Decompressor(Compression compression, std::string name,
                           std::optional<uint64_t> max_bytes)
    : compression_(compression),
      name_(std::move(name)),
      max_bytes_(max_bytes),
      codec_(make_codec(compression)) {}

Decompressor::~Decompressor() = default;

size_t Decompressor::unpack(std::string_view& packed, std::span<char> room) {
  std::span<char> free = room;
  while (free.size() == room.size()) {
    if (!fault_.empty()) fail(fault_);
    if (!in_member_) {
      // Tapes and xz pad members with zeros.
      packed.remove_prefix(std::min(packed.find_first_not_of('\0'), packed.size()));
      if (packed.empty()) break;
      codec_->begin_member();
    }
    const size_t given = packed.size();
    const CodecState state = codec_->run(packed, free);
    packed_bytes_ += given - packed.size();
    in_member_ = state != CodecState::Ended;
    if (state == CodecState::Corrupt) {
      fault_ = fmt::format("is corrupt before byte {}", packed_bytes_ + 1);
    } else if (state == CodecState::WindowTooLarge) {
      fault_ = fmt::format(
          "needs a window of over {} MiB, which is the limit; compress it again "
          "with a smaller one",
          kMaxWindowBytes >> 20);
    } else if (given == 0) {
      break;
    }
  }
  size_t size = room.size() - free.size();
  if (max_bytes_ && size > *max_bytes_ - unpacked_bytes_) {
    size = *max_bytes_ - unpacked_bytes_;
    fault_ = fmt::format("unpacks to over {} bytes, which is its \"max_decompressed_bytes\"",
                         *max_bytes_);
    if (size == 0) fail(fault_);
  }
  unpacked_bytes_ += size;
  if (!max_bytes_ && unpacked_bytes_ > std::max(kFreeBytes, kMaxRatio * packed_bytes_)) {
    fault_ = fmt::format(
        "unpacks to over {} MiB and over {} times its size, which is the limit; "
        "set \"max_decompressed_bytes\" to allow more",
        kFreeBytes >> 20, kMaxRatio);
  }
  return size;
}

void Decompressor::finish() const {
  if (in_member_) fail(fmt::format("is cut off after {} bytes", packed_bytes_));
}

void Decompressor::fail(std::string_view cause) const {
  throw RunError(fmt::format("cannot read {}: its {} data {}", name_,
                             kCompressionNames[static_cast<size_t>(compression_)], cause));
}

}  // namespace frun
