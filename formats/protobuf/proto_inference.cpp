#include "formats/protobuf/proto_inference.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace frun {
namespace {

class ProtoTypeChooser {
 public:
  explicit ProtoTypeChooser(const ProtoMessage& root) : open_{&root} {}

  Field field(const ProtoField& field) {
    const bool nullable = field.has_presence && !field.required && !field.has_default;
    if (field.is_map()) {
      const DataType key = value(field.message->fields[0]);
      return {field.name, map_type(key, value(field.message->fields[1])), false};
    }
    const DataType type = value(field);
    return {field.name, field.repeated ? array_type(type) : type, nullable};
  }

  const std::set<std::string>& notes() const { return notes_; }

 private:
  /// Types that share others can spell out to far more fields than their file has.
  static constexpr size_t kMaxRowFields = 2000;
  static constexpr size_t kMaxRowDepth = 16;
  static constexpr int kDecimalScale = 10;

  DataType value(const ProtoField& field) {
    switch (field.type) {
      case ProtoType::Double: return {TypeId::Double};
      case ProtoType::Float: return {TypeId::Real};
      case ProtoType::Int32:
      case ProtoType::SInt32:
      case ProtoType::SFixed32: return {TypeId::Integer};
      case ProtoType::UInt64:
      case ProtoType::Fixed64: return {TypeId::UBigInt};
      case ProtoType::Bool: return {TypeId::Boolean};
      case ProtoType::String:
      case ProtoType::Enum: return {TypeId::Varchar};
      case ProtoType::Bytes: return {TypeId::Varbinary};
      case ProtoType::Group:
      case ProtoType::Message: return message(*field.message);
      default: return {TypeId::BigInt};
    }
  }

  DataType message(const ProtoMessage& type) {
    switch (type.meaning) {
      case ProtoMeaning::Wrapper: return value(type.fields[0]);
      case ProtoMeaning::Timestamp: return {TypeId::Timestamp};
      case ProtoMeaning::Date: return {TypeId::Date};
      case ProtoMeaning::TimeOfDay: return {TypeId::Time};
      case ProtoMeaning::Duration:
        return {TypeId::ShortInterval, 0, 0, IntervalUnit::Day, IntervalUnit::Second};
      case ProtoMeaning::Decimal:
        notes_.insert(fmt::format("Each {} has its own scale; check that {} digits are enough.",
                                  type.name, kDecimalScale));
        return decimal_type(kMaxDecimalPrecision, kDecimalScale);
      default: return type.is_json() || type.fields.empty() ? kVariantType : row(type);
    }
  }

  DataType row(const ProtoMessage& type) {
    const bool recurs = std::ranges::count(open_, &type) != 0;
    if (recurs || open_.size() > kMaxRowDepth || row_fields_ > kMaxRowFields) {
      notes_.insert(fmt::format("{} is read as a VARIANT where it {}.", type.name,
                                recurs ? "holds itself" : "would make the table too large"));
      return kVariantType;
    }
    row_fields_ += type.fields.size();
    open_.push_back(&type);
    Schema fields;
    for (const ProtoField& member : type.fields) fields.push_back(field(member));
    open_.pop_back();
    return row_type(std::move(fields));
  }

  std::vector<const ProtoMessage*> open_;
  size_t row_fields_ = 0;
  std::set<std::string> notes_;
};

}  // namespace

InferredTable infer_proto_table(const ProtoMessage& message, const ProtoField* left_out) {
  ProtoTypeChooser chooser(message);
  InferredTable table;
  for (const ProtoField& field : message.fields) {
    if (&field != left_out) table.columns.push_back({chooser.field(field)});
  }
  table.notes.assign(chooser.notes().begin(), chooser.notes().end());
  return table;
}

}  // namespace frun
