#include "formats/avro/avro_cursor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace frun {

bool AvroWalker::skip(const AvroNode& node, int depth) {
  std::string_view bytes;
  int64_t number = 0;
  size_t branch = 0;
  switch (node.type) {
    case AvroType::Null: return true;
    case AvroType::Boolean: return in.read_fixed(1, bytes);
    case AvroType::Int:
    case AvroType::Long:
    case AvroType::Enum: return in.read_long(number);
    case AvroType::Float: return in.read_fixed(sizeof(float), bytes);
    case AvroType::Double: return in.read_fixed(sizeof(double), bytes);
    case AvroType::Bytes:
    case AvroType::String: return in.read_bytes(bytes);
    case AvroType::Fixed: return in.read_fixed(node.size, bytes);
    case AvroType::Union: return read_branch(node, branch) && skip(*node.members[branch], depth);
    case AvroType::Array:
    case AvroType::Map: return enter(node, depth) && skip_items(node, depth + 1);
    case AvroType::Record:
      return enter(node, depth) && std::ranges::all_of(node.members, [&](const AvroNode* field) {
               return skip(*field, depth + 1);
             });
  }
  FRUN_UNREACHABLE();
}

bool AvroWalker::skip_items(const AvroNode& node, int depth) {
  std::string_view key;
  return each_item([&] {
    return (node.type == AvroType::Array || in.read_bytes(key)) && skip(*node.members[0], depth);
  });
}

std::string AvroWalker::take_fault() {
  switch (std::exchange(exceeded_, Limit::None)) {
    case Limit::Nesting:
      return fmt::format("the record is nested more than {} levels deep", kMaxAvroNesting);
    case Limit::Allowance:
      return "malformed Avro: the record counts far more values than it has bytes";
    case Limit::None: break;
  }
  return in.is_cut_off() ? "malformed Avro: the record is cut off, or has another schema"
                         : "malformed Avro: a number, a length or an index is out of range, so the "
                           "record is damaged or has another schema";
}

}  // namespace frun
