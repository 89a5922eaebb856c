#include "transports/s3/read_ahead.hpp"

#include <algorithm>

namespace frun {

S3ReadAhead::S3ReadAhead(const S3Bucket& bucket, std::span<const S3Object> objects, size_t width,
                         std::chrono::seconds timeout, const std::stop_token& stop)
    : bucket_(bucket),
      objects_(objects),
      timeout_(timeout),
      on_stop_(stop, [this] { stop_.request_stop(); }),
      slots_(std::min(width, objects.size())) {}

std::optional<FetchedBody> S3ReadAhead::next() {
  for (; started_ < std::min(objects_.size(), taken_ + slots_.size()); ++started_) {
    const S3Object& object = objects_[started_];
    if (object.size > kMaxObjectBytes) continue;
    Slot& slot = slots_[started_ % slots_.size()];
    slot.body = std::async(std::launch::async, FetchedBody::of,
                           bucket_.object(object.key, {slot.connections, timeout_}),
                           kMaxObjectBytes, stop_.get_token());
  }
  auto& body = slots_[taken_++ % slots_.size()].body;
  return body.valid() ? body.get() : std::nullopt;
}

}  // namespace frun
