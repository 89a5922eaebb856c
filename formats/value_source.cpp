#include "formats/value_source.hpp"

#include "core/data/item_text.hpp"

namespace frun {

Datum Datum::of(const DataType& type, Item item, std::string& scratch) {
  switch (type.physical()) {
    case Physical::Bool: return {item.boolean() ? 1 : 0};
    case Physical::Double: return {.real = item.real()};
    case Physical::String: return {.bytes = type.is_nested() ? item.bytes() : item.string(scratch)};
    default: return {item.integer()};
  }
}

std::string_view Datum::text(const DataType& type, std::string& room) const {
  if (type.is_text() || type.is_binary()) return bytes;
  if (type.is_nested()) return json_text(room, type, Item(bytes));
  thread_local ItemWriter item;
  item.clear();
  if (type.id == TypeId::Boolean) {
    item.add_boolean(integer != 0);
  } else {
    type.is_float() ? item.add_real(real) : item.add_integer(integer);
  }
  room.resize(std::max(room.size(), kMaxScalarTextSize));
  return {room.data(), write_scalar_item(room.data(), type, item.item(), false)};
}

size_t ItemSource::find_fields() {
  const size_t first = places_.size();
  for (; tag() != item_tag::kEnd; take()) places_.push_back(at());
  places_.push_back(at());
  return first;
}

Datum CellSource::take_datum(const DataType& type) const {
  switch (type.physical()) {
    case Physical::Bool: return {take_boolean() ? 1 : 0};
    case Physical::Int64: return {take_int64()};
    case Physical::Int128: return {column.value<int128>(row)};
    case Physical::Double: return {.real = take_real()};
    case Physical::String: return {.bytes = take_bytes()};
  }
  FRUN_UNREACHABLE();
}

}  // namespace frun
