#pragma once

#include "core/connector/output_format.hpp"
#include "transports/postgres/postgres_text.hpp"

namespace frun {

/// Under PostgresLayout::Mode::Keyed, these start the lines that are not plain inserts. No row of
/// COPY starts so. A delete has only the key.
inline constexpr std::string_view kUpsertMark = "\\u";
inline constexpr std::string_view kDeleteMark = "\\d";

/// How a view's changes become lines of COPY's text format.
struct PostgresLayout {
  enum class Mode : uint8_t {
    Append,  ///< Each line is a new row.
    Keyed,   ///< Each line changes the row that has its key.
    Log,     ///< Each line is a new row that tells of a change, and ends with its kind and time.
  };
  struct Column {
    /// In the view.
    size_t index = 0;
    PostgresShape shape;
  };

  Mode mode = Mode::Append;
  /// Under Keyed, the first `key_size` are the key.
  std::vector<Column> columns;
  size_t key_size = 0;
  /// Under Log, the time is a timestamp, and not a number of microseconds.
  bool logs_timestamps = false;
};

/// `layout` must outlive it.
std::unique_ptr<Encoder> make_postgres_encoder(const EncodeTarget& target,
                                               const PostgresLayout& layout);

}  // namespace frun
