#include "core/runtime/sink_writer.hpp"

namespace frun {

SinkWriter::SinkWriter(size_t max_queued_bytes, Shutdown& shutdown)
    : max_queued_bytes_(max_queued_bytes), shutdown_(shutdown) {}

SinkWriter::~SinkWriter() {
  {
    const std::lock_guard lock(mutex_);
    finishing_ = true;
  }
  has_items_.notify_one();
}

void SinkWriter::start() {
  thread_ = std::jthread([this] {
    try {
      drain();
      close();
    } catch (...) {
      shutdown_.fail(std::current_exception());
      const std::lock_guard lock(mutex_);
      failed_ = true;
      items_.clear();
      has_room_.notify_one();
    }
  });
}

void SinkWriter::post(OutputConnector& output, size_t bytes, Job job) {
  bytes += sizeof(Item);
  {
    std::unique_lock lock(mutex_);
    has_room_.wait(lock, [this] { return failed_ || queued_bytes_ < max_queued_bytes_; });
    if (failed_) return;
    items_.push_back({&output, std::move(job), bytes});
    queued_bytes_ += bytes;
  }
  has_items_.notify_one();
}

std::future<std::string> SinkWriter::checkpoint(OutputConnector& output) {
  auto mark = std::make_shared<std::promise<std::string>>();
  std::future<std::string> result = mark->get_future();
  post(output, 0, [mark = std::move(mark)](Sink& sink) {
    sink.flush();
    mark->set_value(sink.checkpoint());
  });
  return result;
}

void SinkWriter::drain() {
  std::unique_lock lock(mutex_);
  while (true) {
    if (take_flush_request() || items_.empty()) {
      lock.unlock();
      flush();
      lock.lock();
    }
    has_items_.wait(lock, [this] { return finishing_ || !items_.empty(); });
    if (items_.empty()) return;
    // It stays queued, so that a job that fails is dropped only after the Shutdown has failed.
    Item& item = items_.front();
    lock.unlock();
    naming_connector(item.output->name, [&] { item.job(*item.output->sink); });
    item.job = nullptr;
    lock.lock();
    queued_bytes_ -= item.bytes;
    items_.pop_front();
    has_room_.notify_one();
  }
}

bool SinkWriter::take_flush_request() {
  bool wanted = false;
  for (const auto& [output, meter] : outputs_) wanted |= meter->flush_wanted.exchange(false);
  return wanted;
}

void SinkWriter::flush() {
  for (const auto& [output, meter] : outputs_) {
    naming_connector(output->name, [&sink = *output->sink] { sink.flush(); });
    meter->flushed_step = meter->written_step.load();
  }
}

void SinkWriter::close() {
  for (const auto& [output, meter] : outputs_) {
    naming_connector(output->name, [&sink = *output->sink] { sink.close(); });
  }
}

}  // namespace frun
