#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

namespace frun::http {

/// Bounds the bytes of request bodies that are being read or await their answer.
///
/// It counts what has arrived, so a client that only announces a large body holds nothing. Past the
/// limit, one body at a time may still grow, so that partly read bodies never wait for each other.
class BodyBudget {
 public:
  /// One request's share.
  struct Share {
    size_t bytes = 0;
    /// Lets the request be read again.
    std::function<void()> resume;
  };

  explicit BodyBudget(size_t limit) : limit_(limit) {}

  /// Counts bytes that have been read. If false, no more should be until `resume` is called.
  bool take(Share& share, size_t bytes) {
    share.bytes += bytes;
    used_ += bytes;
    if (used_ <= limit_ || share.bytes <= kSmallBody) return true;
    if (overdrawn_ == nullptr) overdrawn_ = &share;
    if (overdrawn_ == &share) return true;
    if (std::ranges::find(waiting_, &share) == waiting_.end()) waiting_.push_back(&share);
    return false;
  }

  void release(Share& share) {
    used_ -= std::exchange(share.bytes, 0);
    std::erase(waiting_, &share);
    if (overdrawn_ == &share) overdrawn_ = nullptr;
    if (used_ <= limit_) {
      for (Share* waiting : std::exchange(waiting_, {})) waiting->resume();
    } else if (overdrawn_ == nullptr && !waiting_.empty()) {
      overdrawn_ = waiting_.front();
      waiting_.erase(waiting_.begin());
      overdrawn_->resume();
    }
  }

 private:
  /// These never wait: the limit on connections bounds them.
  static constexpr size_t kSmallBody = size_t{64} << 10;

  size_t limit_;
  size_t used_ = 0;
  Share* overdrawn_ = nullptr;
  std::vector<Share*> waiting_;
};

}  // namespace frun::http
