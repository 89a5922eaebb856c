#pragma once

#include <future>
#include <optional>
#include <span>
#include <stop_token>
#include <vector>

#include "transports/s3/s3_bucket.hpp"

namespace frun {

/// Fetches the next small objects while one is being read, which hides the wait for each one's
/// first byte. They are still handed out in order.
class S3ReadAhead {
 public:
  /// A larger object takes longer to read than to wait for.
  static constexpr size_t kMaxObjectBytes = size_t{4} << 20;

  /// Holds up to `width` of `objects` at a time. The references must outlive it.
  S3ReadAhead(const S3Bucket& bucket, std::span<const S3Object> objects, size_t width,
              std::chrono::seconds timeout, const std::stop_token& stop);
  ~S3ReadAhead() { stop_.request_stop(); }

  /// Waits for the next object. Nothing if the caller must download it.
  std::optional<FetchedBody> next();

 private:
  struct Slot {
    HttpConnections connections;
    std::future<std::optional<FetchedBody>> body;
  };

  const S3Bucket& bucket_;
  std::span<const S3Object> objects_;
  std::chrono::seconds timeout_;
  std::stop_source stop_;
  std::stop_callback<std::function<void()>> on_stop_;
  std::vector<Slot> slots_;
  size_t started_ = 0;
  size_t taken_ = 0;
};

}  // namespace frun
