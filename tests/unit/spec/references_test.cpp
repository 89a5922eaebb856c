#include "core/spec/references.hpp"

#include <fmt/core.h>

#include "tests/unit/spec/scratch_folder.hpp"

namespace frun {
namespace {

struct ReferencesFixture {
  ReferencesFixture() {
    setenv("FRUN_TEST_VARIABLE", "from-env", 1);  // NOLINT(concurrency-mt-unsafe)
    references.declare("A", "a", nullptr, false);
  }

  static ConfigNode scalar(std::string text) {
    return {.kind = ConfigNode::Kind::Scalar, .text = std::move(text)};
  }
  ConfigNode expanded(std::string text) {
    ConfigNode node = scalar(std::move(text));
    references.expand(node);
    return node;
  }
  std::string fault(std::string text) {
    const size_t before = references.faults().size();
    expanded(std::move(text));
    return references.faults().size() > before ? references.faults().back().message : "accepted";
  }
  void declare(const std::string& name, std::string fallback) {
    const ConfigNode node = scalar(std::move(fallback));
    references.declare(name, {}, &node, false);
  }

  ScratchFolder folder;
  Secrets secrets;
  References references{folder.path(), folder.path() / "secrets", secrets};
};

TEST_CASE_FIXTURE(ReferencesFixture, "references read parameters and the environment") {
  CHECK(expanded("<${A}${A}> $A {A} $").text == "<aa> $A {A} $");
  CHECK(expanded("${FRUN_TEST_VARIABLE} ${env:FRUN_TEST_VARIABLE}").text == "from-env from-env");
  CHECK(expanded("${A:-x} ${FRUN_UNSET:-{x}} ${FRUN_UNSET:-${A}} ${FRUN_UNSET:-}.").text ==
        "a {x} a .");
  CHECK(expanded("${env:FRUN_UNSET:-x} ${file:-y}").text == "x y");
  CHECK(expanded("$${A} ${A}").text == "${A} a");
  CHECK(references.faults().empty());
}

TEST_CASE_FIXTURE(ReferencesFixture, "--set wins over the environment, and that over a default") {
  declare("FRUN_TEST_VARIABLE", "default");
  CHECK(expanded("${FRUN_TEST_VARIABLE}").text == "from-env");
  references.declare("FRUN_TEST_VARIABLE", "${A}", nullptr, false);
  CHECK(expanded("${FRUN_TEST_VARIABLE} ${env:FRUN_TEST_VARIABLE}").text == "${A} from-env");
  declare("FRUN_UNSET", "${A}/b");
  CHECK(expanded("${FRUN_UNSET}").text == "a/b");
}

TEST_CASE_FIXTURE(ReferencesFixture, "files and mounted secrets give secret values") {
  folder.write("a.txt", "hunter2\r\n");
  folder.write("secrets/kubernetes/db/tls.key", "one\ntwo\n");
  const ConfigNode node = expanded("${file:${A}.txt} ${secret:kubernetes:db/tls.key}");
  CHECK(node.text == "hunter2 one\ntwo");
  CHECK(node.describe() == "a secret value");
  CHECK(secrets.redact("cannot open hunter2.") == "cannot open ***.");
  CHECK_FALSE(expanded("${A}").secret);
}

TEST_CASE_FIXTURE(ReferencesFixture, "a reference that gives nothing is a fault") {
  CHECK(fault("${FRUN_UNSET}") == "there is no parameter \"FRUN_UNSET\"");
  CHECK(fault("${env:A}") == "environment variable \"A\" is not set");
  CHECK(fault("${A") == "a reference has no closing \"}\"");
  CHECK(fault("${}") == "malformed reference");
  CHECK(fault("${vault:x}") == "malformed reference");
  CHECK(fault("${secret:kubernetes:../x}") == "malformed secret reference");
  CHECK(fault("${secret:kubernetes:a/b/c}") == "malformed secret reference");
  CHECK(fault("${file:absent}").ends_with("absent: No such file or directory"));
  declare("FRUN_UNSET", "${file:absent}");
  CHECK(fault("${FRUN_UNSET}").ends_with("absent: No such file or directory"));
}

TEST_CASE_FIXTURE(ReferencesFixture, "nesting and growth are limited") {
  std::string nested;
  for (int i = 0; i < 1000; ++i) nested += "${FRUN_UNSET:-";
  CHECK(fault(nested + std::string(1000, '}')) == "references nest more than 8 deep");
  declare("P0", "x");
  for (int i = 1; i < 64; ++i) {
    declare(fmt::format("P{}", i), fmt::format("${{P{0}}}${{P{0}}}", i - 1));
  }
  CHECK(fault("${P63}") == "references expand to more than 64 MiB");
}

}  // namespace
}  // namespace frun
