#include "core/connector/change_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/connector/varint.hpp"

namespace frun {

std::string check_only_inserts(const EncodeTarget& target, std::string_view form) {
  if (target.append_only || target.final_contents) return {};
  return fmt::format(
      "{} cannot write a delete, and this view is not append-only; write its changes as JSON, "
      "run with --final, or declare its tables 'append_only' if it only filters, maps and joins "
      "them",
      form);
}

ChangeWriter::ChangeWriter(const ChangeGrouping& grouping, size_t rows,
                           std::span<const uint64_t> key_hashes, OutputChunk& out)
    : grouping_(grouping),
      key_hashes_(key_hashes),
      out_(out),
      grouped_(grouping.messages || !grouping.open.empty()),
      rows_(rows),
      start_(out.bytes.size()),
      end_(out.bytes.data() + start_),
      limit_(end_) {}

char* ChangeWriter::grow(char* at, size_t size) {
  // A string zeroes what it grows by, so small steps leave those bytes in cache for the encoder.
  constexpr size_t kMinStep = 512;
  constexpr size_t kMaxStep = size_t{16} << 10;
  const size_t end = written();
  const size_t offset = at - out_.bytes.data();
  const size_t wanted = offset + size + std::clamp(offset - start_, kMinStep, kMaxStep);
  if (wanted > out_.bytes.capacity()) {
    // The rows so far tell what the rest will need, which saves moving the bytes again.
    constexpr size_t kMaxGuess = size_t{4} << 20;
    const size_t guess = row_ == 0 ? 0 : (end - start_) / row_ * (rows_ - row_);
    out_.bytes.reserve(wanted + std::min(guess + guess / 4, kMaxGuess));
  }
  out_.bytes.resize(wanted);
  end_ = out_.bytes.data() + end;
  limit_ = out_.bytes.data() + out_.bytes.size();
  return out_.bytes.data() + offset;
}

char* ChangeWriter::fill_in_long_varint(size_t offset, char* at, uint64_t value) {
  std::array<char, kMaxVarintSize> varint{};
  const size_t size = write_varint(varint.data(), value) - varint.data();
  at = reserve(at, size);
  char* const start = out_.bytes.data() + offset;
  std::copy_backward(start + 1, at, at + size - 1);
  std::copy_n(varint.data(), size, start);
  return at + size - 1;
}

void ChangeWriter::append(std::string_view text) {
  if (!text.empty()) end_ = std::copy(text.begin(), text.end(), reserve(end_, text.size()));
}

void ChangeWriter::join_group(size_t row) {
  const bool keyed = !key_hashes_.empty();
  if (group_records_ != 0) {
    const bool full = group_records_ == grouping_.max_records ||
                      (grouping_.messages && written() - group_start_ >= kFullGroupBytes);
    if (full || (keyed && key_hashes_[row] != out_.key_hashes.back())) close_group();
  }
  if (group_records_++ != 0) return append(grouping_.separator);
  group_start_ = written();
  if (keyed) out_.key_hashes.push_back(key_hashes_[row]);
  append(grouping_.open);
}

void ChangeWriter::close_group() {
  append(grouping_.close);
  if (grouping_.messages) out_.message_ends.push_back(written());
  group_records_ = 0;
}

void ChangeWriter::repeat(char* at, size_t row, uint64_t copies) {
  const size_t first = written();
  const size_t size = at - end_;
  if (copies > (kMaxRepeatedBytes - repeated_bytes_) / (size + 1)) {
    throw RunError(fmt::format(
        "a row occurs {} times, and repeating such rows would take over {} MiB; use DISTINCT or "
        "GROUP BY, or write CSV with weights",
        copies, kMaxRepeatedBytes >> 20));
  }
  repeated_bytes_ += copies * (size + 1);
  end_ = at;
  for (uint64_t copy = 1; copy < copies; ++copy) {
    at = reserve(begin_record(row), size);
    end_ = std::copy_n(out_.bytes.data() + first, size, at);
  }
}

void ChangeWriter::finish() {
  if (group_records_ != 0) close_group();
  out_.bytes.resize(written());
}

}  // namespace frun
