#pragma once

#include <memory>

#include "core/connector/input_format.hpp"
#include "formats/csv/csv_layout.hpp"

namespace frun {

std::shared_ptr<const Decoder> make_csv_decoder(std::shared_ptr<const CsvReading> reading,
                                                CsvLayout layout);

}  // namespace frun
