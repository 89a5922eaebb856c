#include "core/data/column.hpp"

#include <algorithm>

namespace frun {
namespace {

constexpr size_t kMaxStringBlockSize = size_t{64} << 10;

size_t slot_size(Physical physical) {
  return with_physical(physical, []<class T>() { return sizeof(T); });
}

}  // namespace

Column Column::constant(Physical physical, const Value& value) {
  ColumnBuilder builder(physical, 1);
  builder.set_value(0, value);
  builder.data_->constant = true;
  if (frun::is_null(value)) builder.set_valid(RowMask());
  return builder.finish(1);
}

Value Column::value(size_t row) const {
  if (is_null(row)) return {};
  return with_physical(physical(), [&]<class T>() -> Value {
    if constexpr (std::is_same_v<T, StringRef>) {
      return std::string(view<T>()[row].view());
    } else {
      return view<T>()[row];
    }
  });
}

Column Column::gather(std::span<const RowIndex> rows) const {
  if (is_constant()) return *this;
  ColumnBuilder builder(physical(), rows.size());
  builder.borrow(*this);
  with_physical(physical(), [&]<class T>() {
    const T* from = values<T>();
    T* to = builder.values<T>();
    for (size_t i = 0; i < rows.size(); ++i) to[i] = from[rows[i]];
  });
  if (may_have_nulls()) {
    builder.set_valid(RowMask::where(rows.size(), [&](size_t i) { return valid().test(rows[i]); }));
  }
  return builder.finish(rows.size());
}

RowMask Column::true_rows(size_t size) const {
  const auto* bytes = values<uint8_t>();
  if (is_constant()) return bytes[0] != 0 ? RowMask::first(size) : RowMask();
  RowMask rows;
  size_t row = 0;
  for (; row + 8 <= size; row += 8) {
    uint64_t eight = 0;
    std::memcpy(&eight, bytes + row, sizeof eight);
    // The product gathers the low bit of each byte in its top byte.
    rows.word(row / 64) |= (eight * 0x0102040810204080 >> 56) << (row % 64);
  }
  for (; row < size; ++row) rows.word(row / 64) |= uint64_t{bytes[row]} << (row % 64);
  return rows;
}

ColumnBuilder::ColumnBuilder(Physical physical, size_t capacity)
    : data_(std::make_shared<Column::Data>()) {
  FRUN_ASSERT(capacity <= kBatchRows);
  data_->physical = physical;
  data_->values = std::make_unique<std::byte[]>(capacity * slot_size(physical));
  values_ = data_->values.get();
}

void ColumnBuilder::set_value(size_t row, const Value& value) {
  if (is_null(value)) return set_null(row);
  set_not_null(row);
  with_physical(physical(), [&]<class T>() {
    if constexpr (std::is_same_v<T, StringRef>) {
      set_string(row, std::get<std::string>(value));
    } else {
      set(row, std::get<T>(value));
    }
  });
}

void ColumnBuilder::set_null(size_t row) {
  data_->valid.reset(row);
  with_physical(physical(), [&]<class T>() { values<T>()[row] = T(); });
}

void ColumnBuilder::borrow(const Column& column) {
  const std::vector<Keepalive>& owners = column.data_->strings;
  data_->strings.insert(data_->strings.end(), owners.begin(), owners.end());
}

Column ColumnBuilder::finish(size_t size) {
  uint64_t nulls = size % 64 == 0 ? 0 : ~data_->valid.word(size / 64) << (64 - size % 64);
  for (size_t word = 0; word < size / 64; ++word) nulls |= ~data_->valid.word(word);
  data_->may_have_nulls = nulls != 0;
  Column column;
  column.data_ = std::move(data_);
  return column;
}

void ColumnBuilder::add_string_block(size_t at_least) {
  spare_size_ = std::max(at_least, next_block_size_);
  next_block_size_ = std::min(next_block_size_ * 4, kMaxStringBlockSize);
  std::shared_ptr<char[]> block(new char[spare_size_]);
  spare_ = block.get();
  borrow(std::move(block));
}

}  // namespace frun
