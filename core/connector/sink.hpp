#pragma once

#include <exception>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>

#include "core/connector/chunk.hpp"
#include "core/connector/file_system.hpp"
#include "core/connector/output_format.hpp"
#include "core/connector/replica.hpp"
#include "core/connector/warning.hpp"

namespace frun {

struct ConnectorRegistry;

struct SinkInfo {
  /// Takes separate messages, not a byte stream.
  bool takes_messages = false;
  /// Wants no bytes: the view is computed, and not encoded.
  bool discards = false;
  bool is_standard_output = false;
  /// Steps of any size are sorted, so a replay gives the same order on any number of workers.
  bool repeatable_order = false;
  /// The local file that it writes.
  std::optional<std::filesystem::path> file;
  /// The topic or the table that it writes.
  std::string topic;
  /// Its other options that decide where a row lies, in words. State lasts only while they stay.
  std::string placement;
};

/// What a sink is told in a run that keeps state. It is then given again all steps after the
/// snapshot's, unless `committed_step` says that it has them.
struct SinkRecovery {
  /// The same for each run on this state, and unlike that of any other sink or state. Markers in
  /// the outside world carry it.
  std::string id;
  /// What `checkpoint` returned for the snapshot; nothing if the sink is new.
  std::optional<std::string> mark;
  /// In the state folder, for what the sink must remember between snapshots. It may be missing, or
  /// be left from other state.
  std::filesystem::path file;
};

/// A row that a sink's destination cannot hold.
struct RefusedRow {
  uint64_t step = 0;
  std::string reason;
  std::string record;
};

/// What a sink needs while it waits for the outside world.
struct SinkContext {
  /// Tells the user of trouble that is being retried.
  Warn warn = [](std::string_view /*text*/) {};
  /// Makes an `open` that is still waiting fail. Deliveries go on regardless.
  std::stop_token stop;
  /// The run is meant to end, so retries must too.
  bool once = true;
  FileSystem* files = &local_file_system();
  std::optional<SinkRecovery> recovery;
  /// The view, as the format sees it.
  EncodeTarget target;
  /// See OutputFormat::media_type.
  std::string_view media_type;
  /// The largest Source::partition_count of the inputs. Only for `open`.
  std::function<int32_t()> source_partitions = [] { return 0; };
  /// See OutputFormat::message_header.
  std::string message_header;
  /// Keeps rows in the rejects file, and returns once they are durable. Those that a replay gives
  /// again are not repeated. Throws RunError.
  std::function<void(std::span<const RefusedRow>)> reject;
};

/// Thrown by a sink whose reader has gone, as in `| head`. The run ends quietly.
class OutputClosed : public std::exception {};

/// An output transport: bytes to the outside world. Constructing one touches nothing. After
/// `open`, all calls come from the sink's own thread, and may block. Failures are RunErrors.
class Sink {
 public:
  virtual ~Sink() = default;

  virtual SinkInfo info() const = 0;
  /// For a transport whose protocol says how rows are written, and which so takes no `format`: the
  /// one that the workers encode with, which may be a registered one. Called once, while the spec
  /// is read. The sink outlives it.
  virtual std::unique_ptr<OutputFormat> own_format(const ConnectorRegistry& /*registry*/) {
    return nullptr;
  }
  /// For a transport that takes more from each row than the user's `format` writes. Called once,
  /// while the spec is read.
  virtual std::unique_ptr<OutputFormat> wrap_format(std::unique_ptr<OutputFormat> format) const {
    return format;
  }
  /// Other replicas write the same output. Called at most once, while the spec is read.
  virtual void share(Replica /*replica*/) {}
  /// Called before `open`.
  virtual void attach(const SinkContext& /*context*/) {}
  virtual void open() = 0;
  /// Precedes the first `write` of a step, so all steps before it are whole.
  virtual void begin_step(uint64_t /*step*/) {}
  virtual void write(const OutputChunk& chunk) = 0;
  /// Called between steps when nothing more is queued. Returns once all that was written has been
  /// delivered.
  virtual void flush() = 0;

  // These are called only in a run that keeps state. Steps are numbered from 1, and are in the
  // journal before a sink sees them.

  /// After `open`: the last step that it is known to hold whole, of a sink that commits steps.
  virtual std::optional<uint64_t> committed_step() const { return std::nullopt; }
  /// Follows the last `write` of a step.
  virtual void end_step(uint64_t /*step*/) {}
  /// All the journal's steps have been given again; those that follow are new.
  virtual void end_replay() {}
  /// Called after a `flush`. Makes all that was written durable, and returns the mark from which
  /// a later run goes on. With an empty one, each run starts a stream of its own.
  virtual std::string checkpoint() { return {}; }

  /// Called once, after a last `flush`.
  virtual void close() = 0;
};

}  // namespace frun
