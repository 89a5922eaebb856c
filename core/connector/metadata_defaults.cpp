#include "core/connector/metadata_defaults.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/data/calendar.hpp"
#include "core/data/text_scanner.hpp"
#include "core/data/unaligned.hpp"
#include "core/data/variant.hpp"
#include "core/functions/coercion.hpp"
#include "core/functions/kernel.hpp"

namespace frun {
namespace {

using MetadataKind = MetadataField::Kind;

DataType metadata_type(MetadataKind kind) {
  static const DataType kHeaderMapType = map_type(kVarcharType, kVarbinaryType);
  switch (kind) {
    case MetadataKind::Text: return kVarcharType;
    case MetadataKind::Partition: return kIntegerType;
    case MetadataKind::Offset: return kBigIntType;
    case MetadataKind::Timestamp: return kTimestampType;
    case MetadataKind::Key: return kVarbinaryType;
    case MetadataKind::HeaderMap: return kHeaderMapType;
    case MetadataKind::HeaderList: return header_list_type();
    case MetadataKind::SchemaId: return {TypeId::UInteger};
    case MetadataKind::IsDelete: return kBooleanType;
  }
  FRUN_UNREACHABLE();
}

bool lies_in_envelope(MetadataKind kind) {
  return kind >= MetadataKind::Timestamp && kind <= MetadataKind::HeaderList;
}

bool is_metadata_member(const Expr& expr) {
  return expr.name == "[]" && expr.args[0]->kind == ExprKind::Column &&
         expr.args[1]->kind == ExprKind::Constant;
}

bool is_metadata_member(const Expr& expr, std::string_view name) {
  ItemWriter key;
  add_variant_string(key, name);
  return is_metadata_member(expr) && expr.args[1]->value == Value(std::string(key.bytes()));
}

/// Makes the column of one field for some rows of a batch.
class MetadataColumn {
 public:
  MetadataColumn(const MetadataField& field, const MetadataDefaults::Rows& rows, size_t size)
      : field_(field), rows_(rows), size_(size), out_(metadata_type(field.kind).physical(), size) {
    out_.borrow(rows.chunk.owner);
  }

  Column make(const RowMask& active) {
    if (field_.kind == MetadataKind::Text) return Column::constant(Physical::String, field_.text);
    const bool is_known = lies_in_envelope(field_.kind)
                              ? !rows_.envelopes.empty()
                              : field_.kind == MetadataKind::IsDelete || !messages().empty();
    RowMask valid;
    (is_known ? active : RowMask()).for_each([&](size_t row) {
      if (set(row, rows_.origins[row])) valid.set(row);
    });
    out_.set_valid(valid);
    return out_.finish(size_);
  }

 private:
  const std::vector<InputChunk::Message>& messages() const { return rows_.chunk.messages; }

  /// False for NULL.
  bool set(size_t row, const MetadataDefaults::Origin& origin) {
    const size_t at = origin.message;
    switch (field_.kind) {
      case MetadataKind::Partition:
        out_.set(row, int64_t{messages()[at].position.partition});
        return true;
      case MetadataKind::Offset: out_.set(row, messages()[at].position.offset); return true;
      case MetadataKind::Timestamp: return set_time(row, rows_.envelopes[at].timestamp);
      case MetadataKind::Key: return set_bytes(row, rows_.envelopes[at].key);
      case MetadataKind::HeaderList: return set_bytes(row, rows_.envelopes[at].headers);
      case MetadataKind::HeaderMap: return set_header_map(row, rows_.envelopes[at].headers);
      case MetadataKind::SchemaId: return set_schema_id(row, rows_.chunk.message_bytes(at));
      case MetadataKind::IsDelete: out_.set(row, origin.is_delete); return origin.is_delete;
      case MetadataKind::Text: break;
    }
    FRUN_UNREACHABLE();
  }

  bool set_time(size_t row, std::optional<int64_t> millis) {
    constexpr int64_t kMicros = 1000;
    if (!millis || *millis < kMinTimestamp / kMicros || *millis > kMaxTimestamp / kMicros) {
      return false;
    }
    out_.set(row, *millis * kMicros);
    return true;
  }

  bool set_bytes(size_t row, std::optional<std::string_view> bytes) {
    if (bytes) out_.set(row, StringRef::from_padded(*bytes));
    return bytes.has_value();
  }

  bool set_header_map(size_t row, std::optional<std::string_view> list) {
    if (!list) return false;
    map_.clear();
    const size_t start = map_.begin_list();
    for (const Item header : ItemReader(*list)) {
      for (const Item part : ItemReader(header)) map_.add(part);
    }
    map_.end_map(start);
    out_.set_string(row, map_.bytes());
    return true;
  }

  bool set_schema_id(size_t row, std::string_view message) {
    if (message.size() <= sizeof(uint32_t) || message[0] != '\0') return false;
    out_.set(row, int64_t{__builtin_bswap32(load_unaligned<uint32_t>(message.data() + 1))});
    return true;
  }

