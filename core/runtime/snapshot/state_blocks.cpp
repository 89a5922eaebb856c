#include "core/runtime/snapshot/state_blocks.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace frun {
namespace {

constexpr uint32_t kStateVersion = 1;
constexpr size_t kStateWriteBytes = size_t{1} << 20;

/// A type's place here is its number in a block.
constexpr std::array kStoredPhysicals{Physical::Bool, Physical::Int64, Physical::Int128,
                                      Physical::Double, Physical::String};

size_t validity_words(size_t rows) { return (rows + 63) / 64; }

void pack_column(const Column& column, size_t rows, Packer& out) {
  const auto* type = std::ranges::find(kStoredPhysicals, column.physical());
  out.put(static_cast<uint8_t>(type - kStoredPhysicals.begin()), column.may_have_nulls());
  for (size_t word = 0; column.may_have_nulls() && word < validity_words(rows); ++word) {
    out.put(column.valid().word(word));
  }
  with_physical(column.physical(), [&]<class T>() {
    if (!std::is_same_v<T, StringRef> && !column.is_constant()) {
      return out.put_bytes(column.values<T>(), rows * sizeof(T));
    }
    const ColumnView<T> values = column.view<T>();
    for (size_t row = 0; row < rows; ++row) out.put(values[row]);
  });
}

Column unpack_column(Unpacker& in, size_t rows, const Keepalive& memory) {
  ColumnBuilder column(kStoredPhysicals.at(in.take<uint8_t>()), rows);
  if (in.take<bool>()) {
    RowMask valid;
    for (size_t word = 0; word < validity_words(rows); ++word)
      valid.word(word) = in.take<uint64_t>();
    column.set_valid(valid);
  }
  with_physical(column.physical(), [&]<class T>() {
    if constexpr (std::is_same_v<T, StringRef>) {
      column.borrow(memory);
      for (size_t row = 0; row < rows; ++row) column.set(row, in.take<StringRef>());
    } else {
      in.copy_to(column.values<T>(), rows * sizeof(T));
    }
  });
  return column.finish(rows);
}

template <class Number>
Number read_stored_number(ByteSource& source) {
  Number number = 0;
  source.read({reinterpret_cast<char*>(&number), sizeof number});
  return number;
}

}  // namespace

StateBlockWriter::StateBlockWriter(ByteSink& sink) : sink_(sink) { waiting_.put(kStateVersion); }

void StateBlockWriter::write(std::string_view owner, size_t part, const Batch& rows) {
  if (rows.size == 0) return;
  block_.clear();
  block_.put(StringRef(owner), static_cast<uint32_t>(part), static_cast<uint32_t>(rows.size),
             static_cast<uint32_t>(rows.columns.size()));
  for (const Column& column : rows.columns) pack_column(column, rows.size, block_);
  const std::span weights(rows.weights.values<int64_t>(),
                          rows.weights.is_constant() ? 1 : rows.size);
  const bool has_weights = std::ranges::any_of(weights, [](int64_t weight) { return weight != 1; });
  block_.put(has_weights);
  if (has_weights) pack_column(rows.weights, rows.size, block_);

  waiting_.put(uint64_t{block_.bytes().size()});
  waiting_.put_bytes(block_.bytes().data(), block_.bytes().size());
  if (waiting_.bytes().size() < kStateWriteBytes) return;
  sink_.write(waiting_.bytes());
  waiting_.clear();
}

void StateBlockWriter::finish() {
  waiting_.put(uint64_t{0});
  sink_.write(waiting_.bytes());
}

Batch StateBlock::rows() const {
  Unpacker in(encoded_rows);
  Batch batch{in.take<uint32_t>()};
  if (batch.size > kBatchRows) throw RunError("a block of the stored state has too many rows");
  for (auto left = in.take<uint32_t>(); left > 0; --left) {
    batch.columns.push_back(unpack_column(in, batch.size, memory));
  }
  if (in.take<bool>()) batch.weights = unpack_column(in, batch.size, memory);
  return batch;
}

StateBlockReader::StateBlockReader(ByteSource& source) : source_(source) {
  if (const auto version = read_stored_number<uint32_t>(source); version != kStateVersion) {
    throw RunError(fmt::format("the stored state has version {}, and this release reads version {}",
                               version, kStateVersion));
  }
  next_ = read_block();
}

std::vector<StateBlock> StateBlockReader::read_run(size_t bytes) {
  std::vector<StateBlock> run;
  for (size_t size = 0; next_ && size < bytes; next_ = read_block()) {
    if (!run.empty() && (next_->owner != run[0].owner || next_->part != run[0].part)) break;
    size += run.emplace_back(*std::move(next_)).encoded_rows.size();
  }
  return run;
}

std::optional<StateBlock> StateBlockReader::read_block() {
  const auto size = read_stored_number<uint64_t>(source_);
  if (size == 0) return std::nullopt;
  std::shared_ptr<char[]> memory = std::make_unique_for_overwrite<char[]>(size);
  source_.read({memory.get(), size});
  Unpacker in({memory.get(), size});
  return StateBlock{std::string(in.take<StringRef>().view()), in.take<uint32_t>(),
                    std::move(memory), in.rest()};
}

}  // namespace frun
