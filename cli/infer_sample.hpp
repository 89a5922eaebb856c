#pragma once

#include <string>
#include <vector>

#include "core/connector/source.hpp"

namespace frun {

/// The start of an input, as its source gave it.
struct SampledBytes {
  /// The messages, or the first stream that is not empty.
  std::vector<std::string> pieces;
  bool is_messages = false;
  /// The input goes on.
  bool has_more = false;
  /// It stops within a stream.
  bool is_cut_off = false;
};

/// Reads `records` messages, or as much of a stream as that many records are likely to take.
SampledBytes sample_source(Source& source, size_t records);

}  // namespace frun
