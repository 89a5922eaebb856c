#include "transports/kafka/topic_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/data/error.hpp"

namespace frun {
namespace {

/// The messages that were waiting in a queue, up to a limit.
class KafkaBatch {
 public:
  explicit KafkaBatch(rd_kafka_queue_t* queue) {
    const ssize_t size = rd_kafka_consume_batch_queue(queue, 0, messages_.data(), messages_.size());
    size_ = static_cast<size_t>(std::max<ssize_t>(size, 0));
  }
  KafkaBatch(const KafkaBatch&) = delete;
  KafkaBatch& operator=(const KafkaBatch&) = delete;
  ~KafkaBatch() {
    for (rd_kafka_message_t* message : messages()) rd_kafka_message_destroy(message);
  }

  std::span<rd_kafka_message_t* const> messages() const { return {messages_.data(), size_}; }

 private:
  std::array<rd_kafka_message_t*, 1024> messages_;
  size_t size_;
};

}  // namespace

TopicReader::TopicReader(KafkaClient& client, Settings settings, const Wakeup& arrived, Feed& feed,
                         const std::stop_token& stop)
    : client_(client),
      settings_(std::move(settings)),
      arrived_(arrived),
      feed_(feed),
      waiter_(stop),
      envelopes_(settings_.includes),
      messages_(rd_kafka_queue_new(client.handle())),
      events_(rd_kafka_queue_get_main(client.handle())),
      unread_(1) {
  const rd_kafka_conf_t* conf = rd_kafka_conf(client.handle());
  if (kafka_property(conf, kFetchQueueBackoff).empty()) {
    queue_capacity_ = {std::stoul(kafka_property(conf, "queued.min.messages")),
                       std::stoul(kafka_property(conf, "queued.max.messages.kbytes")) * 1024};
  }
  signal_on_arrival(messages_, &arrived_);
  signal_on_arrival(events_, &arrived_);
}

TopicReader::~TopicReader() {
  drop_all();
  signal_on_arrival(messages_, nullptr);
  signal_on_arrival(events_, nullptr);
}

void TopicReader::add(const std::vector<PartitionRange>& ranges) {
  for (const PartitionRange& range : ranges) {
    const auto index = static_cast<size_t>(range.partition);
    unread_.resize(std::max(unread_.size(), index + 1));
    unread_[index] = {range.start, settings_.stops_at_ends ? range.end : kNoEnd, range.end,
                      range.end};
    feed_.skip_to({range.partition, range.start});
    start_fetching(range.partition);
  }
  silent_since_.reset();
  report_lag({});
  for (const PartitionRange& range : ranges) feed_.report(Progress::Behind, range.partition);
  // Last, so that the input never seems to have ended as a whole. A feed expects partition 0.
  for (size_t i = 0; i < unread_.size(); ++i) {
    if (unread_[i].fetching || (unread_[i].next < 0 && i != 0)) continue;
    feed_.report(Progress::Ended, static_cast<int32_t>(i));
  }
}

void TopicReader::drop_all() {
  for (size_t i = 0; i < unread_.size(); ++i) {
    if (unread_[i].fetching) stop_fetching(static_cast<int32_t>(i));
  }
}

KafkaOffsets TopicReader::offsets() const {
  KafkaOffsets offsets;
  for (size_t i = 0; i < unread_.size(); ++i) {
    if (unread_[i].next >= 0) offsets[static_cast<int32_t>(i)] = unread_[i].next;
  }
  return offsets;
}

bool TopicReader::read_waiting(Retry& retry) {
  const bool took_some = take_batch();
  // Comes second, since taking messages also hands some errors to the client.
  client_.serve_events();
  if (const std::optional<std::string> trouble = client_.take_trouble()) {
    doubt_ends();
    retry.failed(*trouble);
  }
  if (took_some) {
    retry.progressed();
    silent_since_.reset();
  }
  return took_some;
}

void TopicReader::wait(std::optional<std::chrono::milliseconds> at_most) {
  wake_sleeping_fetchers();
  feed_.flush();
  if (const std::optional<std::chrono::seconds> patience = settings_.patience) {
    const Retry::Clock::time_point now = Retry::Clock::now();
    if (!silent_since_) silent_since_ = now;
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(*silent_since_ + *patience - now);
    if (left.count() <= 0) {
      throw RunError(client_.describe(fmt::format(
          "the brokers sent nothing; gave up after {} s before the end", patience->count())));
    }
    at_most = std::min(left, at_most.value_or(left));
  }
  waiter_.wait(arrived_.descriptor(), at_most);
}

void TopicReader::start_fetching(int32_t partition) {
  Unread& unread = unread_[static_cast<size_t>(partition)];
  if (unread.next >= unread.end) return;
  if (rd_kafka_consume_start_queue(client_.topic(), partition, unread.next, messages_.get()) != 0) {
    throw RunError(client_.describe(rd_kafka_err2str(rd_kafka_last_error())));
  }
  unread.fetching = true;
  ++fetching_count_;
}

void TopicReader::doubt_ends() {
  for (size_t i = 0; i < unread_.size(); ++i) {
    if (!unread_[i].fetching || !std::exchange(unread_[i].at_end, false)) continue;
    const auto partition = static_cast<int32_t>(i);
    feed_.report(Progress::Behind, partition);
    // Otherwise librdkafka would not report the same end again.
    stop_fetching(partition);
    start_fetching(partition);
  }
}

void TopicReader::wake_sleeping_fetchers() {
  const Volume taken = std::exchange(taken_, {});
  if (!queue_capacity_) return;
  if (taken.messages < queue_capacity_->messages && taken.bytes < queue_capacity_->bytes) return;
  std::vector<int32_t> partitions;
  for (size_t i = 0; i < unread_.size(); ++i) {
    if (unread_[i].fetching) partitions.push_back(static_cast<int32_t>(i));
  }
  client_.wake_fetchers(partitions);
}

void TopicReader::stop_fetching(int32_t partition) {
  rd_kafka_consume_stop(client_.topic(), partition);
  unread_[static_cast<size_t>(partition)].fetching = false;
  --fetching_count_;
}

bool TopicReader::take_batch() {
  const KafkaBatch batch(messages_.get());
  if (batch.messages().empty()) return false;
  // Also beforehand, since a full queue may keep the feed waiting for long.
  report_lag(batch.messages());
  for (const rd_kafka_message_t* message : batch.messages()) {
    taken_.bytes += message->len + message->key_len;
    take(*message);
  }
  taken_.messages += batch.messages().size();
  report_lag({});
  return true;
}

void TopicReader::report_lag(std::span<rd_kafka_message_t* const> messages) {
  int32_t partition = RD_KAFKA_PARTITION_UA;
  for (const rd_kafka_message_t* message : messages) {
    if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR) continue;
    if (std::exchange(partition, message->partition) == message->partition) continue;
    // It gives what the last fetch has told it, and asks no broker.
    int64_t low = 0;
    rd_kafka_get_watermark_offsets(client_.handle(), rd_kafka_topic_name(client_.topic()),
                                   partition, &low, &unread_[static_cast<size_t>(partition)].high);
  }
  uint64_t lag = 0;
  for (const Unread& unread : unread_) {
    if (unread.fetching)
      lag += std::max<int64_t>(std::min(unread.high, unread.end) - unread.next, 0);
  }
  feed_.report_lag(lag);
}

