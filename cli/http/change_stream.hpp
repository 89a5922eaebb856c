#pragma once

#include "cli/http/event_loop.hpp"
#include "cli/http/message.hpp"
#include "core/runtime/control/pipeline_control.hpp"

namespace frun::http {

/// The body of an egress: a subscription's changes as Feldera's chunks, one JSON object a line.
class ChangeStream final : public BodyStream {
 public:
  /// Subscribes. The format must be JSON or CSV, and `request.on_ready` the stream's waker.
  ChangeStream(EventLoop& loop, PipelineControl& control, EgressRequest request);

 private:
  using Event = Subscription::Event;

  std::string next_piece() override;
  Event take_event();
  std::string data_chunk(const Event& event);
  std::string empty_chunk();
  std::string error_chunk(const std::string& message);
  std::string open_chunk(bool is_snapshot);
  void close_chunk(std::string& chunk, bool is_up_to_date);

  bool is_json_;
  /// Clients wait for the first chunk, to know that they will miss nothing.
  bool owes_chunk_;
  bool awaits_snapshot_;
  uint64_t sequence_number_ = 0;
  /// Taken early, to see whether the chunk before it was the last for now.
  Event ahead_;
  /// Finds a client that has vanished, and keeps proxies from closing a quiet stream.
  EventLoop::Timer heartbeat_;
  std::unique_ptr<Subscription> subscription_;
};

}  // namespace frun::http
