#include "core/runtime/recovery/journal.hpp"

#include <utility>

#include "core/connector/fields.hpp"

namespace frun {
namespace {

constexpr size_t kMaxUnjournaledBytes = size_t{32} << 20;
constexpr size_t kJournalWriteBytes = size_t{1} << 20;

size_t journaled_size(const JournalStep& step) {
  constexpr size_t kOverhead = 128;
  size_t bytes = kOverhead;
  for (const JournalChunk& taken : step.chunks) {
    bytes += kOverhead + taken.chunk.bytes.size() +
             taken.chunk.messages.size() * sizeof(InputChunk::Message);
  }
  if (step.peers) {
    for (const std::string& message : step.peers->messages) bytes += message.size();
  }
  if (!step.ingress) return bytes;
  for (const JournalRequest& request : step.ingress->requests) {
    bytes += kOverhead + request.body.bytes.size();
  }
  return bytes;
}

}  // namespace

Journal::Journal(const StateFolder& folder, std::string state_id, uint64_t last_step,
                 std::vector<InputProgress> progress, Acknowledge acknowledge, Shutdown& shutdown)
    : folder_(folder),
      state_id_(std::move(state_id)),
      acknowledge_(std::move(acknowledge)),
      shutdown_(shutdown),
      last_step_(last_step),
      progress_(std::move(progress)),
      durable_step_(last_step),
      thread_([this] { write_until_finished(); }) {}

Journal::~Journal() {
  {
    const std::lock_guard lock(mutex_);
    finishing_ = true;
  }
  has_steps_.notify_one();
}

void Journal::begin_generation(uint64_t generation) {
  using Part = StateFolder::Part;
  await(last_step_);
  FileSystem& files = folder_.files();
  // Renamed into place, so that a journal without its start is known to be damaged.
  const std::filesystem::path draft = folder_.path_of(Part::Draft, generation);
  file_ = create_block_file(files, draft, StateFolder::label(Part::Journal, generation, state_id_));
  std::string start;
  append_block(start, last_step_, [](std::string& /*out*/) {});
  file_->append(start);
  file_->sync();
  const std::filesystem::path path = folder_.path_of(Part::Journal, generation);
  files.rename(draft, path);
  files.sync_folder(folder_.path());
  file_ = files.open(path, FileSystem::Mode::AppendPrivate);
  bytes_ = 0;
}

uint64_t Journal::append(JournalStep step) {
  const size_t size = journaled_size(step);
  {
    std::unique_lock lock(mutex_);
    advanced_.wait(lock, [this] { return failure_ || waiting_bytes_ < kMaxUnjournaledBytes; });
    if (failure_) std::rethrow_exception(failure_);
    step.number = ++last_step_;
    waiting_.push_back(std::move(step));
    waiting_bytes_ += size;
  }
  has_steps_.notify_one();
  bytes_ += size;
  return last_step_;
}

void Journal::await(uint64_t step) {
  std::unique_lock lock(mutex_);
  advanced_.wait(lock, [&] { return failure_ || durable_step_ >= step; });
  if (durable_step_ < step) std::rethrow_exception(failure_);
}

void Journal::then(Sequel sequel) {
  std::unique_lock lock(mutex_);
  sequels_.emplace_back(last_step_, std::move(sequel));
  if (!has_due_sequel()) return;
  lock.unlock();
  has_steps_.notify_one();
}

void Journal::write_until_finished() {
  std::unique_lock lock(mutex_);
  while (true) {
    has_steps_.wait(lock, [this] { return finishing_ || !waiting_.empty() || has_due_sequel(); });
    if (waiting_.empty() && !has_due_sequel()) return;
    run_sequels(lock);
    if (!waiting_.empty()) write_waiting(lock);
  }
}

bool Journal::has_due_sequel() const {
  return !sequels_.empty() && (failure_ || sequels_.front().first <= durable_step_);
}

void Journal::run_sequels(std::unique_lock<std::mutex>& lock) {
  while (has_due_sequel()) {
    auto [step, sequel] = std::move(sequels_.front());
    sequels_.pop_front();
    const bool durable = step <= durable_step_;
    lock.unlock();
    std::exchange(sequel, nullptr)(durable);
    lock.lock();
  }
}

void Journal::write_waiting(std::unique_lock<std::mutex>& lock) {
  std::vector<JournalStep> steps = std::exchange(waiting_, {});
  const uint64_t last = steps.back().number;
  waiting_bytes_ = 0;
  lock.unlock();
  try {
    write(steps);
    acknowledge(steps);
    steps.clear();
    lock.lock();
    durable_step_ = last;
  } catch (...) {
    shutdown_.fail(std::current_exception());
    lock.lock();
    failure_ = std::current_exception();
    waiting_.clear();
  }
  advanced_.notify_all();
}

void Journal::write(const std::vector<JournalStep>& steps) {
  const uint64_t durable_size = file_->size();
  // Only a recovery reads it. So these steps reuse its pages, and take none from other files.
  file_->release_cache(durable_size);
  try {
    for (const JournalStep& step : steps) {
      append_block(buffer_, steps.front().number - 1, [&](std::string& out) {
        FieldWriter fields(out);
        fields.put(step);
        if (!step.held_outputs.empty()) {
          fields.put(JournalStep::kHeldOutputsTag);
          fields.put(step.held_outputs);
        }
        if (step.peers) {
          fields.put(JournalStep::kPeersTag);
          fields.put(*step.peers);
        }
        if (step.ingress) fields.put(*step.ingress);
      });
      if (buffer_.size() < kJournalWriteBytes && &step != &steps.back()) continue;
      file_->append(buffer_);
      buffer_.clear();
      // A source's snapshot can be one step, and far larger than any other.
      if (buffer_.capacity() > 2 * kMaxUnjournaledBytes) buffer_.shrink_to_fit();
    }
    file_->sync();
  } catch (const RunError&) {
    // After a failed sync, the system may show bytes that will never reach the disk.
    file_->truncate(durable_size);
    throw;
  }
}

void Journal::acknowledge(const std::vector<JournalStep>& steps) {
  std::vector<bool> advanced(progress_.size());
  for (const JournalStep& step : steps) {
    for (const JournalChunk& taken : step.chunks) {
      progress_[taken.input].advance(taken);
      advanced[taken.input] = true;
    }
  }
  for (size_t input = 0; input < advanced.size(); ++input) {
    if (advanced[input]) acknowledge_(input, progress_[input].position);
  }
}

}  // namespace frun
