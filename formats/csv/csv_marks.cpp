#include "formats/csv/csv_marks.hpp"

#include <algorithm>
#include <vector>

#include "core/data/byte_scan.hpp"
#include "core/data/prefetch.hpp"

namespace frun {
namespace {

constexpr size_t kMarkPrefetchDistance = 2048;

/// Writes some garbage past the end that it gives, to save a branch for each mark.
uint32_t* list_marks(uint64_t found, size_t block, uint32_t* out) {
  constexpr size_t kTogether = 7;
  uint32_t* const end = out + std::popcount(found);
  do {
#pragma GCC unroll 7
    for (size_t i = 0; i < kTogether; ++i, found &= found - 1) {
      *out++ = block + std::countr_zero(found);
    }
  } while (found != 0);
  return end;
}

}  // namespace

CsvMarks::CsvMarks(const CsvDialect& dialect, std::string_view text) {
  const ByteIs quotes{dialect.quoting ? dialect.quote : '\n'};
  const LineBreaksAnd separators{dialect.delimiter};
  const auto is_mark = [=](ByteVector bytes) { return separators(bytes) | quotes(bytes); };
  ByteVector all_bytes{};
  const auto match = [&](ByteVector bytes) {
    all_bytes |= bytes;
    return is_mark(bytes);
  };

  thread_local std::vector<uint32_t> marks;
  constexpr size_t kPieceBytes = 4096;
  size_t count = 0;
  size_t at = 0;
  do {
    if (marks.size() < count + 2 * kPieceBytes) marks.resize(2 * (count + kPieceBytes));
    uint32_t* out = marks.data() + count;
    for (const size_t end = std::min(at + kPieceBytes, text.size()); at + kScanBlockSize <= end;
         at += kScanBlockSize) {
      prefetch_line(text.data() + at + kMarkPrefetchDistance);
      out = list_marks(match_block(text.data() + at, match), at, out);
    }
    count = out - marks.data();
  } while (at + kScanBlockSize <= text.size());

  const uint64_t end = uint64_t{1} << (text.size() - at);
  list_marks((match_block(text.data() + at, is_mark) & (end - 1)) | end, at, marks.data() + count);
  const uint64_t beyond_ascii = match_block(text.data() + at, [](auto bytes) { return bytes < 0; });
  is_ascii_ = true_lanes(all_bytes < 0) == 0 && (beyond_ascii & (end - 1)) == 0;
  first_ = marks.data();
}

}  // namespace frun
