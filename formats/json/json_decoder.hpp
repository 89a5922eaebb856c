#pragma once

#include <memory>
#include <optional>

#include "core/connector/input_format.hpp"
#include "formats/json/json_record.hpp"

namespace frun {

/// Records of another form than `form` are rejected. It is unknown only while none has had any.
std::shared_ptr<const Decoder> make_json_decoder(const DecodeTarget& target,
                                                 std::optional<JsonForm> form, bool single_line);

}  // namespace frun
