#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "core/connector/input_format.hpp"
#include "core/connector/mapping.hpp"
#include "formats/avro/avro_schema.hpp"

namespace frun {

/// How to get a value of one SQL type from a value of one Avro type.
struct AvroReading {
  enum class Kind : uint8_t {
    Scalar,
    // Scalars that mostly need no conversion.
    Integer,
    Double,
    Text,
    JsonText,  ///< A string that holds a VARIANT's JSON.
    Days,      ///< A plain int that holds a DATE.
    Variant,
    AsJson,  ///< A record, an array or a map, as text.
    Array,
    Map,
    Row,
    Union,
    Mismatch,
    // These lie on the way to a path's end.
    IntoField,
    IntoEntry,
    IntoElement,
    Absent,
  };

  /// A field of a record, and the field of the ROW that takes it, if any.
  struct RowField {
    const AvroNode* node = nullptr;
    const AvroReading* reading = nullptr;
    const Field* field = nullptr;
    size_t place = 0;
  };

  Kind kind = Kind::Mismatch;
  const AvroNode* node = nullptr;
  const DataType* type = nullptr;
  /// Of an Integer.
  ExactRange range{};
  /// For each branch of a union, or the one inside.
  std::vector<const AvroReading*> members;
  std::vector<RowField> fields;
  /// Those take all fields of the ROW, in order.
  bool in_order = false;
  /// The field, element or entry that a path leads into.
  size_t index = 0;
  std::string key;
};

/// What to do with one field of a record.
struct AvroStep {
  enum class Op : uint8_t {
    SkipLong,
    SkipBytes,
    Skip,
    // These store the value as it comes.
    Integer,
    Boolean,
    Float,
    Double,
    Decimal,
    Text,
    Binary,
    /// Follows `reading`.
    Read,
    /// The same, along a path, and stays at the field's start.
    Peek,
  };
  static constexpr uint32_t kNoColumn = ~uint32_t{0};
  static constexpr uint8_t kNotNullable = 2;

  Op op = Op::Skip;
  /// For a union of two with "null": the index of that, which comes first.
  uint8_t null_branch = kNotNullable;
  uint32_t column = kNoColumn;
  /// An Integer or a Decimal is within these bounds. The first is stored times `factor`.
  int64_t min = 0;
  int64_t max = 0;
  int64_t factor = 1;
  /// After the null branch.
  const AvroNode* node = nullptr;
  const AvroReading* reading = nullptr;
};

/// The table that an Avro input feeds, and how.
struct AvroDestination {
  DecodeTarget target;
  Mapping mapping;
  bool debezium = false;
  /// The values are keys of tombstones, and one that is no record is the key's one column.
  bool is_keys = false;
};

/// How records of one writer's schema become rows. Compiled once, and shared by all workers.
class AvroPlan {
 public:
  /// Where the parts of a Debezium event are, among the fields of the schema.
  struct Envelope {
    size_t before = 0;
    size_t after = 0;
    size_t op = 0;
  };

  /// Throws AvroSchemaError if no record could be read.
  AvroPlan(AvroSchemaPtr schema, std::shared_ptr<const AvroDestination> destination);

  const AvroNode& root() const { return schema_->root(); }
  const std::optional<Envelope>& envelope() const { return envelope_; }
  /// For the record, or for an event's `after`.
  const std::vector<AvroStep>& steps() const { return steps_; }
  const std::vector<AvroStep>& before_steps() const { return before_steps_; }

 private:
  class Compiler;

  AvroSchemaPtr schema_;
  std::shared_ptr<const AvroDestination> destination_;
  std::deque<AvroReading> readings_;
  std::optional<Envelope> envelope_;
  std::vector<AvroStep> steps_;
  std::vector<AvroStep> before_steps_;
};

/// Throws AvroSchemaError if `root` is no Debezium envelope.
AvroPlan::Envelope find_debezium_envelope(const AvroNode& root);

}  // namespace frun
