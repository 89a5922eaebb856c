#include "formats/formats.hpp"

#include "core/connector/registry.hpp"
#include "formats/avro/avro.hpp"
#include "formats/csv/csv.hpp"
#include "formats/json/json.hpp"
#include "formats/protobuf/protobuf.hpp"
#include "formats/raw/raw.hpp"
#include "formats/xml/xml.hpp"

namespace frun {

void register_formats(ConnectorRegistry& registry) {
  register_json_input(registry);
  register_json_output(registry);
  register_csv_input(registry);
  register_csv_output(registry);
  register_raw_input(registry);
  register_raw_output(registry);
  register_avro_input(registry);
  register_avro_output(registry);
  register_protobuf_input(registry);
  register_protobuf_output(registry);
  register_xml_input(registry);

  registry.default_format = "json";
  registry.formats_by_suffix = {{"csv", {"csv"}},
                                {"tsv", {"csv", {{"delimiter", "\\t"}}}},
                                {"avro", {"avro"}},
                                {"xml", {"xml"}}};
  registry.plain_rows = {"json", {{"update_format", "raw"}}};
}

}  // namespace frun
