#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/connector/registry.hpp"

namespace frun {

/// One way in which a format reads.
struct DecoderCase {
  /// As JSON.
  std::string options = "{}";
  /// Where the format can write what this reads: the options for that.
  std::string output_options;
  /// As in CREATE TABLE; null for a table with every kind of type.
  const char* columns = nullptr;

  DecodeTarget target() const;
};

/// The first of "json" reads `kSampleRows`.
std::vector<DecoderCase> decoder_cases(std::string_view format);

inline constexpr std::string_view kSampleRows = R"(
{"id":1,"name":"a \"long\" name, é","flag":true,"big":-9000000000,"price":12.50,"ratio":0.25,
 "data":[0,255],"born":"2024-02-29","clock":"01:02:03.5","seen":"2024-01-02 03:04:05.678",
 "token":"123e4567-e89b-12d3-a456-426614174000","codes":[1,-2],"counts":{"a":1,"b":2},
 "lines":[{"n":1,"tags":["x","y"]},{"n":2,"tags":[]}],"extra":{"k":[1.5,null,"s",{"t":true}]}}
{"id":2}
)";

}  // namespace frun
