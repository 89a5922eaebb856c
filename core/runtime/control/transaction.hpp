#pragma once

#include "core/runtime/control/ingress.hpp"

namespace frun {

/// The input that an open transaction holds back, until one step takes it all.
///
/// Its requests are in the journal, so they outlast the process. Connectors give their part again.
///
/// Threads: the step loop's.
class Transaction {
 public:
  bool is_open() const { return id_ != 0; }
  uint64_t id() const { return id_; }
  void open(uint64_t id) { id_ = id; }

  /// Moves the chunks out of `shares`.
  void hold(std::vector<InputQueues::Share>& shares);
  void hold(std::vector<FramedRequest> requests);
  size_t bytes() const { return bytes_; }
  bool holds_chunks_of(size_t input) const { return chunks_.contains(input); }
  const std::vector<FramedRequest>& requests() const { return requests_; }

  /// Ends it. Puts its chunks before those of `shares`, and returns its requests.
  std::vector<FramedRequest> commit(std::vector<InputQueues::Share>& shares);

 private:
  uint64_t id_ = 0;
  /// By input.
  std::map<size_t, std::vector<QueuedChunk>> chunks_;
  std::vector<FramedRequest> requests_;
  size_t bytes_ = 0;
};

}  // namespace frun
