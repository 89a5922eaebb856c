#pragma once

#include "core/connector/inference.hpp"
#include "formats/xml/xml_decoder.hpp"

namespace frun {

/// Without a `record_path`, it also chooses one. Throws RunError if the sample has no record.
InferredTable infer_xml_table(const XmlOptions& options, const Sample& sample);

}  // namespace frun
