#include "formats/json/json_events.hpp"

#include <array>

#include "core/data/text.hpp"
#include "core/data/text_scanner.hpp"
#include "formats/json/connect_schema.hpp"
#include "formats/json/json_members.hpp"

namespace frun {

template <size_t kCount>
std::optional<std::array<std::string_view, kCount>> JsonEventReader::pick(
    std::string_view object, const char* const (&keys)[kCount]) {
  std::array<std::string_view, kCount> values;
  JsonMembers members(writer_.json(), object);
  while (members.next()) {
    const auto* key = std::find(keys, keys + kCount, members.key());
    if (key != keys + kCount) values[key - keys] = members.value();
  }
  return members.is_malformed() ? std::nullopt : std::optional(values);
}

bool JsonEventReader::read_debezium(std::string_view record) {
  static constexpr const char* kKeys[] = {"op", "before", "after", "payload", "schema"};
  enum : uint8_t { Op, Before, After, Payload, Schema };
  auto parts = pick(record, kKeys);
  if (!parts) return false;
  if ((*parts)[Payload] == "null" && (*parts)[Op].empty()) return true;  // A tombstone.
  use_schema((*parts)[Schema]);
  if ((*parts)[Op].empty() && !(*parts)[Payload].empty()) parts = pick((*parts)[Payload], kKeys);

  const std::string_view op = (*parts)[Op];
  const std::string_view before = (*parts)[Before];
  const std::string_view after = (*parts)[After];
  for (const std::string_view row : {before, after}) {
    if (row.empty() || row == "null" || row.starts_with('{')) continue;
    writer_.reject(record, R"("before" and "after" must be objects or null)");
    return true;
  }
  const DebeziumEvent event{op.starts_with('"') ? op.substr(1, op.size() - 2) : op,
                            before.starts_with('{'), after.starts_with('{')};
  apply_debezium_event(event, record, reading_.target, writer_, [&](DebeziumRow row) {
    return rows_.read_row(record, row == DebeziumRow::Before ? before : after,
                          row == DebeziumRow::AvailableAfter);
  });
  return true;
}

bool JsonEventReader::read_key(std::string_view key) {
  const std::span<const size_t> columns = writer_.key_columns();
  const bool is_string = key.starts_with('"') && columns.size() == 1;
  if (!is_string && !key.starts_with('{')) return false;
  std::string_view rest = key;
  if (!writer_.json().skip(rest, kMaxJsonDepth) || !trim_ascii_space(rest).empty()) return false;
  std::string_view value = trim_ascii_space(key);
  if (!is_string) {
    const auto [schema, payload] = *pick(value, {"schema", "payload"});
    const bool is_wrapped = !schema.empty() || !reading_.columns.find("payload");
    if (is_wrapped && !payload.empty()) value = payload;
  }
  const bool is_read = value.starts_with('{') ? rows_.read_row(key, value) != RowOutcome::Rejected
                                              : rows_.read_column(key, columns[0], value);
  if (is_read) writer_.commit(key);
  return true;
}

void JsonEventReader::use_schema(std::string_view schema) {
  if (schema == schema_) return;
  schema_ = schema;
  values_.use_flavors(flavors_in_connect_schema(schema, reading_.mapping,
                                                reading_.target.schema.size(), reading_.flavor));
}

bool JsonEventReader::read_weighted(std::string_view record) {
  const auto parts = pick(record, {"weight", "data"});
  if (!parts) return false;
  const auto [weight_text, row] = *parts;
  const std::optional<int64_t> weight = parse_integer(weight_text);
  if (!weight || magnitude(*weight) > INT32_MAX || !row.starts_with('{')) {
    writer_.reject(record, R"(a weighted change is {"weight": N, "data": ROW}, where N is a whole )"
                           "number of at most 2147483647, or its negative");
  } else if (*weight != 0 && rows_.read_row(record, row) != RowOutcome::Rejected) {
    writer_.commit(record, *weight > 0 ? ChangeKind::Insert : ChangeKind::Delete,
                   std::abs(*weight));
  }
  return true;
}

}  // namespace frun
