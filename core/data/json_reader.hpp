#pragma once

#include <functional>
#include <memory>

#include "core/data/nested.hpp"

namespace frun {

/// Reads JSON text as a value of any type. Keep one for each thread: it then stops allocating.
///
/// An ARRAY is an array, a MAP an object, and a ROW an object or an array of its fields. Members
/// match unquoted fields in any case, and others are ignored. A VARIANT is any JSON value, and its
/// numbers stay exact. `null` is NULL; but it is JSON's null within a VARIANT, and for one that is
/// the whole value or a NOT NULL field.
class JsonReader {
 public:
  JsonReader();
  JsonReader(JsonReader&&) noexcept;
  JsonReader& operator=(JsonReader&&) noexcept;
  ~JsonReader();

  /// The value, valid until the next call; or nothing, if `text` is not JSON for a `type`.
  std::optional<Item> read(const DataType& type, std::string_view text);
  /// As `read`, for the value at the front of `text`, which it removes. It may hold `max_nesting`
  /// levels of arrays and objects.
  std::optional<Item> take(const DataType& type, std::string_view& text, int max_nesting);
  /// As `take`, but only checks that the value is JSON.
  bool skip(std::string_view& text, int max_nesting);

  /// Reads each DATE, TIME and TIMESTAMP from now on, from a string or from a number's text.
  using TimeParser = std::function<bool(TypeId, std::string_view, int64_t&)>;
  void set_time_parser(TimeParser parser);

  /// Why the last call failed, and where in the value, which is called `name`.
  std::string error(std::string_view name = "$") const;

 private:
  class Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace frun