  const MetadataField& field_;
  const MetadataDefaults::Rows& rows_;
  size_t size_;
  ColumnBuilder out_;
  ItemWriter map_;
};

}  // namespace

void MetadataDefaults::plan(std::span<const ExprPtr> exprs, std::vector<MetadataField> fields,
                            DecodeTarget& target) {
  if (fields.empty()) return;
  auto planned = std::make_shared<MetadataDefaults>();
  planned->fields_ = std::move(fields);
  planned->is_read_.resize(planned->input(kExtras));
  for (size_t column = 0; column < exprs.size(); ++column) {
    if (!exprs[column]) continue;
    const ExprPtr value = planned->over_fields(exprs[column]);
    // Unlike other defaults, these also complete the key of a delete.
    if (value->kind == ExprKind::Constant && std::ranges::count(target.primary_key, column) == 0) {
      target.defaults[column] = value->value;
    } else if (!target.schema[column].nullable ||
               std::ranges::binary_search(target.columns, column)) {
      planned->add(column, value);
    }
  }
  if (!planned->columns_.empty()) target.metadata = std::move(planned);
}

bool MetadataDefaults::names_member(const Expr& expr, std::string_view name) {
  return is_metadata_member(expr, name) || std::ranges::any_of(expr.args, [&](const ExprPtr& arg) {
           return names_member(*arg, name);
         });
}

ExprPtr MetadataDefaults::over_fields(const ExprPtr& expr) const {
  return replace_parts(expr, [&](const ExprPtr& part) -> ExprPtr {
    if (part->kind == ExprKind::Column) return make_column(input(Whole), kVariantType, true);
    if (const ExprPtr found = member(*part)) return make_cast(found, kVariantType);
    if (part->name != "cast" && part->name != "safe_cast") return nullptr;
    ExprPtr found = member(*part->args[0]);
    return found && found->type == part->type ? found : nullptr;
  });
}

/// Null unless `expr` is CONNECTOR_METADATA()['constant'].
ExprPtr MetadataDefaults::member(const Expr& expr) const {
  if (!is_metadata_member(expr)) return nullptr;
  for (size_t i = 0; i < fields_.size(); ++i) {
    const MetadataField& field = fields_[i];
    if (!is_metadata_member(expr, field.name)) continue;
    return field.kind == MetadataKind::Text ? make_constant(kVarcharType, field.text)
                                            : make_column(i, metadata_type(field.kind), true);
  }
  return make_constant(kVariantType, {});
}

void MetadataDefaults::add(size_t column, const ExprPtr& value) {
  columns_.push_back(column);
  values_.push_back(make_case({make_column(input(IsAbsent), kBooleanType, false), value,
                               make_column(input(Given), value->type, true)}));
  for_each_column(*value, [&](size_t read) { is_read_[read] = true; });
  if (is_read_[input(Whole)]) std::fill_n(is_read_.begin(), fields_.size(), true);
}

bool MetadataDefaults::reads_envelopes() const {
  for (size_t i = 0; i < fields_.size(); ++i) {
    if (is_read_[i] && lies_in_envelope(fields_[i].kind)) return true;
  }
  return false;
}

RowMask MetadataDefaults::fill(const DecodeTarget& target, const Rows& rows, Batch& batch,
                               DecodeOutput& out) const {
  RowMask active;
  for (const RowMask& absent : rows.absent) active |= absent;
  RowMask kept = RowMask::first(batch.size);
  if (active.none()) return kept;
  Batch from = inputs(rows, active, batch.size);
  for (size_t i = 0; i < columns_.size(); ++i) {
    const Field& field = target.schema[columns_[i]];
    const auto reject = [&](size_t row, std::string_view cause) {
      out.reject(rows.origins[row].record, fmt::format("column \"{}\": {}", field.name, cause));
      kept.reset(row);
    };
    const size_t place = std::ranges::find(target.columns, columns_[i]) - target.columns.begin();
    const bool is_decoded = place < target.columns.size();
    from.columns[input(IsAbsent)] = make_boolean_column(rows.absent[i], RowMask::all(), batch.size);
    from.columns[input(Given)] =
        is_decoded ? batch.columns[place] : Column::constant(field.type.physical(), {});
    RowErrors errors;
    Column values = evaluate(*values_[i], from, kept, errors);
    for (const RowError& error : errors.list) {
      reject(error.row, fmt::format("its DEFAULT failed: {}", describe(error.fault)));
    }
    if (!field.nullable) {
      (kept & rows.absent[i] & ~values.valid()).for_each([&](size_t row) {
        reject(row, "it is NOT NULL, but its value is missing, and its DEFAULT gives NULL");
      });
    }
    if (is_decoded) batch.columns[place] = std::move(values);
  }
  return kept;
}

Batch MetadataDefaults::inputs(const Rows& rows, const RowMask& active, size_t size) const {
  Batch batch{size, std::vector<Column>(input(kExtras))};
  for (size_t i = 0; i < fields_.size(); ++i) {
    if (is_read_[i]) batch.columns[i] = MetadataColumn(fields_[i], rows, size).make(active);
  }
  if (is_read_[input(Whole)]) batch.columns[input(Whole)] = whole(batch, active);
  return batch;
}

Column MetadataDefaults::whole(const Batch& fields, const RowMask& active) const {
  ColumnBuilder out(Physical::String, fields.size);
  ItemWriter map;
  ItemWriter value;
  RowMask valid;
  active.for_each([&](size_t row) {
    map.clear();
    begin_variant(map, VariantKind::Map);
    const size_t start = map.begin_list();
    for (size_t i = 0; i < fields_.size(); ++i) {
      if (fields.columns[i].is_null(row)) continue;
      const DataType type = metadata_type(fields_[i].kind);
      value.clear();
      value.add(type, fields.columns[i], row);
      add_variant_string(map, fields_[i].name);
      add_as_variant(map, type, value.item());
      valid.set(row);
    }
    map.end_map(start);
    if (valid.test(row)) out.set_string(row, map.bytes());
  });
  out.set_valid(valid);
  return out.finish(fields.size);
}

}  // namespace frun
