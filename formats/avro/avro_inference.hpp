#pragma once

#include "core/connector/inference.hpp"
#include "formats/avro/avro_schema.hpp"

namespace frun {

/// The table that holds records of type `row`.
InferredTable infer_avro_table(const AvroNode& row);

}  // namespace frun
