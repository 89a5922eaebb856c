#include "formats/protobuf/proto_record.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "core/data/text.hpp"
#include "formats/protobuf/proto_schema.hpp"

namespace frun {

struct ProtoLayout::Binder {
  const DecodeTarget& target;
  std::vector<bool>& has_column;

  Column column(size_t index, const ProtoField& field, bool takes_list) const {
    const Field& declared = target.schema[index];
    Column column{index};
    try {
      column.reading = ProtoReading::of(field, takes_list, declared.type);
    } catch (const ProtoError& error) {
      throw ProtoError(fmt::format("column \"{}\": {}", declared.name, error.what()));
    }
    column.is_read = std::ranges::binary_search(target.columns, index);

    ItemWriter absent;
    absent.add(declared.type, target.defaults[index]);
    column.absent = absent.bytes();
    has_column[index] = true;
    return column;
  }

  /// `find(name, position)` gives the routes into a field of `message`.
  template <class Find>
  std::vector<Place> places(const ProtoMessage& message, const Find& find) const {
    std::vector<Place> places;
    for (const auto name : {&ProtoField::name, &ProtoField::json_name}) {
      for (const ProtoField& field : message.fields) {
        Routes routes = find(field.*name, field.index);
        std::erase_if(routes, [&](const Route& route) { return has_column[route.column]; });
        if (!routes.empty()) add_places(field, routes, places);
      }
    }
    return places;
  }

  void add_places(const ProtoField& field, const Routes& routes, std::vector<Place>& places) const {
    if (!field.repeated) return places.push_back(single({&field}, field, routes));
    for (const Route& route : routes) {
      if (route.rest.empty()) {
        places.push_back({.field = &field, .columns = {column(route.column, field, true)}});
        continue;
      }
      const PathStep& step = route.rest[0];
      if (field.is_map() == step.element.has_value()) continue;
      const ProtoField& chosen = field.is_map() ? field.message->fields[1] : field;
      places.push_back(single({&field, step}, chosen, {{route.column, route.rest.subspan(1)}}));
    }
  }

