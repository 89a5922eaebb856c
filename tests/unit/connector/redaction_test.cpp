#include "core/connector/redaction.hpp"

#include <doctest/doctest.h>

#include <vector>

namespace frun {
namespace {

TEST_CASE("a URL is shown without credentials") {
  CHECK(redact_url("https://host:8/a.json") == "https://host:8/a.json");
  CHECK(redact_url("https://ann:pw@host/a.json") == "https://***@host/a.json");
  CHECK(redact_url("https://ann:p@w@host") == "https://***@host");
  CHECK(redact_url("https://token@host/a?X-Amz-Signature=abc") == "https://***@host/a?***");
  CHECK(redact_url("https://host/a#token=abc") == "https://host/a#***");
  CHECK(redact_url("https://host/@scope/a") == "https://host/@scope/a");
  CHECK(redact_url("https://host?to=ann@host") == "https://host?***");
}

TEST_CASE("every occurrence of a secret is masked") {
  const std::vector<std::string> secrets = {"hunter2", "", "*"};
  CHECK(redact_secrets("nothing", secrets) == "nothing");
  CHECK(redact_secrets("hunter2, hunter2", {secrets.data(), 2}) == "***, ***");
  CHECK(redact_secrets("a*b", secrets) == "a***b");
}

}  // namespace
}  // namespace frun
