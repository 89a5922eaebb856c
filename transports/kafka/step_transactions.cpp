#include "transports/kafka/step_transactions.hpp"

#include <fmt/core.h>

#include "transports/kafka/group_offsets.hpp"

namespace frun {
namespace {

/// Brokers allow 15 minutes by default. The user's transaction.timeout.ms wins.
constexpr const char* kTransactionTimeoutMs = "600000";
constexpr int kTransactionRequestMs = 5000;

/// While steps keep coming, they are gathered for one transaction up to either of these.
constexpr size_t kTransactionBytes = size_t{16} << 20;
constexpr std::chrono::milliseconds kGatheringTime{5};

KafkaOutputOptions transactional(KafkaOutputOptions options, const std::string& id) {
  // A transaction often has to wait a few milliseconds for the last one's markers.
  options.properties.insert(options.properties.begin(),
                            {{"transactional.id", id},
                             {"transaction.timeout.ms", kTransactionTimeoutMs},
                             {"retry.backoff.ms", "5"}});
  return options;
}

bool means_fenced(rd_kafka_resp_err_t code) {
  return code == RD_KAFKA_RESP_ERR__FENCED || code == RD_KAFKA_RESP_ERR_PRODUCER_FENCED ||
         code == RD_KAFKA_RESP_ERR_INVALID_PRODUCER_EPOCH;
}

}  // namespace

StepTransactions::StepTransactions(KafkaOutputOptions options, const SinkContext& context,
                                   int32_t partitions)
    : options_(transactional(std::move(options), context.recovery->id)),
      context_(context),
      partitions_(partitions),
      retry_(retry_patience(context.once, options_.initialization_timeout_secs), context) {
  persist([] {});
}

void StepTransactions::write(const OutputChunk& chunk) {
  if (chunk.message_ends.empty()) return;
  if (uncommitted_.empty()) gathering_since_ = Clock::now();
  uncommitted_.push_back(chunk);
  uncommitted_bytes_ += chunk.bytes.size() + chunk.keys.size() + chunk.headers.size();
}

void StepTransactions::end_step(uint64_t step) {
  last_step_ = step;
  if (uncommitted_bytes_ >= kTransactionBytes || Clock::now() - gathering_since_ >= kGatheringTime)
    commit();
}

void StepTransactions::commit() {
  if (uncommitted_.empty()) return;
  persist([this] {
    if (!uncommitted_.empty()) transact();  // Else a commit of unknown outcome had gone through.
  });
}

void StepTransactions::ensure_step_number() {
  persist([this] {
    if (!committed_step_) transact();
  });
}

void StepTransactions::transact() {
  begun_ = Clock::now();
  check(rd_kafka_begin_transaction(producer_->client().handle()));
  // First, since the last transaction is often still being completed, and librdkafka retries this
  // request sooner than the one that a message brings about.
  send_step_number();
  send_uncommitted();
  check(rd_kafka_commit_transaction(producer_->client().handle(), kTransactionRequestMs));
  begun_.reset();
  committed_step_ = last_step_;
  forget_uncommitted();
}

void StepTransactions::persist(const std::function<void()>& action) {
  retry_.deliver([&] {
    try {
      if (!producer_) connect();
      action();
    } catch (const KafkaError& error) {
      if (!is_curable(error)) {
        if (!means_fenced(error.code())) throw;
        throw RunError(fmt::format(
            "{}\n  hint: another process has taken over, with a copy of this state", error.what()));
      }
      producer_.reset();
      begun_.reset();
      throw TransientError(error.what());
    }
  });
}

void StepTransactions::connect() {
  producer_.emplace(options_, context_.warn, retry_);
  GroupOffsets marker(outside_group(options_, context_.recovery->id), context_.warn);
  for (;;) {
    KafkaErrorHandle error(
        rd_kafka_init_transactions(producer_->client().handle(), kTransactionRequestMs));
    if (!error) break;
    producer_->check_deliveries();
    if (rd_kafka_error_is_retriable(error.get()) == 0) check(error.release());
    retry_.failed(producer_->client().describe(rd_kafka_error_string(error.get())));
  }
  std::optional<uint64_t> found;
  if (const KafkaOffsets marked = marker.committed(1); !marked.empty()) found = marked.at(0);
  if (!std::exchange(has_connected_, true)) {
    committed_step_ = found;
  } else if (found == last_step_) {
    committed_step_ = found;
    forget_uncommitted();
  } else if (found > committed_step_) {
    throw RunError(producer_->client().describe(
        fmt::format("another process has written step {}, with a copy of this state", *found)));
  }
}

void StepTransactions::send_uncommitted() {
  try {
    for (const OutputChunk& chunk : uncommitted_) producer_->send(chunk, partitions_);
    producer_->flush();
  } catch (const KafkaError& error) {
    // These only say that the transaction has failed. Any request within it says why.
    if (error.code() == RD_KAFKA_RESP_ERR__STATE ||
        error.code() == RD_KAFKA_RESP_ERR__PURGE_QUEUE) {
      send_step_number();
    }
    throw;
  }
}

void StepTransactions::send_step_number() {
  const KafkaPartitionList marker =
      kafka_offset_list(options_.topic, {{0, static_cast<int64_t>(last_step_)}});
  const KafkaHandle<rd_kafka_consumer_group_metadata_t, rd_kafka_consumer_group_metadata_destroy>
      group(rd_kafka_consumer_group_metadata_new(context_.recovery->id.c_str()));
  check(rd_kafka_send_offsets_to_transaction(producer_->client().handle(), marker.get(),
                                             group.get(), kTransactionRequestMs));
}

void StepTransactions::forget_uncommitted() {
  uncommitted_.clear();
  uncommitted_bytes_ = 0;
}

void StepTransactions::check(rd_kafka_error_t* outcome) {
  const KafkaErrorHandle error(outcome);
  if (!error) return;
  throw KafkaError(rd_kafka_error_code(outcome),
                   producer_->client().describe(rd_kafka_error_string(outcome)));
}

bool StepTransactions::is_curable(const KafkaError& error) {
  if (means_fenced(error.code())) {
    // The brokers also fence a producer whose transaction has timed out.
    if (!begun_) return false;
    const rd_kafka_conf_t* conf = rd_kafka_conf(producer_->client().handle());
    return Clock::now() - *begun_ >= kafka_duration(conf, "transaction.timeout.ms");
  }
  switch (error.code()) {
    case RD_KAFKA_RESP_ERR__STATE:
    case RD_KAFKA_RESP_ERR__INCONSISTENT:
    case RD_KAFKA_RESP_ERR__MSG_TIMED_OUT:
    case RD_KAFKA_RESP_ERR__PURGE_QUEUE:
    case RD_KAFKA_RESP_ERR__PURGE_INFLIGHT:
    case RD_KAFKA_RESP_ERR__OUTDATED:
    case RD_KAFKA_RESP_ERR_CONCURRENT_TRANSACTIONS:
    case RD_KAFKA_RESP_ERR_INVALID_TXN_STATE:
    case RD_KAFKA_RESP_ERR_INVALID_PRODUCER_ID_MAPPING:
    case RD_KAFKA_RESP_ERR_UNKNOWN_PRODUCER_ID:
    case RD_KAFKA_RESP_ERR_OUT_OF_ORDER_SEQUENCE_NUMBER:
    case RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS:
    case RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS_AFTER_APPEND: return true;
    default: return is_transient_kafka_error(error.code(), error.what());
  }
}

}  // namespace frun
