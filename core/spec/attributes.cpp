#include "core/spec/attributes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/spec/input_keys.hpp"

namespace frun {
namespace {

void check_key_attributes(const ConnectorSection& section, const ConfigNode& connector,
                          const Table& table, Diagnostics& diagnostics) {
  // A faulty `key` or table has been reported.
  if (table.schema.empty() || (section.key != nullptr && table.primary_key.empty())) return;
  const auto require_key = [&](std::string_view attribute) {
    if (!table.primary_key.empty()) return;
    const ConfigNode& value = connector.find(attribute)->value;
    diagnostics.push_back({value.span,
                           fmt::format("{}: {} needs a key, and table \"{}\" has none", attribute,
                                       value.text, table.name),
                           "add \"key: [COLUMNS]\" to the input, or a PRIMARY KEY to the table"});
  };
  if (section.input_type != InputType::Stream) require_key("input_type");
  if (section.ignores_conflicts) require_key("on_conflict");
  if (!section.soft_delete || table.primary_key.empty()) return;
  diagnostics.push_back(
      {connector.find("soft_delete")->key_span,
       fmt::format("soft_delete needs a table without a key, and \"{}\" has the key {}", table.name,
                   describe_key(table)),
       "a delete by key has no record to insert; remove the key, or soft_delete"});
}

/// Those that change which rows a record makes. It is empty for the defaults.
std::string attribute_signature(const ConnectorSection& section, const Table& table) {
  std::string text;
  if (section.input_type != InputType::Stream) text += ", as a table";
  if (section.key != nullptr) text += ", key " + describe_key(table);
  if (section.ignores_conflicts) text += ", on_conflict: ignore";
  if (section.soft_delete) text += ", soft_delete";
  return text;
}

bool is_feldera_default(const ConfigEntry& attribute) {
  using Setting = std::pair<std::string_view, std::string_view>;
  constexpr std::string_view kUnlimited = "18446744073709551615";
  constexpr auto kDefaults = std::to_array<Setting>({
      {"enable_output_buffer", "false"},
      {"max_output_buffer_size_records", "10000000"},
      {"max_output_buffer_size_records", kUnlimited},
      {"max_output_buffer_time_millis", kUnlimited},
      {"send_snapshot", "false"},
      {"soft_delete", "false"},
  });
  return std::ranges::count(kDefaults, Setting{attribute.key, attribute.value.text}) != 0;
}

}  // namespace

ConfigNode without_feldera_defaults(ConfigNode connector) {
  std::erase_if(connector.entries, is_feldera_default);
  return connector;
}

void apply_input_attributes(const ConnectorSection& section, const ConfigNode& connector,
                            const Table& table, const RunSettings& settings, InputConnector& input,
                            Diagnostics& diagnostics) {
  check_key_attributes(section, connector, table, diagnostics);
  input.max_batch_size = section.max_batch_size;
  if (!input.max_batch_size && section.max_worker_batch_size) {
    input.max_batch_size = *section.max_worker_batch_size * settings.workers;
  }
  input.max_queued_records = section.max_queued_records;
  input.max_queued_bytes = section.max_queued_bytes;
  input.stop_on_error = section.stop_on_error;
  input.paused = section.paused;
  input.type = section.input_type;
  input.tombstones_delete = section.input_type != InputType::Stream;
  input.ignores_conflicts = section.ignores_conflicts;
  input.soft_delete = section.soft_delete;
  input.start = {section.priority, section.labels, section.start_after};
  input.signature += attribute_signature(section, table);
  if (input.type != InputType::Stream) input.source->prefer_beginning();
}

void apply_output_attributes(const ConnectorSection& section, const ConfigNode& connector,
                             const View& view, OutputConnector& output, Diagnostics& diagnostics) {
  if (section.send_snapshot && !view.materialized && !view.schema.empty()) {
    diagnostics.push_back(
        {connector.find("send_snapshot")->key_span,
         fmt::format("send_snapshot needs the rows of view \"{}\", which is not materialized",
                     view.name),
         "write CREATE MATERIALIZED VIEW"});
  }
  output.max_queued_bytes = section.max_queued_bytes;
  output.max_queued_records = section.max_queued_records;
  output.send_snapshot = section.send_snapshot;
  output.paused = section.paused;
  if (!section.enable_output_buffer) return;
  output.buffer = {.max_records = section.max_output_buffer_size_records};
  if (const std::optional<int64_t> millis = section.max_output_buffer_time_millis) {
    output.buffer->max_time = std::chrono::milliseconds(*millis);
  }
}

}  // namespace frun
