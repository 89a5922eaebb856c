#pragma once

#include "core/connector/inference.hpp"

namespace frun {

/// The table of plain objects, or of the rows in Feldera's or Debezium's envelopes, whichever the
/// first record shows.
InferredTable infer_json(const Sample& sample);

}  // namespace frun
