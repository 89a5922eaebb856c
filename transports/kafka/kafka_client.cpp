#include "transports/kafka/kafka_client.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <thread>

#include "core/connector/redaction.hpp"
#include "core/data/error.hpp"

namespace frun {
namespace {

constexpr std::chrono::milliseconds kLongestKafkaRequest{16000};

/// How long a cluster may stay silent, without any error, before that counts as a failure.
constexpr std::chrono::seconds kKafkaConnectGrace{2};

constexpr int kCreateTopicMs = 10'000;
constexpr std::chrono::milliseconds kNewTopicCheckInterval{20};

/// Earlier ones repeat their nonce, which Kafka 4 takes for bad credentials.
constexpr int kFirstScramVersion = 0x02060100;

/// librdkafka also reports a connection that breaks during a login as a failed login.
bool is_broken_connection(std::string_view reason) {
  return std::ranges::any_of(
      std::array{RD_KAFKA_RESP_ERR__TRANSPORT, RD_KAFKA_RESP_ERR__TIMED_OUT},
      [&](rd_kafka_resp_err_t code) { return reason.find(rd_kafka_err2str(code)) != reason.npos; });
}

/// By either side, in OpenSSL's words. With TLS 1.3, ours is refused only after the handshake.
bool is_refused_certificate(std::string_view reason) {
  const auto says = [&](std::string_view words) { return reason.find(words) != reason.npos; };
  return says("verify failed") || says("Failed to verify") || says("alert unknown ca") ||
         (says(" alert ") && says("certificate"));
}

/// Cuts the broker's name from the front of librdkafka's text, and timings from its end.
std::string_view essence_of(std::string_view reason) {
  constexpr std::string_view kBootstrap = "/bootstrap: ";
  const size_t name = reason.find(kBootstrap);
  if (name != std::string_view::npos) reason.remove_prefix(name + kBootstrap.size());
  return reason.substr(0, reason.rfind(" (after "));
}

KafkaPartitionList offset_query(const std::string& topic, const std::vector<int32_t>& partitions,
                                int64_t time) {
  KafkaOffsets times;
  for (const int32_t partition : partitions) times[partition] = time;
  return kafka_offset_list(topic, times);
}

}  // namespace

bool is_transient_kafka_error(rd_kafka_resp_err_t code, std::string_view reason) {
  switch (code) {
    case RD_KAFKA_RESP_ERR__SSL:
    case RD_KAFKA_RESP_ERR__TRANSPORT: return !is_refused_certificate(reason);
    case RD_KAFKA_RESP_ERR__AUTHENTICATION: return is_broken_connection(reason);
    case RD_KAFKA_RESP_ERR__RESOLVE:
    case RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN:
    case RD_KAFKA_RESP_ERR__TIMED_OUT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE:
    case RD_KAFKA_RESP_ERR__WAIT_CACHE:
    case RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT:
    case RD_KAFKA_RESP_ERR_NETWORK_EXCEPTION:
    case RD_KAFKA_RESP_ERR_BROKER_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_REPLICA_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION:
    case RD_KAFKA_RESP_ERR_NOT_CONTROLLER:
    case RD_KAFKA_RESP_ERR__WAIT_COORD:
    case RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS:
    case RD_KAFKA_RESP_ERR_COORDINATOR_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_NOT_COORDINATOR:
    case RD_KAFKA_RESP_ERR_UNSTABLE_OFFSET_COMMIT:
    case RD_KAFKA_RESP_ERR_FENCED_LEADER_EPOCH:
    case RD_KAFKA_RESP_ERR_UNKNOWN_LEADER_EPOCH:
    case RD_KAFKA_RESP_ERR_KAFKA_STORAGE_ERROR:
    // From a leader that has not heard of a new topic yet. Only metadata proves a topic missing.
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART: return true;
    default: return false;
  }
}

KafkaPartitionList kafka_offset_list(const std::string& topic, const KafkaOffsets& offsets) {
  KafkaPartitionList list(rd_kafka_topic_partition_list_new(static_cast<int>(offsets.size())));
  for (const auto& [partition, offset] : offsets) {
    rd_kafka_topic_partition_list_add(list.get(), topic.c_str(), partition)->offset = offset;
  }
  return list;
}

void signal_on_arrival(const KafkaQueue& queue, const Wakeup* wakeup) {
  if (wakeup == nullptr) return rd_kafka_queue_io_event_enable(queue.get(), -1, nullptr, 0);
  const uint64_t one = 1;
  rd_kafka_queue_io_event_enable(queue.get(), wakeup->descriptor(), &one, sizeof(one));
}

KafkaClient::KafkaClient(rd_kafka_type_t role, const KafkaSettings& settings, Warn warn)
    : role_(role), settings_(settings), warn_(std::move(warn)) {
  KafkaConf conf = settings.make_conf(role);
  shows_log_ = settings.log_level || !kafka_property(conf.get(), "debug").empty();
  creates_topic_ = kafka_property(conf.get(), "allow.auto.create.topics") == "true";
  uses_scram_ = kafka_property(conf.get(), "sasl.mechanisms").starts_with("SCRAM");
  rd_kafka_conf_set_opaque(conf.get(), this);
  rd_kafka_conf_set_error_cb(conf.get(), on_error);
  rd_kafka_conf_set_log_cb(conf.get(), on_log);
  if (role == RD_KAFKA_PRODUCER) rd_kafka_conf_set_dr_msg_cb(conf.get(), on_delivery);

  std::array<char, 512> error{};
  handle_.reset(rd_kafka_new(role, conf.get(), error.data(), error.size()));
  if (!handle_) throw RunError(describe(error.data()));
  std::ignore = conf.release();  // The client owns it now.
  rd_kafka_set_log_queue(handle(), nullptr);
  topic_.reset(rd_kafka_topic_new(handle(), settings.topic.c_str(), nullptr));
  if (!topic_) throw RunError(describe(rd_kafka_err2str(rd_kafka_last_error())));
}

std::optional<int32_t> KafkaClient::partition_count(const std::stop_token& stop) {
  constexpr rd_kafka_resp_err_t kMissing = RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
  std::optional<TopicState> found = ask_for_topic(stop);
  if (found && found->error == kMissing && settings_.partition_count) {
    found = create_topic(stop);
  } else if (found && found->error == kMissing && !creates_topic_) {
    throw RunError(
        describe("no such topic; create it, or set partition_count or allow.auto.create.topics"));
  }
  if (!found) return std::nullopt;
  if (found->error == RD_KAFKA_RESP_ERR_NO_ERROR) return found->partitions;
  note_failure(found->error, rd_kafka_err2str(found->error));
  return std::nullopt;
}

std::optional<KafkaClient::TopicState> KafkaClient::ask_for_topic(const std::stop_token& stop) {
  const Retry::Clock::time_point silent_until = Retry::Clock::now() + kKafkaConnectGrace;
  const rd_kafka_metadata_t* answer = nullptr;
  for (;;) {
    const rd_kafka_resp_err_t code = rd_kafka_metadata(handle(), /*all_topics=*/0, topic(), &answer,
                                                       static_cast<int>(request_timeout_.count()));
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) break;
    note_unanswered(code);
    if (!connection_error_.empty() || stop.stop_requested() || Retry::Clock::now() > silent_until) {
      return std::nullopt;
    }
  }
  const KafkaHandle<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> metadata(answer);
  serve_events();
  connection_error_.clear();
  trouble_.reset();

