#include "core/runtime/control/transaction.hpp"

#include <algorithm>

namespace frun {
namespace {

/// Beside its bytes. A request has a decoder of its own.
constexpr size_t kHeldChunkOverhead = 512;
constexpr size_t kHeldRequestOverhead = 4096;

}  // namespace

void Transaction::hold(std::vector<InputQueues::Share>& shares) {
  for (size_t input = 0; input < shares.size(); ++input) {
    for (QueuedChunk& chunk : std::exchange(shares[input].chunks, {})) {
      bytes_ += kHeldChunkOverhead + chunk.step_bytes();
      chunks_[input].push_back(std::move(chunk));
    }
  }
}

void Transaction::hold(std::vector<FramedRequest> requests) {
  for (FramedRequest& request : requests) {
    bytes_ += kHeldRequestOverhead + request.body.bytes.size();
    requests_.push_back(std::move(request));
  }
}

std::vector<FramedRequest> Transaction::commit(std::vector<InputQueues::Share>& shares) {
  for (auto& [input, chunks] : chunks_) {
    std::ranges::move(shares[input].chunks, std::back_inserter(chunks));
    shares[input].chunks = std::move(chunks);
  }
  return std::exchange(*this, {}).requests_;
}

}  // namespace frun
