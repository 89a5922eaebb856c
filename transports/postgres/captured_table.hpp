#pragma once

#include "transports/postgres/postgres_catalog.hpp"

namespace frun {

/// The table whose snapshot was taken, and the types with which its rows have been read.
struct CapturedTable {
  uint32_t oid = 0;
  /// For each column of our table, as in PostgresField. The type is 0 if it has no field.
  std::vector<uint32_t> types;
  /// Empty in state that has not recorded them.
  std::vector<int32_t> modifiers;

  static CapturedTable of(uint32_t oid, std::span<const PostgresField> fields,
                          const FieldPlaces& places);
  static CapturedTable unpack(std::string_view note);
  std::string pack() const;

  enum class Change : uint8_t { None, Added, Gone, Retyped };
  /// What has become of `column` in `later`. A limit that has only been raised is no change, since
  /// PostgreSQL leaves the values alone.
  Change change_of(size_t column, const CapturedTable& later) const;

  bool operator==(const CapturedTable&) const = default;
};

}  // namespace frun
