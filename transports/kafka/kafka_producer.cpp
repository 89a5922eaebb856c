#include "transports/kafka/kafka_producer.hpp"

#include <fmt/core.h>

namespace frun {
namespace {

/// While deliveries are awaited, how often we look for trouble to report.
constexpr std::chrono::milliseconds kDeliveryCheckInterval{200};

std::string_view nth_piece(std::string_view bytes, const std::vector<size_t>& ends, size_t index) {
  const size_t start = index == 0 ? 0 : ends[index - 1];
  return bytes.substr(start, ends[index] - start);
}

rd_kafka_vu_t bytes_field(rd_kafka_vtype_t type, std::string_view bytes) {
  return {type, {.mem = {const_cast<char*>(bytes.data()), bytes.size()}}};
}

rd_kafka_vu_t header_field(const char* name, std::string_view value) {
  return {RD_KAFKA_VTYPE_HEADER,
          {.header = {name, value.data(), static_cast<ssize_t>(value.size())}}};
}

}  // namespace

KafkaProducer::KafkaProducer(const KafkaOutputOptions& options, Warn warn, OnTrouble on_trouble)
    : client_(RD_KAFKA_PRODUCER, options, std::move(warn)),
      on_trouble_(std::move(on_trouble)),
      fields_(FirstHeader) {
  fields_[Topic] = {RD_KAFKA_VTYPE_RKT, {.rkt = client_.topic()}};
  fields_[Flags] = {RD_KAFKA_VTYPE_MSGFLAGS, {.i = RD_KAFKA_MSG_F_COPY}};
  for (const auto& [key, value] : options.headers) {
    fields_.push_back(header_field(key.c_str(), value ? *value : std::string_view()));
  }
  fields_.emplace_back();
}

void KafkaProducer::send(const OutputChunk& chunk, int32_t partitions) {
  const bool has_keys = !chunk.key_ends.empty();
  const bool has_operations = !chunk.operations.empty();
  for (size_t i = 0; i < chunk.message_ends.size(); ++i) {
    const std::string_view value = nth_piece(chunk.bytes, chunk.message_ends, i);
    const int32_t partition = chunk.key_hashes.empty()
                                  ? RD_KAFKA_PARTITION_UA
                                  : static_cast<int32_t>(chunk.key_hashes[i] % partitions);
    fields_[Partition] = {RD_KAFKA_VTYPE_PARTITION, {.i32 = partition}};
    // librdkafka takes a null pointer for an absent key or value.
    fields_[Key] =
        bytes_field(RD_KAFKA_VTYPE_KEY,
                    has_keys ? nth_piece(chunk.keys, chunk.key_ends, i) : std::string_view());
    fields_[Payload] =
        bytes_field(RD_KAFKA_VTYPE_VALUE, has_keys && value.empty() ? std::string_view() : value);
    if (has_operations) fields_.back() = header_field("op", chunk.operations[i]);
    produce(fields_.size() - (has_operations ? 0 : 1));
  }
  check_deliveries();
}

void KafkaProducer::flush() {
  // Unlike polling, this sends at once what would otherwise linger.
  while (rd_kafka_flush(client_.handle(), static_cast<int>(kDeliveryCheckInterval.count())) !=
         RD_KAFKA_RESP_ERR_NO_ERROR) {
    check_deliveries();
  }
  client_.serve_events();
  client_.take_trouble();  // It is over.
}

void KafkaProducer::check_deliveries(std::chrono::milliseconds timeout) {
  client_.serve_events(timeout);
  if (const std::optional<std::string> trouble = client_.take_trouble()) on_trouble_(*trouble);
}

void KafkaProducer::produce(size_t field_count) {
  for (;;) {
    const KafkaErrorHandle error(rd_kafka_produceva(client_.handle(), fields_.data(), field_count));
    if (!error) return;
    const rd_kafka_resp_err_t code = rd_kafka_error_code(error.get());
    if (code != RD_KAFKA_RESP_ERR__QUEUE_FULL || rd_kafka_outq_len(client_.handle()) == 0) {
      refuse(code);
    }
    check_deliveries(kDeliveryCheckInterval);
  }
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
