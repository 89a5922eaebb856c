#pragma once

#include <memory>
#include <string>

#include "core/connector/chunk.hpp"
#include "core/data/batch.hpp"

namespace frun {

/// The view that an output writes.
struct EncodeTarget {
  Schema schema;
  bool append_only = false;
  /// The rows are the view's contents (--final), not changes: every weight is positive.
  bool final_contents = false;
  /// The sink takes messages, so `OutputChunk::message_ends` must be filled.
  bool messages = false;
};

/// Turns rows into bytes. Many workers call it at once.
class Encoder {
 public:
  virtual ~Encoder() = default;

  /// What starts a byte stream, such as a CSV header.
  virtual std::string header() const { return {}; }

  /// Appends `batch`, in order, to `out`. `key_hashes` is empty, or has one for each row. Then
  /// each message's goes to `out.key_hashes`, and only rows with equal ones share a message.
  /// Throws RunError for a value that the format cannot hold.
  virtual void encode(const Batch& batch, std::span<const uint64_t> key_hashes,
                      OutputChunk& out) const = 0;
};

/// An output format with its options.
class OutputFormat {
 public:
  virtual ~OutputFormat() = default;

  /// Why it cannot write this view, or nothing.
  virtual std::string check(const EncodeTarget& /*target*/) const { return {}; }

  virtual std::unique_ptr<Encoder> make_encoder(const EncodeTarget& target) const = 0;
};

}  // namespace frun
