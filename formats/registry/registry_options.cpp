#include "formats/registry/registry_options.hpp"

#include <fmt/core.h>

#include "core/connector/http_request.hpp"

namespace frun {
namespace {

bool breaks_header_line(std::string_view text) {
  return text.find_first_of(std::string_view("\r\n\0", 3)) != std::string_view::npos;
}

}  // namespace

void read_registry_urls(RegistryOptions& options, const ConfigNode& node,
                        const OptionContext& context) {
  options.registry_urls = OptionType<std::vector<std::string>>::read(node, {}, context);
  for (std::string& url : options.registry_urls) {
    std::string fault = check_http_url(url);
    if (fault.empty() && url.find_first_of("?#") != std::string::npos) fault = "it has a query";
    if (!fault.empty()) throw DiagnosticError(node.span, "bad URL: " + fault);
    while (url.ends_with('/')) url.pop_back();
  }
}

void read_registry_headers(RegistryOptions& options, const ConfigNode& node) {
  for (const ConfigEntry& header : node.as_map()) {
    const std::string line = header.key + ": " + header.value.as_string();
    if (breaks_header_line(line)) throw DiagnosticError(header.key_span, "a header is one line");
    options.registry_headers.push_back(line);
  }
}

void check_registry_options(const RegistryOptions& options, const OptionCheck& check) {
  for (const char* name :
       {"registry_headers", "registry_proxy", "registry_timeout_secs", "registry_username",
        "registry_retry_timeout_secs", "registry_password", "registry_authorization_token"}) {
    if (!options.has_registry() && check.given(name) != nullptr) {
      check.fail(name, fmt::format("{} needs registry_urls", name));
    }
  }
  if (options.registry_password && !options.registry_username) {
    check.fail("registry_password", "registry_password needs registry_username");
  }
  if (!options.registry_authorization_token) return;
  if (options.registry_username) {
    check.fail("registry_authorization_token", "the registry takes a token or a user, not both");
  } else if (breaks_header_line(*options.registry_authorization_token)) {
    check.fail("registry_authorization_token", "a token is one line");
  }
}

std::string subject_name(SubjectStrategy strategy, std::string_view topic, std::string_view record,
                         bool is_key) {
  if (strategy == SubjectStrategy::Record) return std::string(record);
  if (strategy == SubjectStrategy::TopicRecord) return fmt::format("{}-{}", topic, record);
  return fmt::format("{}-{}", topic, is_key ? "key" : "value");
}

}  // namespace frun
