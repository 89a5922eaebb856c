#include "formats/protobuf/proto_scanner.hpp"

#include <fmt/core.h>

namespace frun {
namespace {

constexpr uint64_t kMaxProtoFieldNumber = (uint64_t{1} << 29) - 1;

[[gnu::cold]] bool refuse_malformed(const ProtoMessage& type, size_t offset, std::string& fault) {
  fault = fmt::format("the field at byte {} of a {} is malformed or cut off", offset, type.name);
  return false;
}

[[gnu::cold]] bool refuse_wire_type(const ProtoField& field, uint64_t tag, std::string& fault) {
  fault = fmt::format("field {} has wire type {}, which {} cannot have", tag >> 3, tag & 7,
                      field.title);
  return false;
}

}  // namespace

bool ProtoFields::scan(const ProtoMessage& type, std::string_view bytes, std::string& fault) {
  if (const size_t needed = type.fields.size() + type.oneofs; needed > cells_.size()) {
    cells_.resize(needed);
  }
  const uint64_t scan = ++scans_;
  Cell* const cells = cells_.data();
  bool is_foreign = !bytes.empty();
  const char* const end = bytes.data() + bytes.size();
  for (const char* at = bytes.data(); at != end;) {
    const char* const begin = at;
    uint64_t tag = 0;
    WireValue value;
    at = read_wire_varint(at, end, tag);
    if (at != nullptr) at = read_wire_value(tag, at, end, value);
    const uint64_t number = tag >> 3;
    if (at == nullptr || number - 1 >= kMaxProtoFieldNumber) {
      return refuse_malformed(type, begin - bytes.data(), fault);
    }
    const ProtoField* field = type.find(number);
    if (field == nullptr) continue;
    is_foreign = false;
    if (tag != field->tag &&
        !(field->repeated && field->is_numeric() && wire_type_of(tag) == WireType::Bytes)) {
      return refuse_wire_type(*field, tag, fault);
    }
    if (field->repeated || field->message != nullptr) gather(*field, begin, at);
    if (field->oneof != ProtoField::kNoOneof) cells[field->oneof].value.bits = field->index;
    cells[field->index].scan = scan;
    cells[field->index].value = value;
  }
  is_foreign_ = is_foreign;
  return true;
}

void ProtoFields::gather(const ProtoField& field, const char* begin, const char* end) {
  Cell& cell = cells_[field.index];
  cell.recurs = has(field);
  if (!cell.recurs) cell.begin = begin;
  cell.end = end;
}

WireValue ProtoFields::merged(const ProtoField& field) {
  merged_.clear();
  std::string no_fault;
  each(field, no_fault, [&](WireValue value) {
    merged_ += value.bytes();
    return true;
  });
  return WireValue::of(merged_);
}

}  // namespace frun
