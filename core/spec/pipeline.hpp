#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/connector/config.hpp"
#include "core/connector/input_format.hpp"
#include "core/connector/output_format.hpp"
#include "core/connector/sink.hpp"
#include "core/connector/source.hpp"
#include "core/plan/program.hpp"
#include "core/spec/log_format.hpp"
#include "core/spec/secrets.hpp"

namespace frun {

enum class InputType : uint8_t { Stream, Table, GlobalTable };

/// In the order in which inputs start.
enum class Priority : uint8_t { Application, Highest, High, Standard, Low };

/// What each replica reads of an input.
enum class InputShare : uint8_t { Whole, Part, FirstOnly };

/// When an input starts.
struct StartRules {
  Priority priority = Priority::High;
  std::vector<std::string> labels;
  /// Labels of the inputs that it waits for.
  std::vector<ConfigNode> after;
};

struct InputConnector {
  /// Unique in the pipeline.
  std::string name;
  /// Its `name` attribute, or else its transport's name.
  std::string local_name;
  std::string transport;
  size_t table = 0;
  std::unique_ptr<Source> source;
  std::unique_ptr<InputFormat> format;
  /// The most records that one step takes from it; for a source of messages, the most messages.
  std::optional<size_t> max_batch_size;
  std::optional<size_t> max_queued_records;
  std::optional<size_t> max_queued_bytes;
  /// `on_error: stop`.
  bool stop_on_error = false;
  /// A tombstone deletes the row that its key names.
  bool tombstones_delete = false;
  /// Deletes are inserted, and marked in the metadata.
  bool soft_delete = false;
  /// At the start of each run.
  bool paused = false;
  InputType type = InputType::Stream;
  /// `on_conflict: ignore`.
  bool ignores_conflicts = false;
  StartRules start;
  InputShare share = InputShare::Whole;
  /// Its transport and format, as far as state depends on them.
  std::string signature;
  /// Where its transport is named.
  Span span;
};

/// An output's changes are held back until there are so many, or the first is so old.
struct OutputBufferLimits {
  size_t max_records = 0;
  std::optional<std::chrono::milliseconds> max_time;
};

struct OutputConnector {
  /// Unique in the pipeline.
  std::string name;
  std::string local_name;
  std::string transport;
  size_t view = 0;
  std::unique_ptr<Sink> sink;
  /// Null for a sink that discards.
  std::unique_ptr<OutputFormat> format;
  /// The columns of its `index`; empty without one.
  std::vector<size_t> index;
  std::optional<size_t> max_queued_bytes;
  std::optional<size_t> max_queued_records;
  /// Where it is new to the state, or has changed, it starts with its view's contents.
  bool send_snapshot = false;
  std::optional<OutputBufferLimits> buffer;
  /// At the start of each run.
  bool paused = false;
  std::string signature;
  /// Where its transport and its format are named.
  Span span;
  Span format_span;

  /// It can hold changes back, and so be paused.
  bool has_buffer() const { return buffer || paused; }
};

/// The Kafka topic through which replicas exchange rows. Each reads the partition of its index.
struct RepartitionTopic {
  std::string name;
  std::unique_ptr<Source> inbox;
  /// Only its `name` and its `sink` are set.
  OutputConnector outbox;
  /// What replicas of one pipeline must agree on, besides the plan.
  std::string connectors;
  /// The spec has not named it, so it holds nothing of others, and may be purged.
  bool is_own = false;
  /// The same in all replicas that were started together, and in their restarts; or empty.
  std::string job_id;
};

/// Where and how the HTTP API is served.
struct HttpSettings {
  /// A name or an address, without brackets.
  std::string host = "127.0.0.1";
  /// 0 asks for any free port.
  uint16_t port = 8080;
  /// Never empty unless the host is loopback.
  std::string token;
  /// Both or neither, as PEM.
  std::filesystem::path tls_certificate;
  std::filesystem::path tls_key;
  size_t max_body_bytes = size_t{64} << 20;
  size_t max_header_bytes = size_t{32} << 10;
  size_t max_connections = 512;
  /// How long a connection may make no progress.
  std::chrono::microseconds timeout = std::chrono::seconds(60);
  /// A subscriber with more than this waiting is cut off.
  size_t max_subscriber_bytes = size_t{64} << 20;
};

/// The spec's `runtime` section, with the flags applied over it.
struct RunSettings {
  size_t workers = 1;
  Replica replica;
  /// Also set by --final.
  bool once = false;
  bool final_contents = false;
  bool quiet = false;
  LogFormat log_format = LogFormat::Text;
  std::chrono::microseconds progress_interval{};
  /// `on_sql_error: skip`.
  bool skip_sql_errors = false;
  std::filesystem::path rejects_file;
  size_t max_memory = 0;
  std::chrono::microseconds idle_timeout{};
  std::chrono::microseconds clock_resolution{};
  /// What NOW() adds to UTC.
  std::chrono::microseconds clock_offset{};
  /// Nothing unless the run keeps state.
  std::optional<std::filesystem::path> state_folder;
  /// Where a live run without flags keeps it.
  std::filesystem::path usual_state_folder;
  bool fresh = false;
  std::chrono::microseconds snapshot_interval{};
  /// Nothing unless the run serves HTTP.
  std::optional<HttpSettings> http;
};

/// A checked spec, ready to plan and run. Nothing outside has been touched yet.
struct Pipeline {
  std::string name;
  /// The spec's, where relative paths start.
  std::filesystem::path folder;
  Program program;
  std::vector<InputConnector> inputs;
  std::vector<OutputConnector> outputs;
  /// Only for replicas, and if the spec names any brokers.
  std::optional<RepartitionTopic> repartition;
  RunSettings settings;
  /// Every message of a run passes through `secrets.redact`.
  Secrets secrets;
};

}  // namespace frun
