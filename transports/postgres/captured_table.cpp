#include "transports/postgres/captured_table.hpp"

#include "core/connector/fields.hpp"

namespace frun {
namespace {

constexpr uint32_t kTextOid = 25;
constexpr uint32_t kVarcharOid = 1043;
constexpr uint32_t kNumericOid = 1700;

bool is_varying_text(uint32_t type) { return type == kTextOid || type == kVarcharOid; }

/// Of two modifiers. That of a numeric has its scale in the lower half, below its precision.
bool is_raised_limit(int32_t before, int32_t now, bool is_numeric) {
  if (now == kNoTypeModifier) return true;
  return before != kNoTypeModifier && now > before &&
         (!is_numeric || (now - before) % 0x10000 == 0);
}

}  // namespace

CapturedTable CapturedTable::of(uint32_t oid, std::span<const PostgresField> fields,
                                const FieldPlaces& places) {
  CapturedTable table{oid};
  for (const std::optional<size_t>& place : places) {
    table.types.push_back(place ? fields[*place].type : 0);
    table.modifiers.push_back(place ? fields[*place].modifier : kNoTypeModifier);
  }
  return table;
}

CapturedTable CapturedTable::unpack(std::string_view note) {
  CapturedTable table;
  FieldReader reader(note);
  reader.get(table.oid);
  reader.get(table.types);
  if (!reader.at_end()) reader.get(table.modifiers);
  return table;
}

std::string CapturedTable::pack() const {
  return pack_fields(oid) + pack_fields(types) + pack_fields(modifiers);
}

CapturedTable::Change CapturedTable::change_of(size_t column, const CapturedTable& later) const {
  const uint32_t type = types[column];
  const uint32_t later_type = later.types[column];
  if ((type == 0) != (later_type == 0)) return type == 0 ? Change::Added : Change::Gone;
  const bool is_text = is_varying_text(type) && is_varying_text(later_type);
  if (type != later_type && !is_text) return Change::Retyped;
  if (modifiers.empty() || modifiers[column] == later.modifiers[column]) return Change::None;
  const bool is_numeric = type == kNumericOid;
  const bool is_raised = is_raised_limit(modifiers[column], later.modifiers[column], is_numeric);
  return (is_text || is_numeric) && is_raised ? Change::None : Change::Retyped;
}

}  // namespace frun
