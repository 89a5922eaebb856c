#include "core/connector/delivery.hpp"

#include <utility>

namespace frun {

Delivery::Delivery(Limits limits, Retry retry, Send send)
    : limits_(limits), retry_(std::move(retry)), send_(std::move(send)) {}

void Delivery::write(const OutputChunk& chunk) {
  MessageRun run{&chunk};
  for (; run.last < chunk.message_ends.size(); ++run.last) {
    const size_t size = chunk.message(run.last).size() + chunk.key(run.last).size();
    if (messages_ == limits_.messages || (messages_ != 0 && bytes_ + size > limits_.bytes)) {
      if (run.first != run.last) runs_.push_back(run);
      flush();
      run.first = run.last;
    }
    ++messages_;
    bytes_ += size;
  }
  if (run.first == run.last) return;
  run.chunk = &kept_.emplace_back(chunk);
  runs_.push_back(run);
}

void Delivery::flush() {
  if (runs_.empty()) return;
  retry_.deliver([this] { send_(runs_); });
  ++batches_sent_;
  runs_.clear();
  kept_.clear();
  messages_ = bytes_ = 0;
}

}  // namespace frun
