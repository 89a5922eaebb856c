#include "core/spec/test_case_cell.hpp"

#include <fmt/core.h>

#include "core/data/column_matcher.hpp"
#include "core/data/item_text.hpp"
#include "core/data/json_reader.hpp"
#include "core/data/json_writer.hpp"
#include "core/data/variant.hpp"

namespace frun {
namespace {

class CellReader {
 public:
  explicit CellReader(const Field& column) : column_(column) {}

  Value read(const ConfigNode& cell) {
    add(cell, column_.type);
    return out_.item().value(column_.type);
  }

 private:
  void add(const ConfigNode& node, const DataType& type) {
    if (node.is_null()) return out_.add_null();
    if (type.id == TypeId::Variant) return add_variant(node);
    if (node.is_scalar()) return add_text(node, type);
    if (type.id == TypeId::Row) return add_row(node, type);
    if (type.id != (node.is_list() ? TypeId::Array : TypeId::Map)) fail(node, type);
    const size_t start = out_.begin_list();
    for (const ConfigNode& element : node.items) add(element, type.element());
    for (const ConfigEntry& entry : node.entries) {
      add({.kind = ConfigNode::Kind::Scalar, .text = entry.key, .span = entry.key_span},
          type.key());
      add(entry.value, type.value());
    }
    node.is_list() ? out_.end_list() : out_.end_map(start);
  }

  void add_text(const ConfigNode& node, const DataType& type) {
    if (type.is_nested()) {
      const std::optional<Item> item = json_.read(type, node.text);
      if (!item) fail(node, type, json_.error(column_.name));
      out_.add(*item);
    } else if (!add_from_text(out_, type, node.text)) {
      fail(node, type);
    }
  }

  void add_row(const ConfigNode& node, const DataType& type) {
    const std::span<const Field> fields = type.fields();
    if (node.is_list() && node.items.size() != fields.size()) fail(node, type);
    std::vector<const ConfigNode*> given;
    given.reserve(fields.size());
    for (const ConfigNode& item : node.items) given.push_back(&item);
    given.resize(fields.size());
    const ColumnMatcher names(fields);
    for (const ConfigEntry& entry : node.entries) {
      const std::optional<size_t> index = names.find(entry.key);
      if (!index) {
        throw DiagnosticError(entry.key_span,
                              fmt::format("{} has no field \"{}\"", type.to_string(), entry.key));
      }
      given[*index] = &entry.value;
    }
    out_.begin_list();
    for (size_t i = 0; i < fields.size(); ++i) {
      given[i] != nullptr ? add(*given[i], fields[i].type) : out_.add_null();
    }
    out_.end_list();
  }

  void add_variant(const ConfigNode& node) {
    if (node.is_null()) return add_variant_null(out_);
    if (node.is_scalar()) {
      const bool is_plain = node.span.text() == node.text;
      const auto item = is_plain ? json_.read(kVariantType, node.text) : std::nullopt;
      return item ? out_.add(*item) : add_variant_string(out_, node.text);
    }
    begin_variant(out_, node.is_list() ? VariantKind::Array : VariantKind::Map);
    const size_t start = out_.begin_list();
    for (const ConfigNode& element : node.items) add_variant(element);
    for (const ConfigEntry& entry : node.entries) {
      add_variant_string(out_, entry.key);
      add_variant(entry.value);
    }
    node.is_list() ? out_.end_list() : out_.end_map(start);
  }

  [[noreturn]] void fail(const ConfigNode& node, const DataType& type,
                         std::string hint = {}) const {
    node.fail(fmt::format("{} for column \"{}\"", type.to_string(), column_.name), std::move(hint));
  }

  const Field& column_;
  ItemWriter out_;
  JsonReader json_;
};

void add_as_written(ItemWriter& out, const DataType& type, Item item, JsonReader& json) {
  if (item.is_null() || !type.is_nested()) return out.add(item);
  if (type.id == TypeId::Variant) {
    std::string text;
    append_json(text, type, item);
    return out.add(text == "null" ? Item() : json.read(type, text).value_or(item));
  }
  const size_t start = out.begin_list();
  for (ItemReader members(item); !members.at_end();) {
    for (const Field& field : type.fields()) add_as_written(out, field.type, members.next(), json);
  }
  type.id == TypeId::Map ? out.end_map(start) : out.end_list();
}

}  // namespace

Value read_cell(const ConfigNode& cell, const Field& column) {
  return CellReader(column).read(cell);
}

Value as_written_in_cell(const DataType& type, const Value& value) {
  if (!type.is_nested() || is_null(value)) return value;
  ItemWriter out;
  JsonReader json;
  add_as_written(out, type, Item(std::get<std::string>(value)), json);
  return out.item().value(type);
}

}  // namespace frun
