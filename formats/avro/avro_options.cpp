#include "formats/avro/avro_options.hpp"

#include <fmt/core.h>

#include <fstream>

namespace frun {
namespace {

AvroSchemaPtr parse_avro_schema_option(std::string text, const Span& span) {
  try {
    return std::make_shared<AvroSchema>(std::move(text));
  } catch (const AvroSchemaError& error) {
    throw DiagnosticError(span, fmt::format("bad Avro schema: {}", error.what()));
  }
}

}  // namespace

void read_avro_schema_text(AvroOptions& options, const ConfigNode& node) {
  if (!node.is_scalar()) node.fail("a string of JSON", "put the schema in quotes, or after `|`");
  options.schema = parse_avro_schema_option(node.text, node.span);
}

void read_avro_schema_file(AvroOptions& options, const ConfigNode& node,
                           const OptionContext& context) {
  const std::filesystem::path path = OptionType<std::filesystem::path>::read(node, {}, context);
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(path, error);
  std::string text(error ? 0 : std::min<uintmax_t>(size, kMaxAvroSchemaBytes + 1), '\0');
  if (error || !std::ifstream(path).read(text.data(), static_cast<std::streamsize>(text.size()))) {
    throw DiagnosticError(node.span, fmt::format("cannot read {}: {}", path.string(),
                                                 error ? error.message() : "it cannot be opened"));
  }
  options.schema = parse_avro_schema_option(std::move(text), node.span);
}

void check_avro_options(const AvroOptions& options, const OptionCheck& check) {
  check_registry_options(options, check);
  if (check.given("schema") != nullptr && check.given("schema_file") != nullptr) {
    check.fail("schema_file", "give schema or schema_file, not both");
  }
}

}  // namespace frun
