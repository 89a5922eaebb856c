#pragma once

#include <memory>

#include "core/data/nested.hpp"

namespace frun {

/// Reads JSON text as a value of any type. Keep one for each thread: it then stops allocating.
///
/// An ARRAY is an array, a MAP an object, and a ROW an object or an array of its fields. Members
/// match unquoted fields in any case, and others are ignored. A VARIANT is any JSON value, and its
/// numbers stay exact. `null` is NULL, but JSON's null where a VARIANT is expected.
class JsonReader {
 public:
  JsonReader();
  JsonReader(JsonReader&&) noexcept;
  JsonReader& operator=(JsonReader&&) noexcept;
  ~JsonReader();

  /// The value, valid until the next call; or nothing, if `text` is not JSON for a `type`.
  std::optional<Item> read(const DataType& type, std::string_view text);
  /// Why the last `read` failed, and where in the value.
  std::string error() const;

 private:
  class Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace frun
