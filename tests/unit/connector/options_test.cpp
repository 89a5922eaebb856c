#include <doctest/doctest.h>

#include <map>

#include "core/connector/options.hpp"

namespace frun {
namespace {

struct SampleOptions {
  enum class Mode : uint8_t { Blob, Lines };

  std::filesystem::path path;
  bool follow = false;
  size_t size = 7;
  std::optional<int32_t> partition;
  char delimiter = ',';
  std::vector<std::string> topics;
  Mode mode = Mode::Lines;
  std::optional<Mode> fallback;
  int pin = 0;
  int64_t sum = 0;
  std::map<std::string, std::string> others;
};

ConnectorSpec<SampleOptions> sample_spec() {
  using Options = SampleOptions;
  using Mode = Options::Mode;
  return ConnectorSpec<Options>("sample", "A sample.")
      .required("path", &Options::path, "File to read.")
      .optional("follow", &Options::follow, "")
      .optional("size", &Options::size, "", at_least(1))
      .alias("bytes")
      .optional("partition", &Options::partition, "")
      .optional("delimiter", &Options::delimiter, "")
      .optional("topics", &Options::topics, "")
      .choice("mode", &Options::mode, "", {{"blob", Mode::Blob}, {"lines", Mode::Lines}})
      .choice("fallback", &Options::fallback, "", {{"blob", Mode::Blob}})
      .optional("pin", &Options::pin, "")
      .secret()
      .custom("terms", "list", "",
              [](Options& options, const ConfigNode& node) {
                for (const ConfigNode& item : node.as_list()) options.sum += item.as_integer(0, 9);
              })
      .unsupported({"later"})
      .other_keys(
          "Dotted keys.",
          [](Options& options, const ConfigEntry& entry) {
            if (!entry.key.starts_with("x.")) return false;
            options.others[entry.key] = entry.value.as_string();
            return true;
          },
          [] { return std::vector<std::string>{"x.timeout"}; })
      .validate([](const Options& options, const OptionCheck& check) {
        if (options.follow && check.given("size")) check.fail("size", "size excludes follow");
      });
}

struct SampleRead {
  explicit SampleRead(std::string json) {
    const ConfigNode config = parse_json_config(std::move(json));
    const bool ok = sample_spec().read(options, config, "sample", config.span, {"base", faults});
    CHECK(ok == faults.empty());
  }

  SampleOptions options;
  Diagnostics faults;
};

Diagnostic sample_fault(const std::string& members) {
  const SampleRead read(R"({"path": "p", )" + members + "}");
  REQUIRE(read.faults.size() == 1);
  return read.faults.front();
}

TEST_CASE("options fill their members") {
  const SampleRead read(R"({"path": "a.csv", "bytes": "12", "partition": -3, "delimiter": "\\t",
      "topics": "t", "mode": "blob", "fallback": "blob", "terms": [1, 2], "x.a": 5,
      "follow": null})");
  REQUIRE(read.faults.empty());
  CHECK(read.options.path == "base/a.csv");
  CHECK(read.options.size == 12);
  CHECK(read.options.partition == -3);
  CHECK(read.options.delimiter == '\t');
  CHECK(read.options.topics == std::vector<std::string>{"t"});
  CHECK(read.options.mode == SampleOptions::Mode::Blob);
  CHECK(read.options.fallback == SampleOptions::Mode::Blob);
  CHECK(read.options.sum == 3);
  CHECK(read.options.others.at("x.a") == "5");
  CHECK_FALSE(read.options.follow);
}

TEST_CASE("an absolute path or a file URL ignores the spec's folder") {
  CHECK(SampleRead(R"({"path": "/a"})").options.path == "/a");
  CHECK(SampleRead(R"({"path": "file:///a"})").options.path == "/a");
}

TEST_CASE("defaults for the reference come from the struct") {
  std::map<std::string, std::string> defaults;
  const auto spec = sample_spec();
  for (const auto& option : spec.options().options) defaults[option.name] = option.default_text;
  CHECK(defaults["size"] == "7");
  CHECK(defaults["mode"] == "lines");
  CHECK(defaults["fallback"].empty());
  CHECK(defaults["partition"].empty());
}

TEST_CASE("a bad value is reported where it stands") {
  const Diagnostic fault = sample_fault(R"("size": 0)");
  CHECK(fault.message == R"(expected an integer of at least 1, found "0")");
  CHECK(fault.span.text() == "0");
  CHECK(sample_fault(R"("partition": 2147483648)").message ==
        R"(expected an integer from -2147483648 to 2147483647, found "2147483648")");
  CHECK(sample_fault(R"("follow": [])").message == "expected true or false, found a list");
  CHECK(sample_fault(R"("delimiter": "é")").message ==
        R"(expected one ASCII character, found "é")");
  CHECK(sample_fault(R"("mode": "line")").hint == R"(did you mean "lines"?)");
}

TEST_CASE("unknown, unsupported and repeated options are told apart") {
  const Diagnostic unknown = sample_fault(R"("folow": true)");
  CHECK(unknown.message == R"(sample has no option "folow")");
  CHECK(unknown.hint == R"(did you mean "follow"?)");
  CHECK(sample_fault(R"("y.timeout": 1)").hint == R"(did you mean "x.timeout"?)");
  CHECK(sample_fault(R"("later": 1)").message == R"(option "later" of sample is not supported)");
  CHECK(sample_fault(R"("size": 1, "bytes": 2)").message ==
        R"("size" and "bytes" are the same option)");
}

TEST_CASE("a secret option's value stays out of the message") {
  CHECK(sample_fault(R"("pin": "hunter2")").message.ends_with("found a secret value"));
}

TEST_CASE("every fault is reported, and the hook runs only without one") {
  CHECK(SampleRead(R"({"follow": true, "size": 1, "mode": 3, "what": 1})").faults.size() == 3);
  CHECK(sample_fault(R"("follow": true, "bytes": 1)").span.text() == R"("bytes")");
}

}  // namespace
}  // namespace frun
