#include "formats/avro/avro_inference.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace frun {
namespace {

class AvroTypeInference {
 public:
  Field field(std::string name, const AvroNode& node) {
    const bool nullable = node.type == AvroType::Null || node.null_branch() >= 0;
    return {std::move(name), type_of(node.without_null()), nullable};
  }

  Schema fields(const AvroNode& record) {
    open_.push_back(&record);
    Schema schema;
    for (size_t i = 0; i < record.members.size(); ++i) {
      schema.push_back(field(record.names[i], *record.members[i]));
    }
    open_.pop_back();
    return schema;
  }

  std::set<std::string> notes;

 private:
  /// Records that name one another can spell out to any size.
  static constexpr size_t kMaxParts = 10'000;
  static constexpr size_t kMaxDepth = 16;
  static constexpr int kVariableDecimalScale = 10;

  DataType type_of(const AvroNode& node) {
    switch (node.meaning()) {
      case AvroMeaning::Date: return {TypeId::Date};
      case AvroMeaning::Time:
      case AvroMeaning::ZonedTime: return {TypeId::Time};
      case AvroMeaning::LocalTimestamp:
      case AvroMeaning::Instant:
      case AvroMeaning::ZonedTimestamp: return {TypeId::Timestamp};
      case AvroMeaning::Json: return kVariantType;
      case AvroMeaning::Uuid: return kUuidType;
      case AvroMeaning::Decimal: return decimal_of(node);
      case AvroMeaning::VariableDecimal:
        notes.insert(fmt::format("Decimals of no fixed scale are rounded to {} digits.",
                                 kVariableDecimalScale));
        return decimal_type(kMaxDecimalPrecision, kVariableDecimalScale);
      default: return plain_type_of(node);
    }
  }

  DataType decimal_of(const AvroNode& node) {
    if (node.precision <= kMaxDecimalPrecision && node.scale >= 0) {
      return decimal_type(node.precision, node.scale);
    }
    notes.insert(
        fmt::format("A decimal with more than {} digits will be rejected.", kMaxDecimalPrecision));
    return decimal_type(kMaxDecimalPrecision, std::clamp(node.scale, 0, kMaxDecimalPrecision));
  }

  DataType plain_type_of(const AvroNode& node) {
    switch (node.type) {
      case AvroType::Boolean: return {TypeId::Boolean};
      case AvroType::Int: return {TypeId::Integer};
      case AvroType::Long: return {TypeId::BigInt};
      case AvroType::Float: return {TypeId::Real};
      case AvroType::Double: return {TypeId::Double};
      case AvroType::Bytes:
      case AvroType::Fixed: return {TypeId::Varbinary};
      case AvroType::Null:
      case AvroType::String:
      case AvroType::Enum: return {TypeId::Varchar};
      case AvroType::Union:
        return node.members.size() == 1 ? type_of(*node.members[0]) : kVariantType;
      default: return nested_type_of(node);
    }
  }

  DataType nested_type_of(const AvroNode& node) {
    parts_ += node.members.size();
    if (node.members.empty() || parts_ > kMaxParts || open_.size() >= kMaxDepth ||
        std::ranges::count(open_, &node) != 0 || has_names_alike(node)) {
      return kVariantType;
    }
    if (node.type == AvroType::Record) return row_type(fields(node));
    open_.push_back(&node);
    const DataType item = type_of(node.members[0]->without_null());
    open_.pop_back();
    return node.type == AvroType::Array ? array_type(item) : map_type({TypeId::Varchar}, item);
  }

  static bool has_names_alike(const AvroNode& node) {
    std::set<std::string> names;
    for (const std::string& name : node.names) names.insert(absl::AsciiStrToLower(name));
    return names.size() != node.names.size();
  }

  std::vector<const AvroNode*> open_;
  size_t parts_ = 0;
};

}  // namespace

InferredTable infer_avro_table(const AvroNode& row) {
  AvroTypeInference inference;
  InferredTable table;
  if (row.type == AvroType::Record) {
    for (Field& field : inference.fields(row)) table.columns.push_back({std::move(field)});
  } else {
    table.columns.push_back({inference.field("value", row), "$"});
  }
  table.notes.assign(inference.notes.begin(), inference.notes.end());
  return table;
}

}  // namespace frun
