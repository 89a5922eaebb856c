#include "transports/transports.hpp"

#include "transports/datagen/datagen_input.hpp"
#include "transports/file/file_input.hpp"
#include "transports/file/file_output.hpp"
#include "transports/kafka/kafka_input.hpp"
#include "transports/kafka/kafka_output.hpp"
#include "transports/kafka/repartition_topic.hpp"
#include "transports/kinetica/kinetica_input.hpp"
#include "transports/kinetica/kinetica_output.hpp"
#include "transports/nexmark/nexmark_input.hpp"
#include "transports/null/null_output.hpp"
#include "transports/postgres/postgres_cdc_input.hpp"
#include "transports/postgres/postgres_input.hpp"
#include "transports/postgres/postgres_output.hpp"
#include "transports/redis/redis_output.hpp"
#include "transports/s3/s3_input.hpp"
#include "transports/url/url_input.hpp"
#include "transports/webhook/webhook_output.hpp"

namespace frun {

void register_transports(ConnectorRegistry& registry) {
  register_file_inputs(registry);
  register_url_input(registry);
  register_s3_input(registry);
  register_kafka_input(registry);
  register_kinetica_input(registry);
  register_postgres_input(registry);
  register_postgres_cdc_input(registry);
  register_datagen_input(registry);
  register_nexmark_input(registry);
  register_file_outputs(registry);
  register_kafka_output(registry);
  register_repartition_topic(registry);
  register_postgres_output(registry);
  register_redis_output(registry);
  register_webhook_output(registry);
  register_kinetica_output(registry);
  register_null_output(registry);
}

}  // namespace frun
