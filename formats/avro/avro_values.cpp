#include "formats/avro/avro_values.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include <utility>

#include "core/data/json_writer.hpp"
#include "core/data/text.hpp"
#include "core/data/variant.hpp"

namespace frun {

bool is_utf8_beyond_ascii(std::string_view text) {
  return simdjson::validate_utf8(text.data(), text.size());
}

const AvroReading* AvroValueReader::descend(const AvroReading& from) {
  static const AvroReading kAbsent{Kind::Absent};
  for (const AvroReading* reading = &from;;) {
    size_t member = 0;
    bool found = true;
    switch (reading->kind) {
      case Kind::Union:
        if (!walker_.read_branch(*reading->node, member)) return nullptr;
        break;
      case Kind::IntoField:
        for (size_t i = 0; i < reading->index; ++i) {
          if (!walker_.skip(*reading->node->members[i], 1)) return nullptr;
        }
        break;
      case Kind::IntoEntry:
      case Kind::IntoElement:
        if (!seek_item(*reading, found)) return nullptr;
        break;
      default: return reading;
    }
    if (!found) return &kAbsent;
    reading = reading->members[member];
  }
}

bool AvroValueReader::seek_item(const AvroReading& reading, bool& found) {
  found = false;
  size_t position = 0;
  const bool ended = walker_.each_item([&] {
    std::string_view key;
    if (reading.kind == Kind::IntoEntry && !walker_.in.read_bytes(key)) return false;
    found = reading.kind == Kind::IntoEntry ? key == reading.key : position++ == reading.index;
    return !found && walker_.skip(*reading.node->members[0], 1);
  });
  return ended || found;
}

[[gnu::always_inline]] inline bool AvroValueReader::read_text(std::string_view& text) {
  return walker_.in.read_bytes(text) && (is_padded_utf8(text) || refuse_text());
}

[[gnu::always_inline]] inline bool AvroValueReader::add(const AvroReading& any, int depth) {
  size_t branch = 0;
  if (any.kind == Kind::Union && !walker_.read_branch(*any.node, branch)) return false;
  const AvroReading& reading = any.kind == Kind::Union ? *any.members[branch] : any;
  if (int64_t number = 0; reading.kind == Kind::Integer) {
    if (!walker_.in.read_long(number)) return false;
    if (!reading.range.contains(number)) [[unlikely]] {
      return add_scalar(*reading.type, SourceValue::integer(number));
    }
    items_.add_integer(number);
  } else if (std::string_view text; reading.kind == Kind::Text) {
    if (!read_text(text)) return false;
    items_.add_string(text);
  } else if (double real = 0; reading.kind == Kind::Double) {
    if (!walker_.in.read_plain(real)) return false;
    items_.add_real(real);
  } else if (reading.kind == Kind::Row) {
    return add_row(reading, depth);
  } else {
    return add_other(reading, depth);
  }
  return true;
}

bool AvroValueReader::read(const AvroReading& reading, RecordWriter::Slot& slot) {
  const AvroNode& node = *reading.node;
  size_t branch = 0;
  if (node.type == AvroType::Null) {
    writer_.set_null(slot);
    return true;
  }
  if (reading.kind == Kind::Union) {
    return walker_.read_branch(node, branch) && read(*reading.members[branch], slot);
  }
  if (AvroCursor ahead = walker_.in; node.type == AvroType::Union && ahead.read_count(branch) &&
                                     std::cmp_equal(branch, node.null_branch())) {
    walker_.in = ahead;
    writer_.set_null(slot);
    return true;
  }
  if (slot.kind() == RecordWriter::Slot::Kind::Skipped) return walker_.skip(node, 1);
  times_ = &slot.times();
  if (reading.kind == Kind::Scalar) {
    SourceValue value;
    return read_scalar(node, value) &&
           (writer_.set_value(slot, value) || fail(cannot_convert(*reading.type, value, *times_)));
  }
  items_.clear();
  places_.clear();
  if (!add(reading, 1)) return false;
  writer_.set_item(slot, Item(items_.bytes()));
  return true;
}

std::string AvroValueReader::take_fault(std::string_view column) {
  const std::string path = std::exchange(path_, {});
  const std::string problem = std::exchange(problem_, {});
  if (problem.empty()) return walker_.take_fault();
  return fmt::format("column \"{}\": {}{}", column,
                     path.empty() ? "" : fmt::format("at {}{}, ", column, excerpt(path)), problem);
}

bool AvroValueReader::read_scalar(const AvroNode& node, SourceValue& value) {
  AvroCursor& in = walker_.in;
  std::string_view bytes;
  int64_t number = 0;
  switch (node.type) {
    case AvroType::Boolean: {
      uint8_t byte = 0;
      if (!in.read_plain(byte) || byte > 1) return false;
      value = SourceValue::boolean(byte != 0);
      return true;
    }
    case AvroType::Int:
    case AvroType::Long:
      if (!in.read_long(number)) return false;
      value = counted_value(node.logical, number);
      return true;
    case AvroType::Float: {
      float real = 0;
      if (!in.read_plain(real)) return false;
      value = SourceValue::float32(real);
      return true;
    }
    case AvroType::Double: value.kind = SourceValue::Kind::Double; return in.read_plain(value.real);
    case AvroType::String:
      if (!read_text(bytes)) return false;
      value = node.meaning() == AvroMeaning::ZonedTime ? zoned_time_value(bytes)
                                                       : SourceValue::text(bytes);
      return true;
    case AvroType::Bytes:
    case AvroType::Fixed:
      if (!(node.type == AvroType::Bytes ? in.read_bytes(bytes)
                                         : in.read_fixed(node.size, bytes))) {
        return false;
      }
      value = SourceValue::binary(bytes);
      return node.meaning() != AvroMeaning::Decimal || read_decimal(bytes, node.scale, value);
    case AvroType::Enum: {
      size_t symbol = 0;
      if (!in.read_count(symbol) || symbol >= node.names.size()) return false;
      value = SourceValue::text(node.names[symbol]);
      return true;
    }
    case AvroType::Record:
      return in.read_long(number) && in.read_bytes(bytes) && read_decimal(bytes, number, value);
    default: return true;
  }
}

bool AvroValueReader::refuse_text() { return fail("the string is not valid UTF-8"); }

bool AvroValueReader::read_decimal(std::string_view bytes, int64_t scale, SourceValue& value) {
  const std::optional<Decimal> number = read_unscaled_decimal(bytes, scale);
  if (!number) return fail(fmt::format("the decimal has over {} digits", kMaxDecimalPrecision));
  value = SourceValue::decimal(*number);
  return true;
}

bool AvroValueReader::add_other(const AvroReading& reading, int depth) {
  const AvroNode& node = *reading.node;
  SourceValue value;
  switch (reading.kind) {
    case Kind::Scalar: return read_scalar(node, value) && add_scalar(*reading.type, value);
    case Kind::Days:
      if (!read_scalar(node, value)) return false;
      if (!times_->reads_numbers()) value.kind = SourceValue::Kind::Date;
      return add_scalar(*reading.type, value);
    case Kind::JsonText: return add_json_text();
    case Kind::Variant: return add_variant(node, depth);
    case Kind::AsJson: return add_as_json(node, depth);
    case Kind::Array:
    case Kind::Map: return add_items(reading, depth);
    default:
      return fail(fmt::format("cannot read {} as {}", node.describe(), reading.type->to_string()));
  }
}

bool AvroValueReader::add_scalar(const DataType& type, const SourceValue& value) {
  return add_converted(items_, type, value, *times_) || fail(cannot_convert(type, value, *times_));
}

bool AvroValueReader::add_binary_key(const DataType& type, std::string_view json) {
  const std::optional<Item> key = writer_.json().read(type, json);
  if (!key || key->is_null()) {
    return fail(fmt::format("a binary key must be a JSON array of bytes, not '{}'", excerpt(json)));
  }
  items_.add(*key);
  return true;
}

bool AvroValueReader::add_json_text() {
  std::string_view text;
  if (!read_text(text)) return false;
  const std::optional<Item> item = writer_.json().read(kVariantType, text);
  if (!item) return fail("a string for a VARIANT must hold JSON: " + writer_.json().error());
  items_.add(*item);
  return true;
}

bool AvroValueReader::add_as_json(const AvroNode& node, int depth) {
  const size_t start = items_.size();
  if (!add_variant(node, depth)) return false;
  const std::string_view json = json_text(scratch_, kVariantType, items_.item(start));
  items_.truncate(start);
  items_.add_string(json);
  return true;
}

bool AvroValueReader::add_items(const AvroReading& reading, int depth) {
  if (!walker_.enter(*reading.node, depth)) return false;
  const bool is_map = reading.kind == Kind::Map;
  const AvroReading& member = *reading.members[0];
  const size_t start = items_.begin_list();
  const auto add_key = [&] {
    std::string_view key;
    if (!read_text(key)) return false;
    const DataType& type = reading.type->key();
    if (type.is_binary()) return add_binary_key(type, key);
    if (type.id != TypeId::Variant) return add_scalar(type, SourceValue::text(key));
    add_variant_string(items_, key);
    return true;
  };
  const auto add_item = [&] {
    return (!is_map || add_key()) && add(member, depth + 1) && has_room();
  };
  if (!walker_.each_item(add_item)) return false;
  is_map ? items_.end_map(start) : items_.end_list();
  return true;
}

bool AvroValueReader::add_row(const AvroReading& reading, int depth) {
  if (!walker_.enter(*reading.node, depth)) return false;
  const bool in_order = reading.in_order;
  const size_t start = items_.begin_list() + 1;
  const size_t first_place = places_.size();
  if (!in_order) places_.resize(first_place + reading.type->fields().size());
  for (const AvroReading::RowField& given : reading.fields) {
    if (given.field == nullptr) {
      if (!walker_.skip(*given.node, depth + 1)) return false;
      continue;
    }
    const Field& field = *given.field;
    const size_t begin = items_.size();
    if (!add(*given.reading, depth + 1) ||
        (!field.nullable && items_.item(begin).is_null() && !lacks(field, "NULL"))) {
      return blame(field);
    }
    if (!in_order) places_[first_place + given.place] = {begin, items_.size()};
  }
  if (!in_order && !arrange_fields(reading.type->fields(), start, first_place)) return false;
  items_.end_list();
  return true;
}

bool AvroValueReader::arrange_fields(std::span<const Field> fields, size_t start,
                                     size_t first_place) {
  scratch_ = items_.bytes().substr(start);
  items_.truncate(start);
  for (size_t i = 0; i < fields.size(); ++i) {
    const Place place = places_[first_place + i];
    if (place.end != 0) {
      items_.add(Item({scratch_.data() + (place.begin - start), place.end - place.begin}));
    } else if (fields[i].nullable) {
      items_.add_null();
    } else {
      lacks(fields[i], "missing");
      return blame(fields[i]);
    }
  }
  places_.resize(first_place);
  return true;
}

bool AvroValueReader::add_variant(const AvroNode& node, int depth) {
  if (size_t branch = 0; node.type == AvroType::Union) {
    return walker_.read_branch(node, branch) && add_variant(*node.members[branch], depth);
  }
  if (node.is_scalar()) {
    SourceValue value;
    if (!read_scalar(node, value)) return false;
    if (value.kind == SourceValue::Kind::Null) {
      add_variant_null(items_);
    } else if (value.kind == SourceValue::Kind::Text) {
      add_variant_string(items_, value.bytes);
    } else {
      return add_scalar(kVariantType, value);
    }
    return true;
  }
  if (!walker_.enter(node, depth)) return false;
  const bool is_array = node.type == AvroType::Array;
  begin_variant(items_, is_array ? VariantKind::Array : VariantKind::Map);
  const size_t start = items_.begin_list();
  const auto add_member = [&](std::string_view key, size_t member) {
    if (!is_array) add_variant_string(items_, key);
    return add_variant(*node.members[member], depth + 1) && has_room();
  };
  if (node.type == AvroType::Record) {
    for (size_t i = 0; i < node.members.size(); ++i) {
      if (!add_member(node.names[i], i)) return false;
    }
  } else if (std::string_view key; !walker_.each_item(
                 [&] { return (is_array || read_text(key)) && add_member(key, 0); })) {
    return false;
  }
  is_array ? items_.end_list() : items_.end_map(start);
  return true;
}

bool AvroValueReader::refuse_size() {
  return fail(fmt::format("the value is over the limit of {} MiB", kMaxRecordBytes >> 20));
}

bool AvroValueReader::blame(const Field& field) {
  path_.insert(0, "." + field.name);
  return false;
}

bool AvroValueReader::lacks(const Field& field, std::string_view value) {
  return fail(
      fmt::format("the field is {} NOT NULL, but its value is {}", field.type.to_string(), value));
}

bool AvroValueReader::fail(std::string problem) {
  problem_ = std::move(problem);
  return false;
}

}  // namespace frun
