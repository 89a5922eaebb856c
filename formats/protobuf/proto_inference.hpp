#pragma once

#include "core/connector/inference.hpp"
#include "formats/protobuf/proto_types.hpp"

namespace frun {

/// A column for each field of `message`, except `left_out`, which may be null.
InferredTable infer_proto_table(const ProtoMessage& message, const ProtoField* left_out);

}  // namespace frun
