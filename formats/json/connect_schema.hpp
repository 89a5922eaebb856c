#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/connector/mapping.hpp"
#include "formats/json/json_flavor.hpp"

// The "schema" that Kafka Connect's JSON converter puts beside each "payload".

namespace frun {

/// For each of a table's columns: `flavor`, with what the schema of a Debezium envelope says of the
/// field that the column takes.
std::vector<JsonFlavor> flavors_in_connect_schema(std::string_view schema, const Mapping& mapping,
                                                  size_t columns, const JsonFlavor& flavor);

// These describe values of the flavor kafka_connect_json_converter.

std::string connect_key_schema(const Schema& key);
std::string connect_envelope_schema(const Schema& row);

}  // namespace frun
