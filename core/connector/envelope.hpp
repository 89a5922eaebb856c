#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/connector/chunk.hpp"

namespace frun {

/// What a message has beside its value. Parts that nobody reads may be left out.
///
/// A chunk has an envelope for each of its messages, or for none. They are packed after the last
/// message, so the journal keeps them with the bytes, and their form is part of the state's format.
struct Envelope {
  /// It has no value. In a chunk, its key stands in that place.
  bool is_tombstone = false;
  /// In milliseconds since 1970.
  std::optional<int64_t> timestamp;
  std::optional<std::string_view> key;
  /// An item of `header_list_type()`.
  std::optional<std::string_view> headers;

  /// At least as many bytes as `pack` adds.
  size_t max_packed_size() const;
  void pack(std::string& out) const;
};

/// ROW(name VARCHAR, value VARBINARY) ARRAY: a message's headers, in order and with repeats.
const DataType& header_list_type();

/// Those of its messages, or none. They point into its bytes.
std::vector<Envelope> unpack_envelopes(const InputChunk& chunk);

}  // namespace frun