  /// `routes` start at one value of `field`.
  Place single(Place place, const ProtoField& field, const Routes& routes) const {
    for (const Route& route : routes) {
      if (route.rest.empty()) place.columns.push_back(column(route.column, field, false));
    }
    if (field.message != nullptr && place.columns.size() != routes.size()) {
      place.inner = places(*field.message, [&](std::string_view name, size_t /*position*/) {
        return routes_into_member(routes, name);
      });
    }
    return place;
  }
};

ProtoLayout::ProtoLayout(const ProtoMessage& type, const ProtoField* weight, const Mapping& mapping,
                         const DecodeTarget& target)
    : whole_{.tag = wire_tag(1, WireType::Bytes),
             .type = ProtoType::Message,
             .message = &type,
             .title = type.name},
      weight_(weight),
      has_column_(target.schema.size()) {
  const Binder binder{target, has_column_};
  for (const size_t column : mapping.whole_record_columns()) {
    whole_columns_.push_back(binder.column(column, whole_, false));
  }
  places_ = binder.places(
      type, [&](std::string_view name, size_t position) { return mapping.field(name, position); });
  if (std::find(has_column_.begin(), has_column_.end(), true) != has_column_.end()) return;
  std::string names;
  for (const ProtoField& field : type.fields) names += (names.empty() ? "" : ", ") + field.name;
  throw ProtoError(
      fmt::format("no column of the table takes a field of {} ({})", type.name, excerpt(names)));
}

void ProtoRecords::read(const ProtoLayout& layout, std::string_view record,
                        std::string_view message) {
  if (!values_.scan(0, layout.type(), message)) {
    return writer_.reject(record, fmt::format("{}; {}", values_.fault, advice_));
  }
  if (values_.fields(0).is_foreign()) {
    return writer_.reject(record, fmt::format("the message has none of the fields of {}; {}",
                                              layout.type().name, advice_));
  }
  if (!read_places(0, layout.places_) || !read_whole(layout, message)) {
    return writer_.reject(record, values_.fault);
  }
  layout.weight_ == nullptr ? writer_.commit(record) : commit(layout, record);
}

void ProtoRecords::commit(const ProtoLayout& layout, std::string_view record) {
  constexpr int64_t kMaxWeight = std::numeric_limits<int32_t>::max();
  const int64_t weight = layout.weight_->integer(values_.fields(0).scalar(*layout.weight_).bits);
  if (weight == 0 || weight > kMaxWeight || weight < -kMaxWeight) {
    return writer_.reject(record, fmt::format("the weight in {} is {}; it must be from 1 to {}, or "
                                              "as far below 0 for a delete",
                                              layout.weight_->title, weight, kMaxWeight));
  }
  writer_.commit(record, weight < 0 ? ChangeKind::Delete : ChangeKind::Insert, std::abs(weight));
}

bool ProtoRecords::read_whole(const ProtoLayout& layout, std::string_view message) {
  return std::ranges::all_of(layout.whole_columns_, [&](const Column& column) {
    return store(0, column, WireValue::of(message));
  });
}

bool ProtoRecords::read_places(size_t level, const std::vector<Place>& places) {
  for (const Place& place : places) {
    const ProtoField* field = place.field;
    size_t owner = level;
    std::optional<WireValue> value;
    if (!field->repeated) {
      if (!values_.find(level, *field, value)) return false;
    } else if (!place.choice) {
      if (!read_lists(level, place)) return false;
      continue;
    } else {
      if (!choose(owner, place, value)) return false;
      if (field->is_map()) field = &field->message->fields[1];
    }
    if (!value) {
      store_absent(place);
      continue;
    }
    for (const Column& column : place.columns) {
      if (!store(owner, column, *value)) return false;
    }
    if (place.inner.empty()) continue;
    if (!values_.scan(owner + 1, *field->message, value->bytes()) ||
        !read_places(owner + 1, place.inner)) {
      return false;
    }
  }
  return true;
}

bool ProtoRecords::read_lists(size_t level, const Place& place) {
  for (const Column& column : place.columns) {
    RecordWriter::Slot& slot = writer_.slot(column.index);
    writer_.claim(slot);
    if (!column.is_read) continue;
    values_.items.clear();
    values_.times = &slot.times();
    if (!values_.add_field(level, column.reading)) return blame(column);
    writer_.set_item(slot, values_.items.item());
  }
  return true;
}

bool ProtoRecords::choose(size_t& level, const Place& place, std::optional<WireValue>& value) {
  const ProtoField& field = *place.field;
  const ProtoFields& given = values_.fields(level);
  if (!field.is_map()) {
    size_t position = 0;
    return given.each(field, values_.fault, [&](WireValue element) {
      if (position++ == place.choice->element) value = element;
      return true;
    });
  }
  ++level;
  const ProtoMessage& entry = *field.message;
  const ProtoField& key = entry.fields[0];
  const std::string_view wanted = place.choice->name;
  const auto is_wanted = [&](WireValue found) {
    if (key.type == ProtoType::String) return found.bytes() == wanted;
    if (key.type == ProtoType::Bool) return parse_boolean(wanted) == (found.bits != 0);
    if (key.is_unsigned_64()) return parse_unsigned(wanted) == int128{found.bits};
    return parse_integer(wanted) == key.integer(found.bits);
  };
  std::optional<WireValue> last;
  const bool valid = given.each(field, values_.fault, [&](WireValue candidate) {
    if (!values_.scan(level, entry, candidate.bytes())) return false;
    if (is_wanted(values_.fields(level).scalar(key))) last = candidate;
    return true;
  });
  if (!valid || !last) return valid;
  return values_.scan(level, entry, last->bytes()) && values_.find(level, entry.fields[1], value);
}

[[gnu::always_inline]] inline bool ProtoRecords::store(size_t level, const Column& column,
                                                       WireValue value) {
  using Copy = ProtoCopy;
  RecordWriter::Slot& slot = writer_.slot(column.index);
  writer_.claim(slot);
  if (!column.is_read) return true;
  switch (column.reading.copy) {
    case Copy::Integer:
      if (writer_.set_integer(slot, column.reading.field->integer(value.bits))) return true;
      break;
    case Copy::Double: writer_.set_stored(slot, std::bit_cast<double>(value.bits)); return true;
    case Copy::Boolean: writer_.set_stored(slot, value.bits != 0); return true;
    case Copy::Text:
      if (!is_proto_text(value.bytes())) break;
      [[fallthrough]];
    case Copy::Binary: store_bytes(slot, value.bytes()); return true;
    case Copy::Timestamp:
      if (int64_t micros = 0; read_usual_timestamp(value.bytes(), micros)) {
        writer_.set_stored(slot, micros);
        return true;
      }
      break;
    case Copy::Convert: break;
  }
  return convert(level, column, value) || blame(column);
}

[[gnu::always_inline]] inline void ProtoRecords::store_bytes(RecordWriter::Slot& slot,
                                                             std::string_view bytes) {
  // Defaults and merged messages lie elsewhere.
  const size_t offset =
      reinterpret_cast<uintptr_t>(bytes.data()) - reinterpret_cast<uintptr_t>(chunk_.data());
  offset < chunk_.size() ? writer_.set_bytes(slot, bytes) : writer_.copy_bytes(slot, bytes);
}

bool ProtoRecords::convert(size_t level, const Column& column, WireValue value) {
  RecordWriter::Slot& slot = writer_.slot(column.index);
  const ProtoReading& reading = column.reading;
  if (!reading.is_scalar()) {
    values_.items.clear();
    values_.times = &slot.times();
    if (!values_.add_value(level, reading, value)) return false;
    writer_.set_item(slot, values_.items.item());
    return true;
  }
  SourceValue scalar;
  if (!values_.to_scalar(level, *reading.field, value, reading.type, scalar)) return false;
  if (writer_.set_value(slot, scalar)) return true;
  values_.fault = cannot_convert(reading.type, scalar, slot.times());
  return false;
}

void ProtoRecords::store_absent(const Place& place) {
  for (const Column& column : place.columns) {
    RecordWriter::Slot& slot = writer_.slot(column.index);
    if (slot.has_metadata_default()) continue;
    writer_.claim(slot);
    if (const Item absent(column.absent); absent.is_null()) {
      writer_.set_null(slot);
    } else if (column.is_read) {
      writer_.set_item(slot, absent);
    }
  }
  for (const Place& inner : place.inner) store_absent(inner);
}

bool ProtoRecords::blame(const Column& column) {
  values_.fault =
      fmt::format("column \"{}\": {}", writer_.slot(column.index).field().name, values_.fault);
  return false;
}

}  // namespace frun
