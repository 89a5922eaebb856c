#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/protobuf/proto_types.hpp"

namespace frun {

/// The fields of one message, found in one pass and not yet decoded. Keep one for each level of
/// nesting: it then stops allocating.
///
/// As Protobuf asks, the last value of a field wins, as does the last member of a oneof, and the
/// values of a field that holds one message are merged.
class ProtoFields {
 public:
  /// False if `bytes` are no such message; `fault` then says why.
  bool scan(const ProtoMessage& type, std::string_view bytes, std::string& fault);

  /// The message has fields, but none that its type declares.
  bool is_foreign() const { return is_foreign_; }

  bool has(const ProtoField& field) const {
    return cells_[field.index].scan == scans_ &&
           (field.oneof == ProtoField::kNoOneof || cells_[field.oneof].value.bits == field.index);
  }
  /// Of a field that holds one number or string; its default if it is absent.
  WireValue scalar(const ProtoField& field) const {
    return has(field) ? cells_[field.index].value : field.default_value();
  }
  /// Of any field that is not repeated. The bytes of a message are valid until the next call.
  WireValue single(const ProtoField& field) {
    return field.message != nullptr && has(field) && cells_[field.index].recurs ? merged(field)
                                                                                : scalar(field);
  }

  /// Calls `fn` with each value of a repeated field, as long as it returns true. False if it did
  /// not, or if a packed list is malformed, which sets `fault`.
  template <class Fn>
  bool each(const ProtoField& field, std::string& fault, Fn&& fn) const {
    if (!has(field)) return true;
    const Cell& cell = cells_[field.index];
    for (const char* at = cell.begin; at != cell.end;) {
      uint64_t tag = 0;
      WireValue value;
      at = read_wire_varint(at, cell.end, tag);
      at = read_wire_value(tag, at, cell.end, value);
      if (tag >> 3 != field.number()) continue;
      if (tag == field.tag ? !fn(value) : !unpack(field, value.bytes(), fault, fn)) return false;
    }
    return true;
  }

 private:
  struct Cell {
    /// The last scan that met this field.
    uint64_t scan = 0;
    /// For a oneof, `bits` is the index of its member.
    WireValue value;
    /// Only for repeated fields and messages: the fields from its first to its last.
    const char* begin = nullptr;
    const char* end = nullptr;
    bool recurs = false;
  };

  template <class Fn>
  static bool unpack(const ProtoField& field, std::string_view list, std::string& fault, Fn& fn) {
    const char* end = list.data() + list.size();
    for (const char* at = list.data(); at != end;) {
      WireValue value;
      at = read_wire_value(field.tag, at, end, value);
      if (at == nullptr) fault = "the packed values of " + field.title + " are malformed";
      if (at == nullptr || !fn(value)) return false;
    }
    return true;
  }

  void gather(const ProtoField& field, const char* begin, const char* end);
  WireValue merged(const ProtoField& field);

  std::vector<Cell> cells_;
  uint64_t scans_ = 0;
  bool is_foreign_ = false;
  std::string merged_;
};

}  // namespace frun
