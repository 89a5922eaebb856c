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
      for_each_sink(&Sink::close);
    } catch (...) {
      shutdown_.fail(std::current_exception());
      const std::lock_guard lock(mutex_);
      failed_ = true;
      has_room_.notify_one();
    }
  });
}

void SinkWriter::write(OutputConnector& output, std::vector<OutputChunk> chunks) {
  size_t bytes = sizeof(Item);
  for (const OutputChunk& chunk : chunks) bytes += sizeof chunk + chunk.bytes.capacity();
  {
    std::unique_lock lock(mutex_);
    has_room_.wait(lock, [this] { return failed_ || queued_bytes_ < max_queued_bytes_; });
    if (failed_) return;
    items_.push_back({&output, std::move(chunks), bytes});
    queued_bytes_ += bytes;
  }
  has_items_.notify_one();
}

void SinkWriter::drain() {
  std::unique_lock lock(mutex_);
  while (true) {
    if (items_.empty()) {
      lock.unlock();
      for_each_sink(&Sink::flush);
      lock.lock();
    }
    has_items_.wait(lock, [this] { return finishing_ || !items_.empty(); });
    if (items_.empty()) return;
    Item item = std::move(items_.front());
    items_.pop_front();
    lock.unlock();
    naming_connector(item.output->name, [&] {
      for (const OutputChunk& chunk : item.chunks) item.output->sink->write(chunk);
    });
    item.chunks.clear();
    lock.lock();
    queued_bytes_ -= item.bytes;
    has_room_.notify_one();
  }
}

void SinkWriter::for_each_sink(void (Sink::*action)()) {
  for (OutputConnector* output : outputs_) {
    naming_connector(output->name, [&] { (*output->sink.*action)(); });
  }
}

}  // namespace frun