  if (metadata->topic_cnt != 1) throw RunError(describe("topic.blacklist hides the topic"));
  const rd_kafka_metadata_topic_t& found = metadata->topics[0];
  const bool is_unfinished = found.err == RD_KAFKA_RESP_ERR_NO_ERROR && found.partition_cnt == 0;
  return TopicState{is_unfinished ? RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE : found.err,
                    found.partition_cnt};
}

std::optional<KafkaClient::TopicState> KafkaClient::create_topic(const std::stop_token& stop) {
  constexpr int kDefaultReplicas = -1;
  const KafkaHandle<rd_kafka_NewTopic_t, rd_kafka_NewTopic_destroy> wanted(rd_kafka_NewTopic_new(
      settings_.topic.c_str(), *settings_.partition_count, kDefaultReplicas, nullptr, 0));
  rd_kafka_NewTopic_t* topics = wanted.get();
  const KafkaQueue answers(rd_kafka_queue_new(handle()));
  rd_kafka_CreateTopics(handle(), &topics, 1, nullptr, answers.get());
  const KafkaEvent answer(rd_kafka_queue_poll(answers.get(), kCreateTopicMs));
  const rd_kafka_resp_err_t code =
      answer ? rd_kafka_event_error(answer.get()) : RD_KAFKA_RESP_ERR__TIMED_OUT;
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) return TopicState{code, 0};

  size_t count = 0;
  const rd_kafka_topic_result_t* result = *rd_kafka_CreateTopics_result_topics(
      rd_kafka_event_CreateTopics_result(answer.get()), &count);
  const rd_kafka_resp_err_t outcome = rd_kafka_topic_result_error(result);
  if (outcome != RD_KAFKA_RESP_ERR_NO_ERROR && outcome != RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS) {
    const char* cause = rd_kafka_topic_result_error_string(result);
    note_failure(outcome, fmt::format("it cannot be created: {}",
                                      cause != nullptr ? cause : rd_kafka_err2str(outcome)));
    return std::nullopt;
  }
  const Waiter waiter(stop);
  for (const Retry::Clock::time_point until = Retry::Clock::now() + kKafkaConnectGrace;;) {
    const std::optional<TopicState> found = ask_for_topic(stop);
    if (!found || found->error == RD_KAFKA_RESP_ERR_NO_ERROR || Retry::Clock::now() > until ||
        waiter.sleep(kNewTopicCheckInterval) == Waiter::Woken::Stopped) {
      return found;
    }
  }
}

