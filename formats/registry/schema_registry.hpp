#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/connector/format_context.hpp"
#include "formats/registry/registry_options.hpp"

namespace frun {

enum class SchemaType : uint8_t { Avro, Protobuf, Json };

/// "Avro", "Protobuf" or "JSON Schema".
std::string_view schema_type_name(SchemaType type);

/// How one schema names another.
struct SchemaReference {
  /// An Avro type's full name, or the path in a Protobuf import.
  std::string name;
  std::string subject;
  int32_t version = 0;
};

struct RegisteredSchema {
  struct Dependency {
    /// As in SchemaReference.
    std::string name;
    std::string text;
  };

  SchemaType type = SchemaType::Avro;
  /// JSON, or the source of a .proto file.
  std::string text;
  /// All that it refers to, directly or not. Each comes once, and after those that it refers to.
  std::vector<Dependency> dependencies;
};

/// A client of a Confluent schema registry. Constructing one touches nothing. Thread-safe.
///
/// Calls block, so belong in a Framer or in `make_encoder`. An outage is retried, over all URLs in
/// turn: without end, or under `FormatContext::once` for `registry_retry_timeout_secs`. Any other
/// failure, such as refused credentials, is a RunError. No message shows credentials.
class SchemaRegistry {
 public:
  static constexpr size_t kMaxResponseBytes = size_t{16} << 20;
  /// Of one schema, directly or not.
  static constexpr size_t kMaxDependencies = 256;

  SchemaRegistry(RegistryOptions options, FormatContext context);

  /// Null if the registry has no schema with this id, which makes the message a bad record. Either
  /// answer is kept. Throws ReadingStopped on a stop.
  std::shared_ptr<const RegisteredSchema> find(uint32_t id);

  /// Registers a schema, or finds that it is registered, and returns its id. Retries always end,
  /// and a stop is a RunError.
  uint32_t publish(const std::string& subject, SchemaType type, std::string_view text,
                   const std::vector<SchemaReference>& references = {});

  /// As `publish`, for a schema that others will refer to by `name`.
  SchemaReference publish_dependency(std::string name, const std::string& subject, SchemaType type,
                                     std::string_view text,
                                     const std::vector<SchemaReference>& references = {});

 private:
  class Exchange;

  const RegistryOptions options_;
  const FormatContext context_;
  std::mutex mutex_;
  /// The URL that answered last.
  size_t url_ = 0;
  std::map<uint32_t, std::shared_ptr<const RegisteredSchema>> schemas_;
};

}  // namespace frun
