#include "tests/fuzz/decoder_cases.hpp"

#include "core/data/column_list.hpp"
#include "core/plan/binder.hpp"

namespace frun {
namespace {

constexpr const char* kEveryKindOfColumn = R"(
  id INT NOT NULL, name VARCHAR, flag BOOLEAN, big BIGINT, price DECIMAL(10, 2), ratio DOUBLE,
  data VARBINARY, born DATE, clock TIME, seen TIMESTAMP, token UUID, codes INT ARRAY,
  lines ROW(n INT NOT NULL, tags VARCHAR ARRAY) ARRAY, counts MAP<VARCHAR, BIGINT>, extra VARIANT)";
constexpr const char* kKeyedColumns = "id INT NOT NULL PRIMARY KEY, name VARCHAR, seen TIMESTAMP";
constexpr const char* kMappedColumns = "id BIGINT, n SMALLINT, seen TIMESTAMP, whole VARIANT";

std::string with_json_paths(const std::string& start) {
  return start + R"("columns": [{"target": "n", "path": "$.lines[1].n"},
      {"target": "whole", "path": "$"},
      {"target": "seen", "source": "big", "date_format": "POSIXMILLIS"}]})";
}

std::vector<DecoderCase> json_cases() {
  return {{"{}", "{}"},
          {"{}", "{}", kKeyedColumns},
          {R"({"array": true})", R"({"array": true})"},
          {R"({"update_format": "debezium"})", R"({"update_format": "debezium"})", kKeyedColumns},
          {R"({"update_format": "weighted"})", R"({"update_format": "weighted"})"},
          {R"({"lines": "single"})"},
          {with_json_paths("{"), {}, kMappedColumns}};
}

std::vector<DecoderCase> csv_cases() {
  return {{"{}", R"({"headers": true, "weights": false})"},
          {R"({"weights": true, "headers": false})", "{}", kKeyedColumns},
          {R"({"escape": "\\", "comment": "#", "trim": "all", "skip_rows": 1})"},
          {R"({"delimiter": ";", "decimal_separator": ",", "timezone": "Europe/Oslo",
               "columns": [{"target": "seen", "index": 1, "date_format": "d MMM yyyy h:mm a"}]})"}};
}

std::vector<DecoderCase> avro_cases() {
  const std::string schema = R"("schema": "{\"type\": \"record\", \"name\": \"r\", \"fields\": [)"
                             R"({\"name\": \"id\", \"type\": \"int\"},)"
                             R"({\"name\": \"extra\", \"type\": [\"null\", \"string\", \"r\",)"
                             R"({\"type\": \"array\", \"items\": \"r\"}]}]}")";
  return {{"{}", "{}"},
          {"{}", R"({"codec": "deflate"})"},
          {"{}", R"({"codec": "snappy"})"},
          {R"({"update_format": "debezium"})", R"({"update_format": "debezium"})", kKeyedColumns},
          {"{" + schema + "}"},
          {"{" + schema + R"(, "skip_schema_id": true})"},
          {with_json_paths("{"), {}, kMappedColumns}};
}

std::vector<DecoderCase> protobuf_cases() {
  const std::filesystem::path file =
      std::filesystem::path(__FILE__).replace_filename("record.proto");
  const std::string start = R"({"proto_file": ")" + file.string() + '"';
  return {{start + "}", start + "}"},
          {start + R"(, "framing": "message"})"},
          {start + R"(, "framing": "confluent"})"},
          {start + R"(, "weight_field": "id"})", {}, "name VARBINARY, kind VARCHAR"},
          {with_json_paths(start + ", "), {}, kMappedColumns}};
}

std::vector<DecoderCase> xml_cases() {
  return {{"{}"},
          {R"({"record_path": "/*/*"})"},
          {R"({"record_path": "p", "columns": [{"target": "name", "path": "../@k"},
               {"target": "extra", "path": "."}, {"target": "codes", "path": "*/@id"}]})"},
          {R"({"record_path": "//a:p", "namespaces": {"a": "u"}})"},
          {R"({"record_path": "//*[@id]", "columns": [{"target": "name", "path": "../*[1]"}]})"}};
}

}  // namespace

DecodeTarget DecoderCase::target() const {
  const std::string sql =
      std::string("CREATE TABLE t (") + (columns != nullptr ? columns : kEveryKindOfColumn) + ")";
  Diagnostics faults;
  const Program program = bind_program(SourceText::file("table.sql", sql), {}, faults);
  if (!faults.empty()) throw DiagnosticError(faults);
  const Schema& schema = program.tables[0].schema;
  return {.table = "t",
          .schema = schema,
          .defaults = std::vector<Value>(schema.size()),
          .primary_key = program.tables[0].primary_key,
          .columns = first_columns(schema.size()),
          .locate_records = true};
}

std::vector<DecoderCase> decoder_cases(std::string_view format) {
  if (format == "json") return json_cases();
  if (format == "csv") return csv_cases();
  if (format == "avro") return avro_cases();
  if (format == "protobuf") return protobuf_cases();
  if (format == "xml") return xml_cases();
  FRUN_ASSERT(format == "raw");
  return {{"{}", {}, "v VARCHAR"},
          {R"({"mode": "lines"})", {}, "v VARCHAR"},
          {R"({"mode": "lines"})", {}, "v VARBINARY"}};
}

}  // namespace frun
