#pragma once

#include <deque>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "formats/debezium.hpp"
#include "formats/registry/schema_registry.hpp"

namespace frun {

/// The most records, arrays and maps that may enclose one another, in a schema's text or in a
/// value.
inline constexpr int kMaxAvroNesting = 100;
inline constexpr size_t kMaxAvroSchemaBytes = size_t{16} << 20;

enum class AvroType : uint8_t {
  Null,
  Boolean,
  Int,
  Long,
  Float,
  Double,
  Bytes,
  String,
  Fixed,
  Enum,
  Array,
  Map,
  Record,
  Union,
};

using AvroMeaning = ConnectMeaning::Kind;

/// One type of a schema. Records may contain themselves.
struct AvroNode {
  AvroType type = AvroType::Null;
  /// From `logicalType`, or else `connect.name`.
  ConnectMeaning logical;
  int precision = 0;
  int scale = 0;
  /// Of a fixed.
  size_t size = 0;
  /// The full name of a record, an enum or a fixed.
  std::string name;
  /// A record's fields, a union's branches, or the one type in an array or a map.
  std::vector<const AvroNode*> members;
  /// Of a record's fields, or an enum's symbols.
  std::vector<std::string> names;

  AvroMeaning meaning() const { return logical.kind; }
  bool is_scalar() const {
    return type < AvroType::Array || meaning() == AvroMeaning::VariableDecimal;
  }
  /// The place of "null" in a union, or -1.
  int null_branch() const;
  /// The other type of a union of two with "null"; else this one.
  const AvroNode& without_null() const;
  /// Of a record; the number of fields if there is none.
  size_t field_index(std::string_view field) const;
  /// For messages.
  std::string describe() const;
};

/// Says why a schema is invalid, or does not fit its use.
class AvroSchemaError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class AvroSchema {
 public:
  /// `dependencies` define names that `text` may use. Throws AvroSchemaError.
  explicit AvroSchema(std::string text,
                      std::span<const RegisteredSchema::Dependency> dependencies = {});
  AvroSchema(const AvroSchema&) = delete;
  AvroSchema& operator=(const AvroSchema&) = delete;

  const AvroNode& root() const { return *root_; }
  const std::string& text() const { return text_; }

 private:
  std::string text_;
  std::deque<AvroNode> nodes_;
  const AvroNode* root_ = nullptr;
};

using AvroSchemaPtr = std::shared_ptr<const AvroSchema>;

}  // namespace frun
