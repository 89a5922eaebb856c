#pragma once

#include "core/connector/inference.hpp"
#include "formats/csv/csv_options.hpp"

namespace frun {

/// Finds the delimiter, the title and the header, where `options` leave them open, and the types.
InferredTable infer_csv(const CsvInputOptions& options, const Sample& sample);

}  // namespace frun
