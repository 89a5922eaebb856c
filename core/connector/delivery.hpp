#pragma once

#include <deque>
#include <functional>
#include <span>
#include <vector>

#include "core/connector/chunk.hpp"
#include "core/connector/options.hpp"
#include "core/connector/retry.hpp"

namespace frun {

/// Options of a sink that sends batches to a server.
struct DeliveryOptions {
  int32_t timeout_secs = 30;
  int32_t retry_timeout_secs = 30;
};

template <class Options>
ConnectorSpec<Options> with_delivery_options(ConnectorSpec<Options> spec) {
  spec.optional("timeout_secs", &DeliveryOptions::timeout_secs,
                "Try again after waiting this long for the server.",
                between(1, kLongestTimeoutSecs))
      .optional("retry_timeout_secs", &DeliveryOptions::retry_timeout_secs,
                "Under `--once`, fail after retrying this long.", between(0, kLongestTimeoutSecs));
  return spec;
}

/// Consecutive messages of one chunk.
struct MessageRun {
  const OutputChunk* chunk = nullptr;
  size_t first = 0;
  size_t last = 0;

  /// Those of all its messages.
  std::string_view bytes() const {
    return {chunk->message(first).begin(), chunk->message(last - 1).end()};
  }
};

/// Gathers a sink's messages into batches, and sends each until it gets through, in order.
///
/// Batches depend only on the messages and on where `flush` is called. A sink that flushes in
/// `begin_step` too therefore sends the same batches again after a crash.
class Delivery {
 public:
  struct Limits {
    size_t messages = ~size_t{0};
    /// Keys count. A longer message makes a batch of its own.
    size_t bytes = size_t{1} << 20;
  };
  using Batch = std::span<const MessageRun>;
  /// Returns once the batch, never empty, has been accepted. After a TransientError it is called
  /// again with the same one; any other error ends the run.
  using Send = std::function<void(Batch)>;

  Delivery(Limits limits, Retry retry, Send send);

  /// Sends the batches that `chunk` fills, and keeps a copy of what is left. The chunk must have
  /// `message_ends`.
  void write(const OutputChunk& chunk);
  /// Sends what is left.
  void flush();

  /// How many batches have been accepted. During a Send, that is the number of its batch.
  uint64_t batches_sent() const { return batches_sent_; }

 private:
  Limits limits_;
  Retry retry_;
  Send send_;
  std::vector<MessageRun> runs_;
  /// What `runs_` point into between calls.
  std::deque<OutputChunk> kept_;
  size_t messages_ = 0;
  size_t bytes_ = 0;
  uint64_t batches_sent_ = 0;
};

}  // namespace frun
