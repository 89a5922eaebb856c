#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/connector/chunk.hpp"
#include "core/connector/format_context.hpp"
#include "core/connector/inference.hpp"
#include "core/connector/metadata_field.hpp"
#include "core/connector/time_reading.hpp"
#include "core/data/batch.hpp"

namespace frun {

class MetadataDefaults;

/// What an input makes of messages that have no value.
enum class Tombstones : uint8_t {
  AreSkipped,
  Delete,   ///< Each deletes the row that its key names.
  AreRows,  ///< Each inserts a row of defaults.
};

/// The table that an input feeds.
struct DecodeTarget {
  std::string table;
  Schema schema;
  /// For each column: the value of an absent field.
  std::vector<Value> defaults;
  /// A delete or an update needs only these columns. Empty for a keyless table, which takes no
  /// updates.
  std::vector<size_t> primary_key;
  /// Deletes and updates are rejected.
  bool append_only = false;
  /// The columns to decode, in ascending order. Other columns' values are skipped unread.
  std::vector<size_t> columns;
  /// Whether batches need `DecodedBatch::records`.
  bool locate_records = false;
  /// For each column, or empty. A format fills it in its own copy, from Mapping::times.
  std::vector<TimeReading> times;
  /// Likewise, from MappingOptions.
  std::optional<char> decimal_separator;
  /// Null unless some defaults differ from row to row. They go before those in `defaults`.
  std::shared_ptr<const MetadataDefaults> metadata;
  Tombstones tombstones = Tombstones::AreSkipped;
  /// A delete inserts its row, and only the metadata tells what it was.
  bool soft_delete = false;
  /// `on_conflict: ignore`, which an update must not get round as a delete and an insert.
  bool ignores_conflicts = false;
  /// From MappingOptions, in a format's own copy.
  bool ignores_truncate = false;
  /// The first column with LATENESS. A source that is free to order its rows sorts them by it.
  std::optional<size_t> time_column;
};

struct DecodedBatch {
  /// The target's `columns`, in input order.
  Batch rows;
  /// Only with `locate_records`; Int64. For each row, its record within the chunk's bytes, as
  /// `offset << 32 | size`.
  Column records;
  /// Only for a table with a primary key; String. NULL, except for a partial update (of weight
  /// 1): there, bit `i % 8` of byte `i / 8` says whether `rows.columns[i]` was given.
  Column updated_columns;
};

/// Receives what a decoder makes of one chunk.
class DecodeOutput {
 public:
  virtual ~DecodeOutput() = default;

  virtual void rows(DecodedBatch batch) = 0;
  /// `record` is the whole record, and points into the chunk's bytes.
  virtual void reject(std::string_view record, std::string reason) = 0;
  /// As `reject`, for a record after which the table could never be right again. It stops the run,
  /// unless it came in a request.
  virtual void halt(std::string_view record, std::string reason) {
    reject(record, std::move(reason));
  }
  /// First of all, for a chunk whose records are compressed: they lie in `plain` instead.
  virtual void unpacked(const InputChunk& /*plain*/) {}
};

/// Turns chunks into rows. Many workers call it at once, each with a chunk of its own.
class Decoder {
 public:
  virtual ~Decoder() = default;

  /// Never throws for bad input: a malformed record is rejected, and costs only itself.
  virtual void decode(const InputChunk& chunk, DecodeOutput& out) const = 0;

  /// The input has turned out to hold only inserts, and will reject anything else from now on.
  virtual bool inserts_only() const { return false; }
};

/// Finds where the records of one stream end, and learns from its start what decoding needs
/// (a header, the form of its records). Runs on the source's thread, so must be much quicker than
/// decoding. Throws RunError if the stream as a whole cannot be read.
class Framer {
 public:
  struct Cut {
    /// Leading bytes that are no record, such as a byte-order mark or a header.
    size_t skip = 0;
    /// Bytes of whole records after those.
    size_t size = 0;
    /// How many records they are; counted only under a limit.
    size_t records = 0;
  };
  static constexpr size_t kNoLimit = ~size_t{0};

  virtual ~Framer() = default;

  /// Takes as many whole records as it can, up to `max_records`, from the front of `bytes`, which
  /// start where the last cut ended. With `at_end` no more bytes follow, and all must be taken
  /// (over several calls, under a limit). Records and rejects must not depend on where cuts fall.
  /// kChunkPadding readable bytes follow `bytes`.
  virtual Cut cut(std::string_view bytes, bool at_end, size_t max_records) = 0;

  /// For transports of messages, in place of `cut`: sees each message, in order.
  virtual void observe_message(std::string_view /*bytes*/) {}
  /// In place of that: sees the key of each tombstone that is not skipped.
  virtual void observe_key(std::string_view /*bytes*/) {}

  /// What it knows at the end of the last cut or message (a header, the form of records, being
  /// inside an array), as bytes that are kept in the state folder. Called for each chunk.
  virtual std::string save() const { return {}; }
  /// Makes a new framer go on, and give the same decoder, as the one that saved `state` did.
  virtual void restore(std::string_view /*state*/) {}

  /// The decoder for all that was cut or observed so far.
  virtual std::shared_ptr<const Decoder> decoder() = 0;
};

/// For input that comes only as messages or tickets, which need nothing else to be decoded.
class FixedFramer final : public Framer {
 public:
  explicit FixedFramer(std::shared_ptr<const Decoder> decoder) : decoder_(std::move(decoder)) {}

  Cut cut(std::string_view /*bytes*/, bool /*at_end*/, size_t /*max_records*/) override {
    FRUN_UNREACHABLE();
  }
  std::shared_ptr<const Decoder> decoder() override { return decoder_; }

 private:
  std::shared_ptr<const Decoder> decoder_;
};

/// An input format with its options.
class InputFormat {
 public:
  virtual ~InputFormat() = default;

  /// Why it cannot feed a table with these columns, or nothing.
  virtual std::string check(const Schema& /*schema*/) const { return {}; }

  /// Sees the input's first bytes before planning, where the source can give them.
  virtual void preview(const Schema& /*schema*/, std::string_view /*head*/) {}

  /// A `preview` could still make `can_delete` false.
  virtual bool awaits_preview() const { return false; }

  /// Nothing for a binary format, whose bytes stay as they are. Else the `encoding` option, which
  /// is empty for UTF-8, or for what a byte-order mark says.
  virtual std::optional<std::string> text_encoding() const { return std::nullopt; }

  /// A line's number helps to find a record in a byte stream.
  virtual bool has_lines() const { return true; }

  /// False promises that every record is an insert.
  virtual bool can_delete() const = 0;

  /// Its changes make sense only from the first one on, so a log is read from there by default.
  virtual bool needs_history() const { return false; }

  /// What it adds to CONNECTOR_METADATA().
  virtual std::vector<MetadataField> metadata() const { return {}; }

  /// Called once before `make_framer`, and only when input is to be read.
  virtual void attach(const FormatContext& /*context*/) {}

  /// One for each byte stream, or one for all of a source's messages.
  virtual std::unique_ptr<Framer> make_framer(const DecodeTarget& target) const = 0;

  /// The table that the sample's records fit. Throws RunError if it cannot tell.
  virtual InferredTable infer(const Sample& /*sample*/) const {
    throw RunError("this format has no schema to infer");
  }
};

}  // namespace frun