std::optional<std::vector<int64_t>> KafkaClient::offsets_at(const std::vector<int32_t>& partitions,
                                                            int64_t time) {
  const Retry::Clock::time_point until = Retry::Clock::now() + kKafkaConnectGrace;
  rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;
  for (;; std::this_thread::sleep_for(kNewTopicCheckInterval)) {
    const KafkaPartitionList list = offset_query(settings_.topic, partitions, time);
    code = rd_kafka_offsets_for_times(handle(), list.get(),
                                      static_cast<int>(4 * request_timeout_.count()));
    std::vector<int64_t> offsets;
    for (const int32_t partition : partitions) {
      const rd_kafka_topic_partition_t& answer =
          *rd_kafka_topic_partition_list_find(list.get(), settings_.topic.c_str(), partition);
      if (code == RD_KAFKA_RESP_ERR_NO_ERROR) code = answer.err;
      offsets.push_back(answer.offset);
    }
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return offsets;
    // A new topic is in the metadata a moment before its leaders are ready, which is no trouble.
    if (code != RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION || Retry::Clock::now() > until) break;
  }
  // librdkafka also says these when it has lost the topic's metadata, as in an outage.
  if (code == RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION || code == RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC) {
    code = RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
  }
  note_unanswered(code);
  return std::nullopt;
}

rd_kafka_resp_err_t KafkaClient::delete_before(const KafkaOffsets& offsets) const {
  constexpr int kDeleteMs = 2000;
  const KafkaHandle<rd_kafka_AdminOptions_t, rd_kafka_AdminOptions_destroy> options(
      rd_kafka_AdminOptions_new(handle(), RD_KAFKA_ADMIN_OP_DELETERECORDS));
  rd_kafka_AdminOptions_set_request_timeout(options.get(), kDeleteMs, nullptr, 0);
  const KafkaHandle<rd_kafka_DeleteRecords_t, rd_kafka_DeleteRecords_destroy> wanted(
      rd_kafka_DeleteRecords_new(kafka_offset_list(settings_.topic, offsets).get()));
  rd_kafka_DeleteRecords_t* deletions = wanted.get();
  const KafkaQueue answers(rd_kafka_queue_new(handle()));
  rd_kafka_DeleteRecords(handle(), &deletions, 1, options.get(), answers.get());
  // The request's own time-out is an answer too.
  const KafkaEvent answer(rd_kafka_queue_poll(answers.get(), /*timeout_ms=*/-1));
  rd_kafka_resp_err_t code = rd_kafka_event_error(answer.get());
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) return code;
  const auto* result = rd_kafka_event_DeleteRecords_result(answer.get());
  for (const auto& partition : kafka_partitions(*rd_kafka_DeleteRecords_result_offsets(result))) {
    if (partition.err != RD_KAFKA_RESP_ERR_NO_ERROR) code = partition.err;
  }
  return code;
}

