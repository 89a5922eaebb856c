#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/connector/chunk.hpp"
#include "core/connector/format_context.hpp"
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
  std::string view;
  /// Empty unless the sink writes a topic.
  std::string topic;
  /// The columns of the output's `index`, and its name. Empty without one.
  std::vector<size_t> index;
  std::string index_name;
  /// Columns that tell the view's rows apart: its `index`, else an inferred unique key. Nothing
  /// without either, and empty for a view of at most one row.
  std::optional<std::vector<size_t>> key;
  /// The sink gives messages their keys, from a column.
  bool is_keyed_by_sink = false;
  /// The `key_hashes` tell which row each message holds, so must reach the chunk beside any keys.
  bool traces_rows = false;

  /// A message may stand for its key's row, and a tombstone for the lack of one.
  bool takes_upserts() const { return !topic.empty() && !index.empty(); }
  /// Each key of its `index` has a row that may be replaced.
  bool has_updates() const { return !index.empty() && !append_only; }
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

  /// Sees each encoded chunk in the order of output, on one thread, and may number its records.
  virtual void sequence(OutputChunk& /*chunk*/) {}
};

/// An output format with its options.
class OutputFormat {
 public:
  virtual ~OutputFormat() = default;

  /// Why it cannot write this view, or nothing.
  virtual std::string check(const EncodeTarget& /*target*/) const { return {}; }

  /// The columns by which it keys its messages, if its options name any. They stand for an `index`.
  virtual std::vector<size_t> key_columns(const Schema& /*schema*/) const { return {}; }

  /// It writes a key's delete and insert as one update. If the target has a `key`, the two are then
  /// adjacent and in one batch, and two inserts of a key in one step stop the run.
  virtual bool pairs_changes(const EncodeTarget& /*target*/) const { return false; }

  /// That of one message, for a Content-Type.
  virtual std::string_view media_type() const { return "application/octet-stream"; }

  /// What starts each message, such as a CSV header.
  virtual std::string message_header(const EncodeTarget& /*target*/) const { return {}; }

  /// Called once before `make_encoder`, and only when output is to be written.
  virtual void attach(const FormatContext& /*context*/) {}

  virtual std::unique_ptr<Encoder> make_encoder(const EncodeTarget& target) const = 0;
};

}  // namespace frun
