#include "transports/transports.hpp"

#include "transports/datagen/datagen_input.hpp"
#include "transports/file/file_input.hpp"
#include "transports/file/file_output.hpp"
#include "transports/kafka/kafka_input.hpp"
#include "transports/kafka/kafka_output.hpp"
#include "transports/nexmark/nexmark_input.hpp"
#include "transports/null/null_output.hpp"
#include "transports/url/url_input.hpp"

namespace frun {

void register_transports(ConnectorRegistry& registry) {
  register_file_inputs(registry);
  register_url_input(registry);
  register_kafka_input(registry);
  register_datagen_input(registry);
  register_nexmark_input(registry);
  register_file_outputs(registry);
  register_kafka_output(registry);
  register_null_output(registry);
}

}  // namespace frun
