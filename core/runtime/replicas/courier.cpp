#include "core/runtime/replicas/courier.hpp"

#include "core/connector/input_gap.hpp"
#include "core/runtime/recovery/journal.hpp"
#include "core/runtime/warnings.hpp"

namespace frun {
namespace {

constexpr size_t kMaxUnsentBytes = size_t{64} << 20;

/// As `naming_connector`. Unlike an input, the topic cannot go on without some messages.
void reading_topic(const std::string& name, const std::function<void()>& action) {
  naming_connector(name, [&] {
    try {
      action();
    } catch (const InputGap& gap) {
      throw InputGap(gap.cause(),
                     "the replica was down for longer than the topic's retention, or its state is "
                     "an old copy; put the newest back, or start all replicas with --fresh");
    }
  });
}

}  // namespace

class Courier::Inbox final : public Feed {
 public:
  Inbox(Warn warn, std::function<void()> on_mail)
      : warn_(std::move(warn)), on_mail_(std::move(on_mail)) {}

  void message(std::string_view bytes, MessagePosition position) override {
    std::string copy(bytes);
    const std::lock_guard lock(mutex_);
    messages_.push_back(std::move(copy));
    next_offset_ = position.offset + 1;
    has_mail_ = true;
  }
  void skip_to(MessagePosition next) override {
    const std::lock_guard lock(mutex_);
    next_offset_ = next.offset;
    has_mail_ = true;
  }
  void flush() override {
    if (std::exchange(has_mail_, false)) on_mail_();
  }
  void warn(std::string_view text) override { warn_(text); }

  void take(PeerTurn& turn) {
    const std::lock_guard lock(mutex_);
    turn.messages = std::exchange(messages_, {});
    turn.next_offset = next_offset_;
  }

 private:
  void begin_stream(std::string /*name*/) override { FRUN_UNREACHABLE(); }
  std::span<char> reserve() override { FRUN_UNREACHABLE(); }
  void commit(size_t /*size*/) override { FRUN_UNREACHABLE(); }
  void end_stream() override { FRUN_UNREACHABLE(); }
  void ticket(Ticket /*records*/, size_t /*bytes*/, StepEnd /*end*/) override {
    FRUN_UNREACHABLE();
  }

  Warn warn_;
  std::function<void()> on_mail_;
  /// Only the source's thread uses it.
  bool has_mail_ = false;
  std::mutex mutex_;
  std::vector<std::string> messages_;
  std::optional<int64_t> next_offset_;
};

Courier::Courier(Pipeline& pipeline, Journal* journal, Shutdown& shutdown)
    : pipeline_(pipeline),
      topic_(*pipeline.repartition),
      journal_(journal),
      shutdown_(shutdown),
      writer_(kMaxUnsentBytes, shutdown) {
  OutputConnector& outbox = topic_.outbox;
  outbox.sink->attach(
      {warnings_of(outbox.name, pipeline.secrets), shutdown.token(), pipeline.settings.once});
  naming_connector(outbox.name, [&] { outbox.sink->open(); });
  writer_.add_output(outbox, meter_);
  writer_.start();
}

Courier::~Courier() {
  reader_ = {};
  topic_.inbox->close();
}

void Courier::listen(std::optional<int64_t> offset, std::function<void()> on_mail) {
  const std::string& name = topic_.outbox.name;
  Source& source = *topic_.inbox;
  const Warn warn = warnings_of(name, pipeline_.secrets);
  source.attach(warn);
  if (offset) source.resume(position_at(*offset));
  reading_topic(name, [&] { source.open(false); });
  inbox_ = std::make_unique<Inbox>(warn, std::move(on_mail));
  reader_ = std::jthread([this, &name, &source](const std::stop_token& stop) {
    try {
      reading_topic(name, [&] { source.run(*inbox_, stop); });
    } catch (...) {
      shutdown_.fail(std::current_exception());
    }
  });
}

void Courier::take(PeerTurn& turn) { inbox_->take(turn); }

std::function<void()> Courier::purger(int64_t offset) const {
  if (!inbox_) return [] {};
  return [&source = *topic_.inbox, position = position_at(offset)] { source.purge(position); };
}

InputPosition Courier::position_at(int64_t offset) const {
  return {.offsets = {{static_cast<int32_t>(pipeline_.settings.replica.index), offset}}};
}

void Courier::send(std::vector<PeerLinks::Mail> messages, uint64_t step) {
  if (messages.empty()) return;
  std::vector<OutputChunk> chunks;
  size_t bytes = 0;
  for (PeerLinks::Mail& message : messages) {
    const size_t size = message.bytes.size();
    chunks.push_back({.bytes = std::move(message.bytes),
                      .message_ends = {size},
                      .key_hashes = {message.replica}});
    bytes += size;
  }
  writer_.post(topic_.outbox, bytes,
               [journal = journal_, step, chunks = std::move(chunks)](Sink& sink) {
                 if (journal != nullptr) journal->await(step);
                 for (const OutputChunk& chunk : chunks) sink.write(chunk);
               });
}

}  // namespace frun
