#include "transports/kafka/kafka_producer.hpp"

#include <fmt/core.h>

#include "core/data/nested.hpp"

namespace frun {
namespace {

/// While deliveries are awaited, how often we look for trouble to report.
constexpr std::chrono::milliseconds kDeliveryCheckInterval{200};

rd_kafka_vu_t bytes_field(rd_kafka_vtype_t type, std::string_view bytes) {
  return {type, {.mem = {const_cast<char*>(bytes.data()), bytes.size()}}};
}

void add_kafka_header(rd_kafka_headers_t* headers, std::string_view name, std::string_view value) {
  rd_kafka_header_add(headers, name.data(), static_cast<ssize_t>(name.size()), value.data(),
                      static_cast<ssize_t>(value.size()));
}

}  // namespace

KafkaProducer::KafkaProducer(const KafkaOutputOptions& options, Warn warn, Retry& retry)
    : client_(RD_KAFKA_PRODUCER, options, std::move(warn)),
      retry_(retry),
      fixed_headers_(options.headers) {
  fields_[Topic] = {RD_KAFKA_VTYPE_RKT, {.rkt = client_.topic()}};
  fields_[Flags] = {RD_KAFKA_VTYPE_MSGFLAGS, {.i = RD_KAFKA_MSG_F_COPY}};
}

void KafkaProducer::send(const OutputChunk& chunk, int32_t partitions) {
  // librdkafka takes a null pointer for an absent key or value.
  constexpr std::string_view kAbsent;
  for (size_t i = 0; i < chunk.message_ends.size(); ++i) {
    const uint8_t nulls = chunk.nulls.empty() ? 0 : chunk.nulls[i];
    const bool has_key = !chunk.key_ends.empty() && (nulls & OutputChunk::NullKey) == 0;
    const bool has_value = (nulls & OutputChunk::NullValue) == 0;
    const uint64_t hash = chunk.key_hashes.empty() ? OutputChunk::kByKey : chunk.key_hashes[i];
    const int32_t partition = hash == OutputChunk::kByKey ? RD_KAFKA_PARTITION_UA
                                                          : static_cast<int32_t>(hash % partitions);
    fields_[Partition] = {RD_KAFKA_VTYPE_PARTITION, {.i32 = partition}};
    fields_[Key] = bytes_field(RD_KAFKA_VTYPE_KEY, has_key ? chunk.key(i) : kAbsent);
    fields_[Payload] = bytes_field(RD_KAFKA_VTYPE_VALUE, has_value ? chunk.message(i) : kAbsent);
    fields_[Timestamp] = {RD_KAFKA_VTYPE_TIMESTAMP,
                          {.i64 = chunk.timestamps.empty() ? 0 : chunk.timestamps[i]}};
    produce(headers_of(chunk, i));
  }
  check_deliveries();
}

KafkaProducer::HeaderList KafkaProducer::headers_of(const OutputChunk& chunk, size_t message) {
  static constexpr char kEmptyList[] = {item_tag::kList, item_tag::kEnd};
  ItemReader own(chunk.header_ends.empty() ? std::string_view(kEmptyList, sizeof kEmptyList)
                                           : chunk.header_list(message));
  if (own.at_end() && fixed_headers_.empty() && chunk.operations.empty()) return nullptr;
  constexpr size_t kUsualCount = 4;
  HeaderList headers(rd_kafka_headers_new(kUsualCount));
  for (const auto& [name, value] : fixed_headers_) {
    add_kafka_header(headers.get(), name, value ? std::string_view(*value) : std::string_view());
  }
  if (!chunk.operations.empty()) add_kafka_header(headers.get(), "op", chunk.operations[message]);
  while (!own.at_end()) {
    const std::string_view name = own.next().string(header_name_);
    const Item value = own.next();
    add_kafka_header(headers.get(), name,
                     value.is_null() ? std::string_view() : value.string(header_value_));
  }
  return headers;
}

void KafkaProducer::flush() {
  // Unlike polling, this sends at once what would otherwise linger.
  while (rd_kafka_flush(client_.handle(), static_cast<int>(kDeliveryCheckInterval.count())) !=
         RD_KAFKA_RESP_ERR_NO_ERROR) {
    check_deliveries();
    check_progress();
  }
  undelivered_.reset();
  client_.serve_events();
  client_.take_trouble();  // It is over.
}

void KafkaProducer::check_deliveries(std::chrono::milliseconds timeout) {
  client_.serve_events(timeout);
  if (const std::optional<std::string> trouble = client_.take_trouble()) retry_.failed(*trouble);
}

void KafkaProducer::check_progress() {
  const int left = rd_kafka_outq_len(client_.handle());
  if (std::exchange(undelivered_, left) != left) stalled_since_ = Retry::Clock::now();
  retry_.stalled(client_.describe("messages are still not delivered"), stalled_since_);
}

void KafkaProducer::produce(HeaderList headers) {
  fields_[Headers] = {RD_KAFKA_VTYPE_HEADERS, {.headers = headers.get()}};
  const size_t field_count = headers ? Headers + 1 : Headers;
  for (;;) {
    const KafkaErrorHandle error(rd_kafka_produceva(client_.handle(), fields_.data(), field_count));
    if (!error) break;
    const rd_kafka_resp_err_t code = rd_kafka_error_code(error.get());
    if (code != RD_KAFKA_RESP_ERR__QUEUE_FULL || rd_kafka_outq_len(client_.handle()) == 0) {
      refuse(code);
    }
    check_deliveries(kDeliveryCheckInterval);
    check_progress();
  }
  undelivered_.reset();
  std::ignore = headers.release();  // The message owns them now.
}

/// Delivers the messages before the one that librdkafka did not take, and fails.
void KafkaProducer::refuse(rd_kafka_resp_err_t code) {
  flush();
  std::string_view reason = rd_kafka_err2str(code);
  if (code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE) reason = "it is over message.max.bytes";
  if (code == RD_KAFKA_RESP_ERR__QUEUE_FULL) reason = "it is over queue.buffering.max.kbytes";
  throw KafkaError(code, client_.describe(fmt::format("a message of {} bytes was not sent: {}",
                                                      fields_[Payload].u.mem.size, reason)));
}

}  // namespace frun
