#include "transports/kafka/message_metadata.hpp"

#include <array>

#include "core/sql/characters.hpp"

namespace frun {
namespace {

/// With U+FFFD for each byte that is no character, as Kafka's Java client reads a header's name.
std::string repaired_header_name(std::string_view name) {
  constexpr int32_t kReplacement = 0xFFFD;
  std::string text;
  while (!name.empty()) {
    const Character next = first_character(name).value_or(Character{kReplacement, 1});
    append_character(text, next.code);
    name.remove_prefix(next.size);
  }
  return text;
}

struct KafkaMember {
  const char* name;
  MetadataField::Kind kind;
  const char* option;
  bool KafkaIncludes::*is_included;
};

constexpr auto kKafkaMembers = std::to_array<KafkaMember>({
    {"kafka_topic", MetadataField::Kind::Text, "include_topic", &KafkaIncludes::topic_name},
    {"kafka_partition", MetadataField::Kind::Partition, "include_partition",
     &KafkaIncludes::partition},
    {"kafka_offset", MetadataField::Kind::Offset, "include_offset", &KafkaIncludes::offset},
    {"kafka_timestamp", MetadataField::Kind::Timestamp, "include_timestamp",
     &KafkaIncludes::timestamp},
    {"kafka_key", MetadataField::Kind::Key, "include_key", &KafkaIncludes::key},
    {"kafka_headers", MetadataField::Kind::HeaderMap, "include_headers", &KafkaIncludes::headers},
    {"kafka_header_list", MetadataField::Kind::HeaderList, "include_headers",
     &KafkaIncludes::headers},
});

}  // namespace

std::vector<MetadataField> KafkaIncludes::metadata(const std::string& topic) const {
  std::vector<MetadataField> fields;
  for (const KafkaMember& member : kKafkaMembers) {
    if (!(this->*member.is_included)) continue;
    fields.push_back(
        {member.name, member.kind, member.kind == MetadataField::Kind::Text ? topic : ""});
  }
  return fields;
}

std::vector<WithheldMetadata> KafkaIncludes::withheld_metadata() const {
  std::vector<WithheldMetadata> withheld;
  for (const KafkaMember& member : kKafkaMembers) {
    if (!(this->*member.is_included)) withheld.push_back({member.name, member.option});
  }
  return withheld;
}

Envelope EnvelopeReader::read(const rd_kafka_message_t& message) {
  Envelope envelope{.is_tombstone = message.payload == nullptr};
  if ((includes_.key || envelope.is_tombstone) && message.key != nullptr) {
    envelope.key.emplace(static_cast<const char*>(message.key), message.key_len);
  }
  if (includes_.timestamp) {
    const int64_t timestamp = rd_kafka_message_timestamp(&message, nullptr);
    if (timestamp != -1) envelope.timestamp = timestamp;
  }
  if (includes_.headers) envelope.headers = read_headers(message);
  return envelope;
}

std::string_view EnvelopeReader::read_headers(const rd_kafka_message_t& message) {
  headers_.clear();
  headers_.begin_list();
  rd_kafka_headers_t* headers = nullptr;
  const bool has_any = rd_kafka_message_headers(&message, &headers) == RD_KAFKA_RESP_ERR_NO_ERROR;
  for (size_t i = 0; has_any && i < rd_kafka_header_cnt(headers); ++i) {
    const char* name = nullptr;
    const void* value = nullptr;
    size_t size = 0;
    rd_kafka_header_get_all(headers, i, &name, &value, &size);
    headers_.begin_list();
    is_well_formed_utf8(name) ? headers_.add_string(name)
                              : headers_.add_string(repaired_header_name(name));
    value == nullptr ? headers_.add_null()
                     : headers_.add_string({static_cast<const char*>(value), size});
    headers_.end_list();
  }
  headers_.end_list();
  return headers_.bytes();
}

}  // namespace frun
