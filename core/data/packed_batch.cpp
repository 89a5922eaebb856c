#include "core/data/packed_batch.hpp"

#include <algorithm>
#include <array>

namespace frun {
namespace {

/// A type's place here is its number in a column.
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

}  // namespace

void pack_batch(const Batch& rows, Packer& out) {
  out.put(static_cast<uint32_t>(rows.size), static_cast<uint32_t>(rows.columns.size()));
  for (const Column& column : rows.columns) pack_column(column, rows.size, out);
  const std::span weights(rows.weights.values<int64_t>(),
                          rows.weights.is_constant() ? 1 : rows.size);
  const bool has_weights = std::ranges::any_of(weights, [](int64_t weight) { return weight != 1; });
  out.put(has_weights);
  if (has_weights) pack_column(rows.weights, rows.size, out);
}

Batch unpack_batch(std::string_view bytes, const Keepalive& memory) {
  Unpacker in(bytes);
  Batch batch{in.take<uint32_t>()};
  if (batch.size > kBatchRows) throw RunError("a block of the stored state has too many rows");
  for (auto left = in.take<uint32_t>(); left > 0; --left) {
    batch.columns.push_back(unpack_column(in, batch.size, memory));
  }
  if (in.take<bool>()) batch.weights = unpack_column(in, batch.size, memory);
  return batch;
}

}  // namespace frun
