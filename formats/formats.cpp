#include "formats/formats.hpp"

#include "formats/csv/csv.hpp"
#include "formats/json/json.hpp"
#include "formats/raw/raw.hpp"

namespace frun {

void register_formats(ConnectorRegistry& registry) {
  register_json_input(registry);
  register_json_output(registry);
  register_csv_input(registry);
  register_csv_output(registry);
  register_raw_input(registry);
  register_raw_output(registry);
}

}  // namespace frun
