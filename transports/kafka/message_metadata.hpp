#pragma once

#include <librdkafka/rdkafka.h>

#include <string>
#include <vector>

#include "core/connector/envelope.hpp"
#include "core/connector/metadata_field.hpp"
#include "core/data/nested.hpp"

namespace frun {

/// The `include_` options of an input.
struct KafkaIncludes {
  bool topic_name = false;
  bool partition = false;
  bool offset = false;
  bool timestamp = false;
  bool key = false;
  bool headers = false;
  bool tombstones = false;

  /// What they offer to CONNECTOR_METADATA().
  std::vector<MetadataField> metadata(const std::string& topic) const;
  std::vector<WithheldMetadata> withheld_metadata() const;
};

/// Takes the parts that are included from librdkafka's messages.
class EnvelopeReader {
 public:
  explicit EnvelopeReader(const KafkaIncludes& includes) : includes_(includes) {}

  /// Valid as long as `message`, and until the next call.
  Envelope read(const rd_kafka_message_t& message);

 private:
  std::string_view read_headers(const rd_kafka_message_t& message);

  KafkaIncludes includes_;
  ItemWriter headers_;
};

}  // namespace frun
