#pragma once

#include "formats/avro/avro_schema.hpp"
#include "formats/registry/registry_options.hpp"

namespace frun {

enum class AvroForm : uint8_t { Raw, Debezium, ConfluentJdbc };

/// The options of both directions.
struct AvroOptions : RegistryOptions {
  AvroForm update_format = AvroForm::Raw;
  AvroSchemaPtr schema;
  bool skip_schema_id = false;
};

void read_avro_schema_text(AvroOptions& options, const ConfigNode& node);
void read_avro_schema_file(AvroOptions& options, const ConfigNode& node,
                           const OptionContext& context);
/// For the `validate` hook.
void check_avro_options(const AvroOptions& options, const OptionCheck& check);

template <class Options>
ConnectorSpec<Options> avro_spec(std::string summary, std::string schema_description,
                                 std::vector<std::pair<const char*, AvroForm>> forms) {
  ConnectorSpec<Options> spec("avro", std::move(summary));
  spec.choice("update_format", &AvroOptions::update_format, "How a record tells of a change.",
              std::move(forms))
      .custom("schema", "string", std::move(schema_description), read_avro_schema_text)
      .custom("schema_file", "path", "A file that holds `schema`.", read_avro_schema_file)
      .optional("skip_schema_id", &AvroOptions::skip_schema_id,
                "Messages are bare records, without Confluent's five bytes before them.");
  return with_registry(std::move(spec));
}

}  // namespace frun
