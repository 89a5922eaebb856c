#include "formats/debezium.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>
#include <ranges>

#include "core/connector/avro_wire.hpp"
#include "core/data/calendar.hpp"
#include "core/data/json_syntax.hpp"
#include "core/data/text.hpp"

namespace frun {
namespace {

using ConnectKind = ConnectMeaning::Kind;

constexpr std::string_view kReplicaIdentityAdvice =
    "have the source send whole old rows (in PostgreSQL, ALTER TABLE ... REPLICA IDENTITY FULL)";

constexpr std::string_view kUnavailableValue = "__debezium_unavailable_value";

/// As Kafka Connect writes text, bytes and the two kinds of array.
std::vector<std::string> unavailable_json_forms() {
  std::string numbers;
  for (const uint8_t byte : kUnavailableValue) numbers += fmt::format(",{}", byte);
  return {fmt::format(R"("{}")", kUnavailableValue),
          R"("X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==")",
          fmt::format(R"(["{}"])", kUnavailableValue), fmt::format("[{}]", numbers.substr(1))};
}

std::string avro_long_bytes(int64_t value) {
  std::array<char, kMaxAvroLongSize> bytes{};
  return {bytes.data(), write_avro_long(bytes.data(), value)};
}

std::vector<std::string> unavailable_avro_forms() {
  const std::string size = avro_long_bytes(std::ssize(kUnavailableValue));
  const std::string text = size + std::string(kUnavailableValue);
  std::vector<std::string> forms{text};
  // Elements may be the second branch of a union with null.
  for (const std::string& branch : {std::string(), avro_long_bytes(1)}) {
    std::string numbers = size;
    for (const char byte : kUnavailableValue) numbers.append(branch).append(avro_long_bytes(byte));
    forms.push_back(numbers + '\0');
    forms.push_back(avro_long_bytes(1).append(branch).append(text) + '\0');
  }
  return forms;
}

struct ConnectType {
  std::string_view name;
  ConnectMeaning meaning;
};

constexpr auto kConnectTypes = std::to_array<ConnectType>({
    {"io.debezium.time.Date", {ConnectKind::Date}},
    {"io.debezium.time.Time", {ConnectKind::Time, 1'000'000}},
    {"io.debezium.time.MicroTime", {ConnectKind::Time, 1000}},
    {"io.debezium.time.NanoTime", {ConnectKind::Time, 1}},
    {"io.debezium.time.ZonedTime", {ConnectKind::ZonedTime}},
    {"io.debezium.time.Timestamp", {ConnectKind::LocalTimestamp, 1'000'000}},
    {"io.debezium.time.MicroTimestamp", {ConnectKind::LocalTimestamp, 1000}},
    {"io.debezium.time.NanoTimestamp", {ConnectKind::LocalTimestamp, 1}},
    {"io.debezium.time.ZonedTimestamp", {ConnectKind::ZonedTimestamp}},
    {"io.debezium.data.VariableScaleDecimal", {ConnectKind::VariableDecimal}},
    {"io.debezium.data.Json", {ConnectKind::Json}},
    {"io.debezium.data.Uuid", {ConnectKind::Uuid}},
    {"org.apache.kafka.connect.data.Date", {ConnectKind::Date}},
    {"org.apache.kafka.connect.data.Time", {ConnectKind::Time, 1'000'000}},
    {"org.apache.kafka.connect.data.Timestamp", {ConnectKind::Instant, 1'000'000}},
    {"org.apache.kafka.connect.data.Decimal", {ConnectKind::Decimal}},
});

}  // namespace

bool is_unavailable_json(std::string_view value) {
  static const std::vector<std::string> kForms = unavailable_json_forms();
  if (value.size() <= kUnavailableValue.size()) return false;
  if (!value.starts_with('[')) return std::ranges::count(kForms, value) != 0;
  return std::ranges::any_of(kForms, [&](const std::string& form) {
    return std::ranges::equal(value | std::views::filter(std::not_fn(is_json_space)), form);
  });
}

size_t unavailable_avro_size(std::string_view bytes) {
  static const std::vector<std::string> kForms = unavailable_avro_forms();
  for (const std::string& form : kForms) {
    if (bytes.starts_with(form.front()) && bytes.starts_with(form)) return form.size();
  }
  return 0;
}

std::string debezium_refusal(const DebeziumEvent& event, const DecodeTarget& target) {
  const std::string_view op = event.op;
  if (op.empty()) return "the record has no \"op\", so it is no Debezium change event";
  if (op != "c" && op != "r" && op != "u" && op != "d" && op != "m") {
    return fmt::format("\"{}\" is no Debezium operation", excerpt(op));
  }
  if (op != "m" && event.has_after == (op == "d")) {
    return fmt::format(R"(a change with "op": "{}" {} "after")", op,
                       event.has_after ? "cannot have" : "needs");
  }
  if (op == "u" && target.append_only && !(target.soft_delete && event.has_before)) {
    return fmt::format("table \"{}\" is append-only, so it takes no updates", target.table);
  }
  if (event.has_before) return {};
  if (op == "d") return fmt::format("the delete has no \"before\"; {}", kReplicaIdentityAdvice);
  if (op != "u" || !target.primary_key.empty()) return {};
  return fmt::format(
      "the update has no \"before\", and table \"{}\" has no key by which to find the old row; "
      "give it a PRIMARY KEY, or {}",
      target.table, kReplicaIdentityAdvice);
}

std::string explain_partial_before(const std::string& reason, const DecodeTarget& target) {
  if (target.append_only) return reason;
  return fmt::format("in \"before\", {}; give table \"{}\" the source's PRIMARY KEY, or {}", reason,
                     target.table, kReplicaIdentityAdvice);
}

std::string explain_truncate(const DecodeTarget& target) {
  return fmt::format(
      "the source of table \"{}\" was truncated, and the event does not say which rows that "
      "deleted; read from after it with --fresh, or keep those rows with the format's "
      "`on_truncate: ignore`",
      target.table);
}

std::string explain_unavailable() {
  return fmt::format("the new row has {} in place of a large value; {}", kUnavailableValue,
                     kReplicaIdentityAdvice);
}

ConnectMeaning connect_meaning(std::string_view name) {
  const auto* found = std::ranges::find(kConnectTypes, name, &ConnectType::name);
  return found == kConnectTypes.end() ? ConnectMeaning() : found->meaning;
}

SourceValue counted_value(ConnectMeaning meaning, int64_t count) {
  const auto micros = [&]() -> int128 {
    if (meaning.nanos_per_unit == 1) return floor_div(count, kNanosPerMicro);
    return int128{count} * (meaning.nanos_per_unit / kNanosPerMicro);
  };
  switch (meaning.kind) {
    case ConnectKind::Date: return SourceValue::date(count);
    case ConnectKind::Time: return SourceValue::time(int128{count} * meaning.nanos_per_unit);
    case ConnectKind::LocalTimestamp: return SourceValue::local_timestamp(micros());
    case ConnectKind::Instant: return SourceValue::instant(micros());
    case ConnectKind::Duration: return SourceValue::duration(micros());
    default: return SourceValue::integer(count);
  }
}

SourceValue zoned_time_value(std::string_view text) {
  const size_t zone = std::min(text.find_first_of("Z+-"), text.size());
  const std::optional<int64_t> time = parse_time(text.substr(0, zone));
  const std::optional<int64_t> offset = parse_utc_offset(text.substr(zone));
  if (!time || !offset) return SourceValue::text(text);
  return SourceValue::time(floor_mod(*time - *offset * kNanosPerSecond, kNanosPerDay));
}

std::optional<Decimal> read_unscaled_decimal(std::string_view bytes, int64_t scale) {
  if (scale < -kMaxDecimalPrecision || scale > kMaxDecimalPrecision) return std::nullopt;
  int128 number = !bytes.empty() && static_cast<int8_t>(bytes[0]) < 0 ? -1 : 0;
  for (const char byte : bytes) {
    if ((number << 8) >> 8 != number) return std::nullopt;
    number = number << 8 | static_cast<uint8_t>(byte);
  }
  const auto zeros = static_cast<int>(std::max<int64_t>(-scale, 0));
  if (magnitude(number) >= magnitude(power_of_ten(kMaxDecimalPrecision - zeros)))
    return std::nullopt;
  return Decimal{number * power_of_ten(zeros), static_cast<int>(scale) + zeros};
}

}  // namespace frun
