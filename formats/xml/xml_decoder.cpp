#include "formats/xml/xml_decoder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/connector/record_writer.hpp"
#include "core/connector/text_input.hpp"
#include "formats/xml/xml_values.hpp"

namespace frun {
namespace {

/// Turns the records of one chunk into rows.
class XmlRows {
 public:
  XmlRows(const XmlTable& table, RecordWriter& writer)
      : table_(table),
        writer_(writer),
        members_(table.paths.size(),
                 [&table](std::string_view name) { return named(table, name); }),
        has_names_(std::ranges::any_of(table.paths, [](const auto& path) { return !path; })),
        values_(table.target.decimal_separator) {}

  void read(const XmlRecord& record) {
    if (has_names_) members_.gather(record.element);
    bool lacks_array = false;
    for (size_t column = 0; column < table_.paths.size(); ++column) {
      RecordWriter::Slot& slot = writer_.slot(column);
      const std::span<const XmlValue> values = values_of(column, record.element);
      if (values.empty()) {
        lacks_array |= slot.field().type.id == TypeId::Array;
      } else if (!store(slot, values, record.text)) {
        return;
      }
    }
    if (lacks_array && writer_.has_fields()) store_empty_arrays();
    if (!writer_.has_fields() && table_.layout.path.is_root()) {
      return writer_.reject(
          record.text,
          fmt::format("the root element <{}> has none of the columns of table \"{}\"; if the "
                      "records lie within it, set `record_path`",
                      excerpt(record.element.name()), table_.target.table));
    }
    writer_.commit(record.text);
  }

 private:
  static std::vector<size_t> named(const XmlTable& table, std::string_view name) {
    std::vector<size_t> columns;
    for (const Route& route : table.mapping.title(name, std::string_view::npos)) {
      columns.push_back(route.column);
    }
    return columns;
  }

  /// As XPath has it, a path gives its first node to a column that takes only one.
  std::span<const XmlValue> values_of(size_t column, pugi::xml_node record) {
    const std::optional<XmlColumnPath>& path = table_.paths[column];
    if (!path) return members_.values(column);
    const TypeId type = table_.target.schema[column].type.id;
    wants_all_ = type == TypeId::Array || type == TypeId::Variant;
    found_.clear();
    if (path->query) {
      evaluate(*path->query, record);
    } else {
      for (size_t level = 0; level < path->levels_up; ++level) record = record.parent();
      if (record) walk(*path, 0, record);
    }
    return found_;
  }

  void walk(const XmlColumnPath& path, size_t step, pugi::xml_node node) {
    if (step < path.children.size()) {
      const char* name = path.children[step].c_str();
      for (pugi::xml_node child = node.child(name); child; child = child.next_sibling(name)) {
        walk(path, step + 1, child);
        if (!wants_all_ && !found_.empty()) return;
      }
    } else if (!path.attribute) {
      found_.push_back({node});
    } else if (const pugi::xml_attribute attribute = node.attribute(path.attribute->c_str())) {
      found_.push_back({.text = attribute.value()});
    }
  }

  void evaluate(const pugi::xpath_query& query, pugi::xml_node record) {
    const auto add = [this](const pugi::xpath_node& each) {
      if (each) found_.push_back({each.node(), each.attribute().value()});
    };
    if (query.return_type() != pugi::xpath_type_node_set) {
      computed_ = query.evaluate_string(record);
      const bool is_no_number =
          query.return_type() == pugi::xpath_type_number && computed_ == "NaN";
      if (!is_no_number) found_.push_back({.text = computed_.c_str()});
    } else if (wants_all_) {
      pugi::xpath_node_set nodes = query.evaluate_node_set(record);
      nodes.sort();
      std::ranges::for_each(nodes, add);
    } else {
      add(query.evaluate_node(record));
    }
  }

