#pragma once

#include <memory>
#include <string>

#include "core/connector/output_format.hpp"

namespace frun {

/// The names of the view's columns that give each message its other parts; empty for none.
struct MessageColumns {
  std::string key_column;
  std::string headers_column;
  std::string timestamp_column;
  std::string partition_column;
};

/// A format whose values `format` writes, from all columns but the headers' and the partition's.
/// Just `format`, if no column is named.
std::unique_ptr<OutputFormat> with_message_columns(std::unique_ptr<OutputFormat> format,
                                                   const MessageColumns& columns);

}  // namespace frun
