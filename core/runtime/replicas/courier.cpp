#include "core/runtime/replicas/courier.hpp"

#include "core/runtime/recovery/journal.hpp"
#include "core/runtime/warnings.hpp"

namespace frun {
namespace {

constexpr size_t kMaxUnsentBytes = size_t{64} << 20;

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
  const auto partition = static_cast<int32_t>(pipeline_.settings.replica.index);
  if (offset) source.resume({.offsets = {{partition, *offset}}});
  naming_connector(name, [&] { source.open(false); });
  inbox_ = std::make_unique<Inbox>(warn, std::move(on_mail));
  reader_ = std::jthread([this, &name, &source](const std::stop_token& stop) {
    try {
      naming_connector(name, [&] { source.run(*inbox_, stop); });
    } catch (...) {
      shutdown_.fail(std::current_exception());
    }
  });
}

void Courier::take(PeerTurn& turn) { inbox_->take(turn); }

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

std::future<void> Courier::flush() {
  auto delivered = std::make_shared<std::promise<void>>();
  std::future<void> done = delivered->get_future();
  writer_.post(topic_.outbox, 0, [delivered = std::move(delivered)](Sink& sink) {
    sink.flush();
    delivered->set_value();
  });
  return done;
}

}  // namespace frun
