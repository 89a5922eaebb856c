#include "core/state/hash_index.hpp"

#include <bit>
#include <utility>

namespace frun {
namespace {

constexpr size_t kMaxSegmentBuckets = kHugePageSize / kCacheLine;
/// Enough for as many rows as there are ids. A segment that fills at this depth doubles instead.
constexpr uint32_t kMaxDirectoryDepth = 14;

/// Calls `visit(hash, row)`, after it has started to load the row's bucket.
template <class Visit>
void for_each_hashed(const HashIndex& index, std::span<const RowId> rows, HashIndex::Hasher hasher,
                     Visit visit) {
  std::array<uint64_t, HashIndex::kHashedRows> hashes;
  while (!rows.empty()) {
    const std::span<const RowId> some = rows.first(std::min(rows.size(), hashes.size()));
    hasher(some, hashes.data());
    for (size_t i = 0; i < some.size(); ++i) index.prefetch(hashes[i]);
    for (size_t i = 0; i < some.size(); ++i) visit(hashes[i], some[i]);
    rows = rows.subspan(some.size());
  }
}

}  // namespace

HashIndex::Segment::Segment(size_t bucket_count, uint32_t shared_bits)
    : mask(bucket_count - 1),
      depth(shared_bits),
      memory(bucket_count * sizeof(Bucket), Pages::Fill::Zero) {
  buckets = reinterpret_cast<Bucket*>(memory.data());
}

HashIndex::HashIndex(size_t expected_rows) {
  const size_t buckets =
      std::min(std::bit_ceil(expected_rows * 2 / kSlots + 1), kMaxSegmentBuckets);
  directory_.push_back(segments_.emplace_back(std::make_unique<Segment>(buckets, 0)).get());
}

bool HashIndex::erase(uint64_t hash, RowId row) {
  Segment& segment = segment_of(hash);
  const Place place = segment.find(hash, [row](RowId other) { return other == row; });
  if (place.bucket == nullptr) return false;
  place.bucket->set(place.slot, kNoTag, kNoRow);
  for (uint64_t at = hash; &segment.bucket(at) != place.bucket; ++at) --segment.bucket(at).passed;
  --segment.size;
  --size_;
  return true;
}

void HashIndex::erase(std::span<const RowId> rows, Hasher hasher) {
  for_each_hashed(*this, rows, hasher, [this](uint64_t hash, RowId row) { erase(hash, row); });
}

void HashIndex::erase_all(const RowIdSet& rows, Hasher hasher) {
  // Only a row that may have passed other buckets needs its hash, to find them.
  std::vector<RowId> displaced;
  for (const auto& segment : segments_) {
    for (uint64_t at = 0; at <= segment->mask; ++at) {
      Bucket& bucket = segment->bucket(at);
      uint32_t slots = 0;
      for (size_t slot = 0; slot < kSlots; ++slot) {
        slots |= uint32_t{rows.contains(bucket.rows[slot])} << slot;
      }
      if (segment->bucket(at - 1).passed != 0) {
        for (; slots != 0; slots &= slots - 1) {
          displaced.push_back(bucket.rows[std::countr_zero(slots)]);
        }
      }
      segment->size -= std::popcount(slots);
      size_ -= std::popcount(slots);
      for (; slots != 0; slots &= slots - 1) bucket.set(std::countr_zero(slots), kNoTag, kNoRow);
    }
  }
  erase(displaced, hasher);
}

void HashIndex::grow(uint64_t hash, Hasher hasher) {
  Segment& segment = segment_of(hash);
  std::vector<RowId> rows(segment.size + 1);
  size_t count = 0;
  for (const Bucket& bucket : segment.all()) {
    for (const RowId row : bucket.rows) {
      rows[count] = row;
      count += row != kNoRow ? 1 : 0;
    }
  }
  if (segment.all().size() < kMaxSegmentBuckets || segment.depth == kMaxDirectoryDepth) {
    segment = Segment(segment.all().size() * 2, segment.depth);
  } else {
    std::ranges::fill(segment.all(), Bucket{});
    segment.size = 0;
    add_sibling(hash);
  }
  for_each_hashed(*this, {rows.data(), count}, hasher,
                  [this](uint64_t each, RowId row) { segment_of(each).place(each, row); });
}

void HashIndex::add_sibling(uint64_t hash) {
  const uint32_t depth = segment_of(hash).depth++;
  if (depth == depth_) {
    std::vector<Segment*> doubled;
    for (Segment* entry : directory_) doubled.insert(doubled.end(), 2, entry);
    directory_ = std::move(doubled);
    ++depth_;
  }
  // It takes the upper half of the segment's run of directory entries.
  Segment* sibling =
      segments_.emplace_back(std::make_unique<Segment>(kMaxSegmentBuckets, depth + 1)).get();
  const size_t half = size_t{1} << (depth_ - depth - 1);
  const size_t first = (hash >> 32 << depth >> 32) * 2 * half;
  std::fill_n(directory_.data() + first + half, half, sibling);
}

}  // namespace frun
