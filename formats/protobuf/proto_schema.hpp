#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/data/error.hpp"
#include "formats/protobuf/proto_types.hpp"

namespace frun {

struct RegisteredSchema;

/// A schema cannot be read, or does not fit what it is asked for.
class ProtoError : public RunError {
 public:
  using RunError::RunError;
};

/// A .proto file, as a schema registry takes it.
struct ProtoSource {
  std::string name;
  std::string text;
  /// Without those that every registry knows.
  std::vector<std::string> imports;
};

/// The message types of some .proto files. Immutable. Whatever fails throws ProtoError.
///
/// Google's well-known types, its Date and TimeOfDay, and Confluent's Decimal and options need no
/// file.
class ProtoSchema {
 public:
  using Ptr = std::shared_ptr<const ProtoSchema>;

  static constexpr size_t kMaxFileBytes = size_t{64} << 20;
  /// Of a chain of imports.
  static constexpr size_t kMaxImportDepth = 100;

  /// What `protoc --descriptor_set_out` writes.
  static Ptr from_descriptor_set(const std::filesystem::path& path);
  /// Imports are looked for in `folders`, and then in the file's own. `imports`, if given, learns
  /// where they were found.
  static Ptr from_proto_file(const std::filesystem::path& path,
                             std::vector<std::filesystem::path> folders,
                             std::vector<std::filesystem::path>* imports = nullptr);
  /// Each text is source, or a FileDescriptorProto in base64.
  static Ptr from_registry(const RegisteredSchema& schema);

  ProtoSchema(const ProtoSchema&) = delete;
  ~ProtoSchema();

  /// By its full name, or an end of it that no other has. For an empty name, the only message at
  /// the top of the main file.
  const ProtoMessage& message(std::string_view name) const;
  /// The message of the main file that has these ProtoMessage::indexes.
  const ProtoMessage& message_at(std::span<const int64_t> indexes) const;

  /// The file that declares `message`, after all that it imports and a registry does not know.
  std::vector<ProtoSource> sources(const ProtoMessage& message) const;

 private:
  class Files;

  explicit ProtoSchema(std::unique_ptr<Files> files);

  std::unique_ptr<Files> files_;
};

}  // namespace frun
