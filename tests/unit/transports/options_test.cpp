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
      {"kafka_input", R"("synchronize_partitions": true)", "not supported"},
      {"kafka_input", R"("join_group": true, "partitions": [0])", "the group chooses"},
      {"kafka_input",
       R"("join_group": true, "partition.assignment.strategy": "cooperative-sticky")",
       "does not support"},
      {"kafka_input", R"("header_filter": {"xor": []})", "one of header, and, or and not"},
      {"kafka_input", R"("header_filter": {"and": []})", "at least one filter"},
      {"kafka_input", R"("header_filter": {"header": {"name": "a"}})", "pattern: REGEX"},
      {"kafka_input", R"("header_filter": {"header": {"name": "a", "pattern": "["}})", "missing ]"},
      {"kafka_input", R"("partition_count": 0)", "from 1"},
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

TEST_CASE("s3_input checks its address and credentials") {
  const auto fault = [](const std::string& more) {
    return option_fault("s3_input", R"({"bucket_name": "b", )" + more + "}");
  };
  CHECK(fault(R"("prefix": "", "region": "auto", "max_retries": 3)") == "");
  check_fault(fault(R"("region": "r")"), "one of `key` and `prefix`");
  check_fault(fault(R"("key": "a", "prefix": "a")"), "one of `key` and `prefix`");
  check_fault(fault(R"("key": "a", "region": "a.example/")"), "bad `region`");
  check_fault(fault(R"("key": "a", "endpoint_url": "127.0.0.1:9000")"), "http:// or https://");
  check_fault(fault(R"("key": "a", "aws_access_key_id": "k")"), "go together");
  check_fault(fault(R"("key": "a", "aws_access_key_id": "k\r\n", "aws_secret_access_key": "s")"),
              "line break");
  check_fault(option_fault("s3_input", R"({"bucket_name": "s3://b", "key": "a"})"), "s3://");
}

TEST_CASE("redis_output checks its connection string without showing it") {
  const auto fault = [](const std::string& url, const std::string& more = "") {
    return option_fault("redis_output", R"({"connection_string": ")" + url + '"' + more + "}");
  };
  CHECK(fault("redis://ann:pw@[::1]:1/2?protocol=resp3") == "");
  for (const char* url : {"http://:hunter2@h", "redis://:hunter2@h/x", "redis://:hunter2@h?db=1",
                          "redis://:hunter2@h:99999", "redis://:hunter2#@h"}) {
    check_fault(fault(url), "bad connection string");
    CHECK(fault(url).find("hunter2") == std::string::npos);
  }
  check_fault(fault("redis://h", R"(, "key_separator": "")"), "cannot be empty");
}

TEST_CASE("a webhook's headers stay one line each") {
  const auto fault = [](const std::string& headers) {
    return option_fault("webhook_output", R"({"url": "http://h", "headers": )" + headers + "}");
  };
  CHECK(fault(R"({"X-Key": "a; \"b\"\n"})") == "");
  check_fault(fault(R"({"X-Key": "a\r\nHost: b"})"), "line break");
  check_fault(fault(R"({"X: Y": "a"})"), "its name");
  check_fault(fault(R"({"idempotency-key": "a"})"), "sets Idempotency-Key itself");
}

}  // namespace
}  // namespace frun