void KafkaClient::wake_fetchers(const std::vector<int32_t>& partitions) {
  // Any request to a leader wakes its thread. The answer is of no interest.
  const KafkaPartitionList list = offset_query(settings_.topic, partitions, RD_KAFKA_OFFSET_END);
  rd_kafka_offsets_for_times(handle(), list.get(), /*timeout_ms=*/2);
}

void KafkaClient::serve_events(std::chrono::milliseconds timeout) {
  rd_kafka_poll(handle(), static_cast<int>(timeout.count()));
  if (failure_) throw KafkaError(*failure_);
}

void KafkaClient::note_failure(rd_kafka_resp_err_t code, std::string_view reason) {
  record(code, reason);
  if (failure_) throw KafkaError(*failure_);
}

std::string KafkaClient::describe(std::string_view cause) const {
  return redact_secrets(
      fmt::format("cannot {} topic \"{}\" at {}: {}", role_ == RD_KAFKA_CONSUMER ? "read" : "write",
                  settings_.topic, settings_.brokers, cause),
      settings_.secrets);
}

void KafkaClient::on_error(rd_kafka_t* handle, int code, const char* reason, void* opaque) {
  auto& client = *static_cast<KafkaClient*>(opaque);
  const auto error = static_cast<rd_kafka_resp_err_t>(code);
  if (error == RD_KAFKA_RESP_ERR__FATAL) {
    std::array<char, 512> cause{};
    const rd_kafka_resp_err_t fatal = rd_kafka_fatal_error(handle, cause.data(), cause.size());
    client.fail_later(fatal, cause.data());
    return;
  }
  // librdkafka reports these only once the cluster's metadata has confirmed them.
  if (error == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ||
      error == RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION) {
    client.fail_later(RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC, "the topic was deleted");
    return;
  }
  // That all brokers are down follows the errors that say why.
  if (error != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN || client.connection_error_.empty()) {
    client.connection_error_ = essence_of(reason);
  }
  client.record(error, client.connection_error_);
}

void KafkaClient::on_log(const rd_kafka_t* handle, int /*level*/, const char* facility,
                         const char* text) {
  const auto& client = *static_cast<const KafkaClient*>(rd_kafka_opaque(handle));
  if (!client.shows_log_) return;
  client.warn_(
      redact_secrets(fmt::format("librdkafka: {}: {}", facility, text), client.settings_.secrets));
}

void KafkaClient::on_delivery(rd_kafka_t* /*handle*/, const rd_kafka_message_t* message,
                              void* opaque) {
  auto& client = *static_cast<KafkaClient*>(opaque);
  if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR || client.failure_) return;
  std::string advice;
  if (message->err == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE) {
    advice = "; the topic's max.message.bytes must hold each message, and batch.size too";
  }
  client.fail_later(message->err,
                    fmt::format("a message of {} bytes was not delivered: {}{}", message->len,
                                rd_kafka_err2str(message->err), advice));
}

void KafkaClient::record(rd_kafka_resp_err_t code, std::string_view reason) {
  if (is_transient_kafka_error(code, reason)) {
    trouble_ = describe(reason);
  } else {
    fail_later(code, reason);
  }
}

void KafkaClient::fail_later(rd_kafka_resp_err_t code, std::string_view cause) {
  if (failure_) return;
  std::string message = describe(cause);
  if (code == RD_KAFKA_RESP_ERR__AUTHENTICATION && uses_scram_ &&
      rd_kafka_version() < kFirstScramVersion) {
    message += fmt::format(
        "\n  hint: SCRAM with Kafka 4 needs librdkafka 2.6.1 or later, and this is {}; "
        "docs/install.md says how to get a newer one",
        rd_kafka_version_str());
  }
  failure_.emplace(code, message);
}

void KafkaClient::note_unanswered(rd_kafka_resp_err_t code) {
  if (code == RD_KAFKA_RESP_ERR__TIMED_OUT) {
    request_timeout_ = std::min(2 * request_timeout_, kLongestKafkaRequest);
  }
  serve_events();
  note_failure(code, connection_error_.empty() ? rd_kafka_err2str(code) : connection_error_);
}

}  // namespace frun
