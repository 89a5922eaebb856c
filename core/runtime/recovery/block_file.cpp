#include "core/runtime/recovery/block_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <cstring>

namespace frun {
namespace {

constexpr std::string_view kBlockMagic = "frunblk\n";
/// A block of a snapshot is checked and copied while it is in a core's cache.
constexpr size_t kStreamBlockBytes = size_t{1} << 20;

struct BlockHeader {
  char magic[kBlockMagic.size()];
  uint64_t size;
  uint64_t note;
  uint64_t payload_hash;
  uint64_t own_hash;

  static BlockHeader of(uint64_t note, std::string_view payload) {
    BlockHeader header{{}, payload.size(), note, Fingerprint::of(payload).hash};
    kBlockMagic.copy(header.magic, sizeof header.magic);
    header.own_hash = header.hash();
    return header;
  }

  static std::optional<BlockHeader> parse(std::string_view bytes) {
    BlockHeader header{};
    if (bytes.size() < sizeof header) return std::nullopt;
    std::memcpy(&header, bytes.data(), sizeof header);
    return header.own_hash == header.hash() ? std::optional(header) : std::nullopt;
  }

  std::string_view bytes() const { return {reinterpret_cast<const char*>(this), sizeof *this}; }
  uint64_t hash() const {
    return Fingerprint::of(bytes().substr(0, offsetof(BlockHeader, own_hash))).hash;
  }
};

}  // namespace

void append_block(std::string& out, uint64_t note, const std::function<void(std::string&)>& fill) {
  const size_t start = out.size();
  out.resize(start + sizeof(BlockHeader));
  fill(out);
  const auto header =
      BlockHeader::of(note, std::string_view(out).substr(start + sizeof(BlockHeader)));
  header.bytes().copy(out.data() + start, sizeof header);
}

std::unique_ptr<File> create_block_file(FileSystem& files, const std::filesystem::path& path,
                                        std::string_view label) {
  std::unique_ptr<File> file = files.open(path, FileSystem::Mode::AppendPrivate);
  if (file->size() != 0) file->truncate(0);
  std::string block;
  append_block(block, kStateFormatVersion, [&](std::string& out) { out += label; });
  file->append(block);
  return file;
}

BlockReader::BlockReader(FileSystem& files, const std::filesystem::path& path)
    : file_(files.open(path, FileSystem::Mode::Read)), name_(path.filename()) {
  if (!file_) throw StateDamaged(name_ + " is missing");
  size_ = file_->size();
}

bool BlockReader::read_label(std::string_view label) {
  const std::optional<Block> first = next();
  if (!first) return false;
  if (first->note > kStateFormatVersion) {
    throw RunError(
        fmt::format("the state has format version {}, and this release reads up to version {}",
                    first->note, kStateFormatVersion));
  }
  if (first->payload != label) throw StateDamaged(name_ + " belongs to other state");
  return true;
}

std::optional<BlockReader::Block> BlockReader::next() {
  const auto header = BlockHeader::parse(file_->read(offset_, sizeof(BlockHeader)));
  const uint64_t start = offset_ + sizeof(BlockHeader);
  if (!header || start > size_ || header->size > size_ - start) return std::nullopt;
  if (buffer_.use_count() != 1) buffer_ = std::make_shared<std::string>();
  buffer_->resize(std::max<size_t>(buffer_->size(), header->size + kChunkPadding));
  const std::string_view payload(buffer_->data(),
                                 file_->read_at(start, {buffer_->data(), header->size}));
  if (Fingerprint::of(payload) != Fingerprint{header->size, header->payload_hash}) {
    return std::nullopt;
  }
  offset_ = start + header->size;
  return Block{header->note, payload, buffer_};
}

BlockReader::Block BlockReader::expect() {
  std::optional<Block> block = next();
  if (!block) fail();
  return std::move(*block);
}

uint64_t BlockReader::largest_later_note() const {
  uint64_t largest = 0;
  for (uint64_t start = offset_; start < size_; start += kStreamBlockBytes) {
    const std::string bytes = file_->read(start, kStreamBlockBytes + sizeof(BlockHeader));
    for (size_t at = bytes.find(kBlockMagic); at != std::string::npos;
         at = bytes.find(kBlockMagic, at + 1)) {
      const auto header = BlockHeader::parse(std::string_view(bytes).substr(at));
      if (header && start + at != 0) largest = std::max(largest, header->note);
    }
  }
  return largest;
}

void BlockReader::fail() const {
  throw StateDamaged(fmt::format("{} is damaged or cut short at byte {}", name_, offset_));
}

void BlockSink::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::string_view payload = bytes.substr(0, kStreamBlockBytes);
    file_->append(BlockHeader::of(written_, payload).bytes());
    file_->append(payload);
    written_ += payload.size();
    bytes.remove_prefix(payload.size());
  }
}

uint64_t BlockSink::finish() {
  file_->sync();
  return written_;
}

BlockSource::BlockSource(FileSystem& files, const std::filesystem::path& path,
                         std::string_view label)
    : reader_(files, path) {
  if (!reader_.read_label(label)) reader_.fail();
}

void BlockSource::read(std::span<char> bytes) {
  while (!bytes.empty()) {
    if (block_.payload.empty()) load_block();
    const size_t size = block_.payload.copy(bytes.data(), bytes.size());
    block_.payload.remove_prefix(size);
    bytes = bytes.subspan(size);
  }
}

void BlockSource::verify(uint64_t size) {
  while (loaded_ < size) load_block();
  if (loaded_ != size || !reader_.at_end()) reader_.fail();
}

void BlockSource::load_block() {
  block_ = {};
  block_ = reader_.expect();
  if (block_.note != loaded_) reader_.fail();
  loaded_ += block_.payload.size();
}

}  // namespace frun
