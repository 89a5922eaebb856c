#include "core/data/type_members.hpp"

#include <algorithm>
#include <mutex>
#include <set>
#include <tuple>

#include "core/data/json_syntax.hpp"

namespace frun {

namespace {

auto scalar_parts(const DataType& type) {
  return std::tie(type.id, type.precision, type.scale, type.first_unit, type.last_unit);
}

auto field_identity(const Field& field) {
  return std::tuple_cat(std::tie(field.name, field.nullable, field.quoted, field.type.members),
                        scalar_parts(field.type));
}

struct MembersOrder {
  bool operator()(const TypeMembers& a, const TypeMembers& b) const {
    if (a.name != b.name) return a.name < b.name;
    return std::lexicographical_compare(
        a.fields.begin(), a.fields.end(), b.fields.begin(), b.fields.end(),
        [](const Field& x, const Field& y) { return field_identity(x) < field_identity(y); });
  }
};

const TypeMembers* plain_members(const TypeMembers* members) {
  return members != nullptr && members->plain != nullptr ? members->plain : members;
}

ShortJsonKey short_json_key(std::string_view name) {
  ShortJsonKey key;
  const std::string text = '"' + std::string(name) + "\":";
  if (text.size() <= key.text.size() && find_byte(name, 0, kNeedsJsonEscape) == name.size()) {
    key.size = text.copy(key.text.data(), text.size());
  }
  return key;
}

const TypeMembers* intern_members(Schema fields, std::string name) {
  static std::mutex mutex;
  // Never destroyed, because static objects hold types.
  static auto& interned = *new std::set<TypeMembers, MembersOrder>;

  TypeMembers plain;
  for (const Field& field : fields) {
    plain.fields.push_back({field.name, field.type});
    plain.fields.back().type.members = plain_members(field.type.members);
    plain.json_keys.push_back(short_json_key(field.name));
    plain.nesting = std::max(plain.nesting, field.type.nesting());
    plain.parts = std::min(plain.parts + field.type.parts(), kMaxTypeParts + 1);
  }
  const int nesting = ++plain.nesting;
  const std::lock_guard lock(mutex);
  const TypeMembers* shared = &*interned.insert(std::move(plain)).first;
  return &*interned
               .insert({std::move(fields), std::move(name), nesting, shared->parts, shared,
                        shared->json_keys})
               .first;
}

}  // namespace

bool DataType::operator==(const DataType& other) const {
  return scalar_parts(*this) == scalar_parts(other) &&
         plain_members(members) == plain_members(other.members);
}

const DataType& DataType::element() const { return members->fields[0].type; }
const DataType& DataType::key() const { return members->fields[0].type; }
const DataType& DataType::value() const { return members->fields[1].type; }

std::span<const Field> DataType::fields() const {
  return members != nullptr ? members->fields : std::span<const Field>();
}

std::string_view DataType::name() const {
  return members != nullptr ? members->name : std::string_view();
}

int DataType::nesting() const { return members != nullptr ? members->nesting : 0; }
int DataType::parts() const { return members != nullptr ? members->parts : 1; }

DataType array_type(const DataType& element) {
  return {.id = TypeId::Array, .members = intern_members({{"element", element}}, {})};
}

DataType map_type(const DataType& key, const DataType& value) {
  return {.id = TypeId::Map, .members = intern_members({{"key", key}, {"value", value}}, {})};
}

DataType row_type(Schema fields, std::string name) {
  return {.id = TypeId::Row, .members = intern_members(std::move(fields), std::move(name))};
}

}  // namespace frun
