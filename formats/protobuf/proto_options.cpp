#include "formats/protobuf/proto_options.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace frun {

const ProtoField* ProtoOptions::find_weight_field(const ProtoMessage& message) const {
  if (!weight_field) return nullptr;
  const auto field = std::ranges::find(message.fields, *weight_field, &ProtoField::name);
  if (field == message.fields.end() || field->repeated || !field->is_integer() ||
      field->is_unsigned_64() || field->type == ProtoType::UInt32 ||
      field->type == ProtoType::Fixed32) {
    throw ProtoError(fmt::format("`weight_field` \"{}\" is no signed integer field of {}",
                                 *weight_field, message.name));
  }
  return &*field;
}

void read_import_paths(ProtoOptions& options, const ConfigNode& node,
                       const OptionContext& context) {
  for (const std::string& path : OptionType<std::vector<std::string>>::read(node, {}, context)) {
    options.import_paths.push_back(context.folder / path);
  }
}

void load_proto_options(ProtoOptions& options, const OptionCheck& check, bool needs_file) {
  check_registry_options(options, check);
  if (options.has_registry() && options.framing && options.framing != ProtoFraming::Confluent) {
    check.fail("framing", "a schema registry needs the framing \"confluent\"");
  }
  if (options.descriptor_file && options.proto_file) {
    return check.fail("proto_file", "give `descriptor_file` or `proto_file`, not both");
  }
  if (!options.descriptor_file && !options.proto_file) {
    if (options.has_registry() && !needs_file) return;
    return check.fail("proto_file", "the protobuf format needs a schema",
                      needs_file ? "give `proto_file` or `descriptor_file`"
                                 : "give `proto_file`, `descriptor_file` or `registry_urls`");
  }
  std::string_view option = options.proto_file ? "proto_file" : "descriptor_file";
  try {
    options.schema = options.proto_file
                         ? ProtoSchema::from_proto_file(*options.proto_file, options.import_paths)
                         : ProtoSchema::from_descriptor_set(*options.descriptor_file);
    option = "type_name";
    options.type = &options.schema->message(options.type_name);
    option = "weight_field";
    options.find_weight_field(*options.type);
  } catch (const ProtoError& error) {
    check.fail(option, error.what());
  }
}

}  // namespace frun