void TopicReader::take(const rd_kafka_message_t& message) {
  const bool at_end = message.err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
  if (message.err != RD_KAFKA_RESP_ERR_NO_ERROR && !at_end) {
    note_error(message);
    return;
  }
  Unread& unread = unread_[static_cast<size_t>(message.partition)];
  if (!unread.fetching || message.offset < unread.next) return;
  unread.at_end = at_end;
  // Transaction markers and compaction leave gaps, so the last offset may never come.
  if (at_end || message.offset >= unread.end) {
    if (message.offset > unread.next) feed_.skip_to({message.partition, message.offset});
    if (at_end) feed_.report(Progress::AtEnd, message.partition);
    advance(message.partition, message.offset);
    return;
  }
  if (!settings_.filter || settings_.filter->admits(message)) {
    feed_.enveloped_message({static_cast<const char*>(message.payload), message.len},
                            {message.partition, message.offset}, envelopes_.read(message));
  } else {
    feed_.skip_to({message.partition, message.offset + 1});
  }
  if (message.offset + 1 >= unread.first_end) {
    unread.first_end = kNoEnd;
    feed_.report_caught_up(message.partition);
  }
  advance(message.partition, message.offset + 1);
}

void TopicReader::advance(int32_t partition, int64_t next) {
  Unread& unread = unread_[static_cast<size_t>(partition)];
  unread.next = next;
  if (next < unread.end) return;
  stop_fetching(partition);
  feed_.report(Progress::Ended, partition);
}

void TopicReader::note_error(const rd_kafka_message_t& message) {
  std::string reason = rd_kafka_message_errstr(&message);
  if (message.err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET) {
    reason = fmt::format("offset {} is gone, so messages would be lost",
                         unread_[static_cast<size_t>(message.partition)].next);
  }
  client_.note_failure(message.err, fmt::format("partition {}: {}", message.partition, reason));
}

}  // namespace frun
