#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/connector/options.hpp"
#include "formats/protobuf/proto_schema.hpp"
#include "formats/registry/registry_options.hpp"

namespace frun {

enum class ProtoFraming : uint8_t { Message, Delimited, Confluent };

/// What reading and writing Protobuf share.
struct ProtoOptions : RegistryOptions {
  std::optional<std::filesystem::path> descriptor_file;
  std::optional<std::filesystem::path> proto_file;
  std::vector<std::filesystem::path> import_paths;
  std::string type_name;
  std::optional<ProtoFraming> framing;
  std::optional<std::string> weight_field;

  /// Set by `load_proto_options`, if a file is given.
  ProtoSchema::Ptr schema;
  const ProtoMessage* type = nullptr;

  /// `messages`: the transport carries them, and not a byte stream.
  ProtoFraming framing_of(bool messages) const {
    if (has_registry()) return ProtoFraming::Confluent;
    return framing.value_or(messages ? ProtoFraming::Message : ProtoFraming::Delimited);
  }
  /// Null without the option. Throws ProtoError unless `message` has such a signed integer.
  const ProtoField* find_weight_field(const ProtoMessage& message) const;
};

void read_import_paths(ProtoOptions& options, const ConfigNode& node, const OptionContext& context);
/// For the `validate` hook: reads the schema's file. `needs_file`: a registry is not enough.
void load_proto_options(ProtoOptions& options, const OptionCheck& check, bool needs_file);

template <class Options>
ConnectorSpec<Options> proto_spec(std::string summary) {
  ConnectorSpec<Options> spec("protobuf", std::move(summary));
  spec.optional("descriptor_file", &ProtoOptions::descriptor_file,
                "What `protoc --include_imports --descriptor_set_out` wrote.")
      .optional("proto_file", &ProtoOptions::proto_file, "A .proto file, in place of that.")
      .custom("import_paths", "list of paths",
              "Folders in which imports are looked for, before that of `proto_file`.",
              read_import_paths)
      .spec_only()
      .optional("type_name", &ProtoOptions::type_name,
                "The message type, with or without its package. Unset, the file's only one.")
      .choice("framing", &ProtoOptions::framing,
              "Bare messages, each after its length as a varint, or each after its schema's id. "
              "Unset: `confluent` with a registry, `delimited` in a byte stream, else `message`.",
              {{"message", ProtoFraming::Message},
               {"delimited", ProtoFraming::Delimited},
               {"confluent", ProtoFraming::Confluent}})
      .optional("weight_field", &ProtoOptions::weight_field,
                "A signed integer field that holds each change's weight, which is negative for a "
                "delete. Unset, every message is an insert.");
  return spec;
}

}  // namespace frun
