#pragma once

#include <map>
#include <memory>
#include <string>

#include "formats/avro/avro_container.hpp"
#include "formats/avro/avro_plan.hpp"

namespace frun {

using AvroPlanPtr = std::shared_ptr<const AvroPlan>;

/// What is known of the writers of bare records.
struct AvroWriters {
  struct Writer {
    AvroPlanPtr plan;
    /// Without a plan: why its records are rejected.
    std::string fault;
  };

  /// The plan for all records, if the schema was given.
  AvroPlanPtr given;
  /// Each record follows Confluent's header.
  bool has_ids = true;
  std::map<uint32_t, Writer> registered;
  /// The same for the keys of tombstones.
  std::map<uint32_t, Writer> registered_keys;
};

/// For chunks of whole blocks, at most kMaxPackedBlocks of them if they are compressed. The last
/// one may be cut off.
inline constexpr size_t kMaxPackedBlocks = 32;
std::shared_ptr<const Decoder> make_avro_block_decoder(
    std::shared_ptr<const AvroDestination> destination, AvroContainer container, AvroPlanPtr plan);

/// For messages of one record each, or for chunks of records that share a given schema.
std::shared_ptr<const Decoder> make_avro_record_decoder(
    std::shared_ptr<const AvroDestination> destination, AvroWriters writers);

}  // namespace frun
