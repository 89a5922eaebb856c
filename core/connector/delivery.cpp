#include "core/connector/delivery.hpp"

#include <utility>

namespace frun {
namespace {

/// The pieces from `first` to before `last` of `bytes`, which `ends` divide.
std::string_view pieces_between(std::string_view bytes, const std::vector<size_t>& ends,
                                size_t first, size_t last) {
  if (ends.empty()) return {};
  const size_t start = first == 0 ? 0 : ends[first - 1];
  return bytes.substr(start, ends[last - 1] - start);
}

}  // namespace

std::string_view MessageRun::bytes() const {
  return pieces_between(chunk->bytes, chunk->message_ends, first, last);
}

std::string_view MessageRun::message(size_t index) const {
  return pieces_between(chunk->bytes, chunk->message_ends, index, index + 1);
}

std::string_view MessageRun::key(size_t index) const {
  return pieces_between(chunk->keys, chunk->key_ends, index, index + 1);
}

Delivery::Delivery(Limits limits, Retry retry, Send send, std::stop_token stop)
    : limits_(limits), retry_(std::move(retry)), send_(std::move(send)), stop_(std::move(stop)) {}

void Delivery::write(const OutputChunk& chunk) {
  MessageRun run{&chunk};
  for (; run.last < chunk.message_ends.size(); ++run.last) {
    const size_t size = run.message(run.last).size() + run.key(run.last).size();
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
  retry_.deliver([this] { send_(runs_); }, stop_);
  ++batches_sent_;
  runs_.clear();
  kept_.clear();
  messages_ = bytes_ = 0;
}

}  // namespace frun
