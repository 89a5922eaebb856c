#include "cli/http/descriptions.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <ctime>

#include "core/data/memory.hpp"
#include "core/plan/relation.hpp"

namespace frun::http {
namespace {

std::string wire_name(const DataType& type) {
  switch (type.id) {
    case TypeId::TimestampTz: return "TIMESTAMP_TZ";
    case TypeId::Array: return "ARRAY";
    case TypeId::Map: return "MAP";
    case TypeId::Row: return "STRUCT";
    default: break;
  }
  const std::string sql = type.to_string();
  if (type.is_interval()) return absl::StrReplaceAll(sql, {{" TO ", "_"}, {" ", "_"}});
  return (type.is_unsigned() ? "U" : "") + sql.substr(0, sql.find_first_of(" ("));
}

Json describe_fields(std::span<const Field> fields);

Json describe_type(const DataType& type, bool nullable) {
  Json json = Json::object({{"type", wire_name(type)}, {"nullable", nullable}});
  if (type.id == TypeId::Decimal) json.add("precision", type.precision).add("scale", type.scale);
  if (type.is_text() || type.is_binary()) {
    json.add("precision", type.precision == 0 ? -1 : type.precision);
  }
  if (type.id == TypeId::Array) json.add("component", describe_type(type.element(), true));
  if (type.id == TypeId::Map) {
    json.add("key", describe_type(type.key(), true))
        .add("value", describe_type(type.value(), true));
  }
  if (type.id == TypeId::Row) json.add("fields", describe_fields(type.fields()));
  return json;
}

/// A name that was not quoted is in lower case.
Json describe_name(const std::string& name, bool quoted) {
  return Json::object(
      {{"name", name}, {"case_sensitive", quoted || name != absl::AsciiStrToLower(name)}});
}

Json describe_fields(std::span<const Field> fields) {
  std::vector<Json> list;
  for (const Field& field : fields) {
    list.push_back(describe_name(field.name, field.quoted)
                       .add("columntype", describe_type(field.type, field.nullable)));
  }
  return Json::array(list);
}

Json describe_relation(const auto& relation) {
  return describe_name(relation.name, false)
      .add("materialized", relation.materialized)
      .add("fields", describe_fields(relation.schema));
}

Json describe_table(const Table& table) {
  std::vector<Json> key;
  for (const size_t column : table.primary_key) key.emplace_back(table.schema[column].name);
  return describe_relation(table).add("primary_key", key.empty() ? Json() : Json::array(key));
}

const char* state_name(RunState state) {
  switch (state) {
    case RunState::Starting: return "Initializing";
    case RunState::Running: return "Running";
    case RunState::Paused: return "Paused";
    case RunState::Stopping: return "Stopping";
    case RunState::Stopped: return "Stopped";
  }
  FRUN_UNREACHABLE();
}

RunState desired_state(RunState state) {
  if (state == RunState::Starting) return RunState::Running;
  return state == RunState::Stopping ? RunState::Stopped : state;
}

const char* transaction_name(TransactionState state) {
  switch (state) {
    case TransactionState::None: return "NoTransaction";
    case TransactionState::Open: return "TransactionInProgress";
    case TransactionState::Committing: return "CommitInProgress";
  }
  FRUN_UNREACHABLE();
}

int64_t whole_millis(auto duration) {
  return duration_cast<std::chrono::milliseconds>(duration).count();
}

Json describe_totals(const PipelineStatistics& all, const std::string& incarnation) {
  const uint64_t queued_records = total(all.inputs, &InputStatistics::queued_records);
  const uint64_t queued_bytes = total(all.inputs, &InputStatistics::queued_bytes);
  const uint64_t processed_bytes = total(all.inputs, &InputStatistics::bytes);
  return Json::object({
      {"state", state_name(all.status.state)},
      {"incarnation_uuid", incarnation},
      {"start_time", std::chrono::system_clock::to_time_t(all.started)},
      {"uptime_msecs", whole_millis(std::chrono::system_clock::now() - all.started)},
      {"cpu_msecs", whole_millis(process_cpu_time())},
      {"runtime_elapsed_msecs", whole_millis(all.busy)},
      {"rss_bytes", resident_bytes()},
      {"bootstrap_in_progress", false},
      {"transaction_status", transaction_name(all.status.transaction)},
      {"transaction_id", all.status.transaction_id},
      {"buffered_input_records", queued_records},
      {"buffered_input_bytes", queued_bytes},
      {"total_input_records", all.processed_records + queued_records},
      {"total_input_bytes", processed_bytes + queued_bytes},
      {"total_processed_records", all.processed_records},
      {"total_processed_bytes", processed_bytes},
      {"total_completed_records", all.completed_records},
      {"total_rejected_records", all.rejects},
      {"total_initiated_steps", all.steps},
      {"subscribers", all.subscribers},
      {"subscribers_cut_off", all.subscribers_cut_off},
      {"pipeline_complete", all.complete},
  });
}

/// Its options are left out, for they may hold credentials.
Json describe_endpoint(const auto& connector, const std::string& relation) {
  const Json transport = Json::object({{"name", connector.transport}});
  return Json::object({
      {"endpoint_name", connector.name},
      {"config", Json::object({{"stream", relation}, {"transport", transport}})},
  });
}

Json describe_connectors(const auto& connectors) {
  std::vector<Json> list;
  for (const auto& connector : connectors) list.push_back(describe_connector(connector));
  return Json::array(list);
}

}  // namespace

Json describe_program(const Program& program) {
  std::vector<Json> tables;
  std::vector<Json> views;
  for (const RelationId id : all_relations(program)) {
    if (id.is_table()) {
      tables.push_back(describe_table(program.tables[id.index]));
    } else if (program.views[id.index].is_listed()) {
      views.push_back(describe_relation(program.views[id.index]));
    }
  }
  return Json::object({{"schema", Json::object({{"inputs", Json::array(tables)},
                                                {"outputs", Json::array(views)}})}});
}

Json describe_status(const std::string& name, const std::string& incarnation,
                     const PipelineStatus& status) {
  const Json error = Json::object(
      {{"message", status.error}, {"error_code", "PipelineFailed"}, {"details", Json::object({})}});
  return Json::object({
      {"id", incarnation},
      {"name", name},
      {"program_status", "Success"},
      {"deployment_status", state_name(status.state)},
      {"deployment_desired_status", state_name(desired_state(status.state))},
      {"deployment_error", status.error.empty() ? Json() : error},
  });
}

Json describe_statistics(const PipelineStatistics& statistics, const std::string& incarnation) {
  return Json::object({
      {"global_metrics", describe_totals(statistics, incarnation)},
      {"inputs", describe_connectors(statistics.inputs)},
      {"outputs", describe_connectors(statistics.outputs)},
  });
}

Json describe_connector(const InputStatistics& input) {
  const Json metrics = Json::object({
      {"total_records", input.records + input.queued_records},
      {"total_bytes", input.bytes + input.queued_bytes},
      {"buffered_records", input.queued_records},
      {"buffered_bytes", input.queued_bytes},
      {"num_parse_errors", input.rejects},
      {"lag_records", input.lag_records},
      {"lag_bytes", input.lag_bytes},
      {"end_of_input", input.ended},
  });
  return describe_endpoint(input, input.table)
      .add("metrics", metrics)
      .add("paused", input.paused || input.awaits_turn)
      .add("barrier", false);
}

Json describe_connector(const OutputStatistics& output) {
  const Json metrics = Json::object({
      {"transmitted_records", output.records},
      {"transmitted_bytes", output.bytes},
      {"queued_records", output.queued_records},
      {"queued_bytes", output.queued_bytes},
      {"buffered_records", output.buffered_records},
  });
  return describe_endpoint(output, output.view)
      .add("metrics", metrics)
      .add("paused", output.paused);
}

std::chrono::duration<double> process_cpu_time() {
  return std::chrono::duration<double>(static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
}

}  // namespace frun::http
