#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/connector/format_choice.hpp"
#include "core/operators/step_log.hpp"

namespace frun {

/// Why a running pipeline did not do what another thread asked. The message is for that caller,
/// and holds no secrets.
class Refusal : public std::runtime_error {
 public:
  enum class Kind : uint8_t {
    Invalid,      ///< The request is wrong in itself.
    Unknown,      ///< It names a table, a view or a connector that does not exist.
    Conflict,     ///< It does not fit the pipeline's state or settings.
    Unavailable,  ///< The pipeline is not running, or is too busy. Nothing was applied.
    Failed,       ///< The run failed meanwhile, so the request may or may not have been applied.
  };

  Refusal(Kind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

struct IngressRequest {
  /// As a spec names it: as it is, else in lower case; in double quotes, exactly.
  std::string table;
  FormatChoice format;
  /// Not copied if it has the capacity for kChunkPadding more bytes.
  std::string body;
  /// Go ahead though the pipeline is paused.
  bool force = false;
};

struct IngressResult {
  static constexpr size_t kMaxListedRejects = 100;

  /// If set, the other fields are empty.
  std::optional<Refusal> refusal;
  /// The changes that the table took, or in a transaction, that were read. They apply even if other
  /// records were rejected.
  uint64_t rows = 0;
  uint64_t rejected = 0;
  /// Some of those. The rejects file gets them all.
  std::vector<Reject> rejects;
  /// For PipelineControl::completion. It needs no escaping in a URL or in JSON.
  std::string token;
};

/// Called once, on any thread, perhaps before `ingest` returns. Must not block or throw.
using IngressDone = std::function<void(IngressResult)>;

struct Completion {
  bool complete = false;
  /// A step by which all that a token stands for is taken, once that is known.
  std::optional<uint64_t> step;
};

struct EgressRequest {
  /// A view or a table, named as in IngressRequest.
  std::string relation;
  FormatChoice format;
  /// Start with what it holds, for which it must be materialized.
  bool snapshot = false;
  /// Called on any thread when `next` has news, after it last gave nothing. Must not block, throw
  /// or use the subscription. It is not called once the subscription's destructor has returned.
  std::function<void()> on_ready;
};

/// The changes of one relation, from one step on, each handed out once its step is durable.
/// Destroying it unsubscribes. It must not outlive its PipelineControl.
///
/// Threads: one at a time.
class Subscription {
 public:
  struct Event {
    enum class Kind : uint8_t {
      Nothing,   ///< For now; `on_ready` will be called.
      Snapshot,  ///< Part of the contents. A snapshot has at least one part, which may be empty.
      Changes,
      End,    ///< The run has ended, and all its changes were handed out.
      Error,  ///< Changes were lost: the subscriber fell too far behind, or the run failed.
    };

    Kind kind = Kind::Nothing;
    /// Up to a batch of whole records, as the format writes a stream, and shared with other
    /// subscribers. For an Error, its message.
    std::shared_ptr<const std::string> bytes;
  };

  virtual ~Subscription() = default;

  /// Never blocks. End and Error repeat for good.
  virtual Event next() = 0;
  /// `next` has handed out all changes of the steps up to this one.
  virtual uint64_t steps() const = 0;
  /// What starts a stream of its format, such as a CSV header. Often empty.
  virtual const std::string& header() const = 0;
};

}  // namespace frun