  /// False if it has rejected the record.
  bool store(RecordWriter::Slot& slot, std::span<const XmlValue> values, std::string_view record) {
    using Kind = RecordWriter::Slot::Kind;
    const Field& field = slot.field();
    writer_.claim(slot);
    if (slot.kind() == Kind::Skipped && (field.nullable || field.type.is_nested())) return true;
    if (slot.kind() == Kind::Nested) {
      const std::optional<Item> item = values_.read(field.type, values, slot.times());
      if (item) writer_.set_item(slot, *item);
      return item || refuse(record, field, values_.fault());
    }
    if (values.size() > 1 && slot.kind() != Kind::Skipped) {
      return refuse(record, field, describe_xml_repeat(values.size()));
    }
    const std::string_view text = xml_text(values[0], text_);
    if ((text.empty() || is_ascii_space(text[0])) && is_xml_null(field.type, values[0], text)) {
      writer_.set_null(slot);
    } else if (slot.kind() == Kind::Text) {
      writer_.copy_bytes(slot, text);
    } else if (!writer_.set_text(slot, xml_scalar_spelling(field.type, text))) {
      writer_.reject_value(record, slot, fmt::format("\"{}\"", text));
      return false;
    }
    return true;
  }

  /// An element that may repeat may also occur no times.
  void store_empty_arrays() {
    for (size_t column = 0; column < table_.paths.size(); ++column) {
      RecordWriter::Slot& slot = writer_.slot(column);
      const DataType& type = slot.field().type;
      if (type.id != TypeId::Array || !is_null(table_.target.defaults[column])) continue;
      if (slot.has_metadata_default()) continue;
      if (writer_.claim(slot) && slot.kind() != RecordWriter::Slot::Kind::Skipped) {
        writer_.set_item(slot, *values_.read(type, {}, slot.times()));
      }
    }
  }

  bool refuse(std::string_view record, const Field& field, std::string_view fault) {
    writer_.reject(record, fmt::format("column \"{}\": {}", field.name, fault));
    return false;
  }

  const XmlTable& table_;
  RecordWriter& writer_;
  XmlMembers members_;
  bool has_names_;
  XmlValues values_;
  bool wants_all_ = false;
  std::vector<XmlValue> found_;
  std::string computed_;
  std::string text_;
};

class XmlDecoder final : public Decoder {
 public:
  XmlDecoder(std::shared_ptr<const XmlTable> table, XmlPlace place, XmlScanner::Ending ending)
      : table_(std::move(table)), place_(std::move(place)), ending_(ending) {}

  void decode(const InputChunk& chunk, DecodeOutput& out) const override {
    constexpr size_t kBytesForEachColumn = 16;
    RecordWriter writer(table_->target, chunk, kBytesForEachColumn * table_->paths.size(), out);
    XmlRows rows(*table_, writer);
    XmlParser parser(
        table_->layout,
        [&](std::span<const XmlRecord> records) {
          for (const XmlRecord& record : records) rows.read(record);
        },
        [&](std::string_view text, std::string fault) { writer.reject(text, std::move(fault)); });
    writer.for_each_text([&](std::string_view text) {
      XmlScanner scanner = table_->layout.scanner(place_);
      parser.read(scanner, text, chunk.messages.empty() ? ending_ : XmlScanner::Ending::Ends);
      if (writer.follows_messages()) parser.flush();
    });
    parser.flush();
    writer.finish();
  }

 private:
  std::shared_ptr<const XmlTable> table_;
  XmlPlace place_;
  XmlScanner::Ending ending_;
};

}  // namespace

XmlLayout XmlOptions::layout() const {
  XmlLayout layout{.path = record_path.value_or(XmlRecordPath()),
                   .prefixes = prefixes,
                   .is_transcoded = !encoding.empty()};
  layout.needs_text_nodes = layout.path.steps.empty();
  return layout;
}

XmlTable::XmlTable(const XmlOptions& options, const DecodeTarget& table)
    : mapping(options, table.schema),
      target(mapping.applied_to(table)),
      layout(options.layout()),
      paths(table.schema.size()) {
  for (size_t column = 0; column < paths.size(); ++column) {
    const ColumnRule& rule = mapping.rule(column);
    if (!rule.path && !rule.index) continue;
    const XmlColumnPath& path =
        paths[column].emplace(rule.path ? *rule.path : fmt::format("*[{}]", *rule.index + 1));
    layout.reach = std::max(layout.reach, path.reach);
    layout.needs_text_nodes |= path.query != nullptr;
  }
}

std::shared_ptr<const Decoder> make_xml_decoder(std::shared_ptr<const XmlTable> table,
                                                XmlPlace place, XmlScanner::Ending ending) {
  return std::make_shared<XmlDecoder>(std::move(table), std::move(place), ending);
}

}  // namespace frun
