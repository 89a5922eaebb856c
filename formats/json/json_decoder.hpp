#pragma once

#include <memory>
#include <optional>

#include "core/connector/input_format.hpp"
#include "core/connector/mapping.hpp"
#include "formats/json/json_flavor.hpp"
#include "formats/json/json_record.hpp"

namespace frun {

struct JsonReading {
  DecodeTarget target;
  ColumnMatcher columns;
  Mapping mapping;
  /// Records of another form are rejected. It is unknown only while none has had any.
  std::optional<JsonForm> form;
  JsonFlavor flavor;
  bool single_line = false;
};

std::shared_ptr<const Decoder> make_json_decoder(JsonReading reading);

}  // namespace frun
