#pragma once

#include <memory>
#include <string>

#include "core/connector/output_format.hpp"

namespace frun {

/// How a row's key columns become one key. Different values never give the same one.
struct RedisKeyStyle {
  std::string key_prefix;
  /// Starts with neither a backslash nor a letter, which NULL's `\N` needs for itself.
  std::string key_separator = ":";
};

/// Encodes changes as Redis commands, one a message: a DEL and an MSET for each batch. `values`
/// writes the rows, as it would for --final.
std::unique_ptr<OutputFormat> make_redis_format(std::unique_ptr<OutputFormat> values,
                                                RedisKeyStyle style);

}  // namespace frun
