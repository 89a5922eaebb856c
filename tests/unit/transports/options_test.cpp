#include <doctest/doctest.h>

#include "core/connector/registry.hpp"
#include "transports/transports.hpp"

namespace frun {
namespace {

const ConnectorRegistry& all_transports() {
  static const ConnectorRegistry kRegistry = [] {
    ConnectorRegistry registry;
    register_transports(registry);
    return registry;
  }();
  return kRegistry;
}

/// "message (hint)" of the first fault, or nothing.
std::string option_fault(std::string_view transport, const std::string& json) {
  try {
    if (transport.ends_with("_input")) {
      all_transports().inputs.create(transport, json);
    } else {
      all_transports().outputs.create(transport, json);
    }
    return {};
  } catch (const DiagnosticError& error) {
    const Diagnostic& first = error.diagnostics().front();
    return first.message + " (" + first.hint + ")";
  }
}

std::string kafka_options(const std::string& more) {
  return R"({"bootstrap.servers": "127.0.0.1:19092", "topic": "t")" +
         (more.empty() ? "" : ", " + more) + "}";
}

void check_fault(const std::string& fault, std::string_view expected) {
  INFO(fault, " should hold ", expected);
  CHECK(fault.find(expected) != std::string::npos);
}

TEST_CASE("librdkafka's properties are passed through") {
  CHECK(option_fault("kafka_input", kafka_options(R"("security.protocol": "SASL_SSL",
      "sasl.mechanism": "PLAIN", "group.id": "g", "enable.auto.commit": false,
      "fetch.min.bytes": 10, "log_level": "debug")")) == "");
  CHECK(option_fault("kafka_output", kafka_options(R"("compression.type": "lz4", "acks": -1,
      "message.timeout.ms": "1000", "enable.idempotence": "TRUE")")) == "");
}

TEST_CASE("faults in Kafka options are named") {
  const std::vector<std::array<const char*, 3>> cases = {
      {"kafka_input", R"("security.protocl": "ssl")", R"(did you mean "security.protocol")"},
      {"kafka_input", R"("sasl.pasword": "x")", R"(did you mean "sasl.password")"},
      {"kafka_input", R"("start_form": "latest")", R"(did you mean "start_from")"},
      {"kafka_input", R"("fetch.min.bytes": "many")", R"(value of "fetch.min.bytes")"},
      {"kafka_input", R"("enable.auto.commit": true)", R"(can only be "false")"},
      {"kafka_input", R"("auto.offset.reset": "earliest")", "start_from"},
      {"kafka_input", R"("topic.auto.offset.reset": "latest")", R"(can only be "error")"},
      {"kafka_input", R"("include_headers": true)", "not supported"},
      {"kafka_input", R"("partition_count": 3)", "not supported"},
      {"kafka_input", R"("plugin.library.paths": "none.so")", "not supported"},
      {"kafka_input", R"("start_from": "first")", "earliest"},
      {"kafka_input", R"("start_from": {"offset": [1]})", "{offsets: [...]}"},
      {"kafka_input", R"("start_from": "latest", "from_beginning": true)", "contradicts"},
      {"kafka_input", R"("start_from": {"offsets": [1]}, "partitions": [0, 1])", "2, not 1"},
      {"kafka_input", R"("partitions": [0, 0])", "not listed yet"},
      {"kafka_output", R"("acks": 1)", R"("acks" can only be "all")"},
      {"kafka_output", R"("request.required.acks": 0)", R"(can only be "all")"},
      {"kafka_output", R"("enable.idempotence": false)", R"(can only be "true")"},
      {"kafka_output", R"("transactional.id": "t")", "not supported"},
      {"kafka_output", R"("headers": [{"name": "a"}])", "{key: NAME, value: TEXT}"},
  };
  for (const auto& [transport, more, expected] : cases) {
    check_fault(option_fault(transport, kafka_options(more)), expected);
  }
  check_fault(option_fault("kafka_input", R"({"topic": "t"})"), "bootstrap.servers");
  check_fault(option_fault("kafka_input", R"({"topic": "a,b"})"), "the name of one topic");
}

TEST_CASE("a Kafka input starts midway unless it reads from the beginning") {
  const auto starts_midway = [](const std::string& more, bool once) {
    const auto source = all_transports().inputs.create("kafka_input", kafka_options(more));
    return source->info(once).starts_midway;
  };
  CHECK(starts_midway("", false));
  CHECK_FALSE(starts_midway("", true));
  CHECK_FALSE(starts_midway(R"("from_beginning": true)", false));
  CHECK(starts_midway(R"("start_from": "latest")", true));
  CHECK(starts_midway(R"("start_from": {"timestamp": 5})", true));
}

TEST_CASE("only http and https URLs are taken, and a bad one is not quoted") {
  CHECK(option_fault("url_input", R"({"path": "HTTPS://127.0.0.1/a"})") == "");
  check_fault(option_fault("url_input", R"({"path": "file:///a.json"})"), "http:// or https://");
  check_fault(option_fault("url_input", R"({"path": "a.json"})"), "http:// or https://");
  const std::string fault = option_fault("url_input", R"({"path": "http://a:hunter2/x@host/"})");
  check_fault(fault, "bad URL");
  CHECK(fault.find("hunter2") == std::string::npos);
}

}  // namespace
}  // namespace frun
