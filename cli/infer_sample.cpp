#include "cli/infer_sample.hpp"

#include <algorithm>

#include "core/runtime/warnings.hpp"

namespace frun {
namespace {

/// Keeps what a source gives, and stops it when that is enough.
class SampleFeed final : public Feed {
 public:
  explicit SampleFeed(size_t records)
      : max_messages_(records),
        max_bytes_(std::clamp(records * kBytesPerRecord, kMinBytes, kMaxRecordBytes)) {}

  std::stop_token stop_token() const { return stop_.get_token(); }
  SampledBytes take() { return std::move(sample_); }

  void begin_stream(std::string /*name*/) override {
    if (bytes_ != 0) return stop();
    sample_.pieces.assign(1, {});
  }
  std::span<char> reserve() override { return room_; }
  void commit(size_t size) override {
    if (sample_.has_more) return;
    sample_.pieces.back().append(room_, 0, size);
    bytes_ += size;
    sample_.is_cut_off = bytes_ >= max_bytes_;
    if (sample_.is_cut_off) stop();
  }
  void end_stream() override {}

  void message(std::string_view bytes, MessagePosition /*position*/) override {
    sample_.is_messages = true;
    if (sample_.has_more || bytes.empty()) return;
    sample_.pieces.emplace_back(bytes);
    bytes_ += bytes.size();
    if (sample_.pieces.size() == max_messages_ || bytes_ >= max_bytes_) stop();
  }

  void ticket(Ticket /*records*/, size_t /*record_bytes*/, StepEnd /*end*/) override {}
  void flush() override {}
  void warn(std::string_view text) override { frun::warn(text, {}); }

 private:
  static constexpr size_t kBytesPerRecord = 2048;
  static constexpr size_t kMinBytes = size_t{4} << 20;
  static constexpr size_t kRoom = size_t{256} << 10;

  void stop() {
    sample_.has_more = true;
    stop_.request_stop();
  }

  size_t max_messages_;
  size_t max_bytes_;
  size_t bytes_ = 0;
  std::string room_ = std::string(kRoom, '\0');
  SampledBytes sample_;
  std::stop_source stop_;
};

}  // namespace

SampledBytes sample_source(Source& source, size_t records) {
  SampleFeed feed(records);
  source.open(true);
  source.run(feed, feed.stop_token());
  return feed.take();
}

}  // namespace frun
