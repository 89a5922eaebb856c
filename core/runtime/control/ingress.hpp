#pragma once

#include <atomic>

#include "core/runtime/chunk_input.hpp"
#include "core/runtime/control/choices.hpp"
#include "core/runtime/recovery/journal_reader.hpp"

namespace frun {

/// What rejects and statistics call the requests to a table.
std::string ingress_name(const Table& table);

/// The way of requests in one format into one table.
struct IngressRoute {
  /// It has no source.
  InputConnector connector;
  FormatChoice choice;
  DecodeTarget target;
};

/// A request that has been cut into chunks of whole records.
struct FramedRequest {
  std::shared_ptr<const IngressRoute> route;
  /// As it came.
  InputChunk body;
  std::vector<QueuedChunk> chunks;

  JournalRequest for_journal() const;
  /// `input` is the number that all ingress has, which follows those of the connectors.
  void add_to(ChunkInput& step, size_t input) const;
};

/// Cuts requests into records, and keeps the formats that they ask for. Threads: any.
class RequestFramer {
 public:
  /// The arguments must outlive this.
  RequestFramer(const Program& program, const Choices& choices)
      : program_(program), choices_(choices) {}

  /// Throws a Refusal if the body as a whole cannot be read.
  FramedRequest frame(const Plan& plan, size_t table, bool append_only, const FormatChoice& format,
                      InputChunk body);
  /// For a replay. Throws RunError.
  FramedRequest frame(const Plan& plan, const JournalRequest& request);

 private:
  using RouteKey = std::tuple<size_t, bool, FormatChoice>;

  std::shared_ptr<const IngressRoute> route(const Plan& plan, size_t table, bool append_only,
                                            const FormatChoice& format);

  const Program& program_;
  const Choices& choices_;
  std::mutex mutex_;
  std::map<RouteKey, std::shared_ptr<const IngressRoute>, std::less<>> routes_;
};

/// `bytes` as a chunk, without a copy if they have room for its padding.
InputChunk padded_chunk(std::string bytes);

/// What became of each request, from the outcomes of a step whose last chunks were theirs.
std::vector<IngressResult> results_of(std::span<const FramedRequest> requests,
                                      std::span<const ChunkInput::Outcome> outcomes);

/// The same without a step: decodes the requests on this thread, and drops their rows.
std::vector<IngressResult> read_ahead(std::span<const FramedRequest> requests);

/// Throws a Refusal if the start of a large request shows that it would flood the rejects file,
/// where each record takes many times its size.
void refuse_if_hopeless(const FramedRequest& request);

/// The requests that wait for a step, and those that wait for their answer.
///
/// Threads: any may submit and answer; the step loop takes.
class IngressQueue {
 public:
  struct Taken {
    std::vector<FramedRequest> requests;
    /// For each of them. All must go to `answer` or `refuse`.
    std::vector<IngressDone> replies;
  };

  /// Calls `done` with a refusal if the queue is closed.
  void submit(FramedRequest request, bool force, IngressDone done);

  /// The first requests, as many as fit in `bytes` but at least one. In a pause, only forced ones.
  Taken take(size_t bytes, bool paused);
  /// Whether `take` would give any.
  bool has_more(bool paused) const;
  /// Refuses what waits, and all that comes later.
  void close();

  void answer(const IngressDone& reply, IngressResult result);
  void refuse(std::span<const IngressDone> replies, const Refusal& refusal);

  /// Every request has had its answer.
  bool is_idle() const { return unanswered_ == 0; }
  /// By table.
  std::map<size_t, uint64_t> waiting_bytes() const;

 private:
  struct Waiting {
    FramedRequest request;
    bool force;
    IngressDone done;
  };

  mutable std::mutex mutex_;
  std::deque<Waiting> waiting_;
  bool closed_ = false;
  std::atomic<size_t> unanswered_ = 0;
};

}  // namespace frun
