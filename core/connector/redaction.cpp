#include "core/connector/redaction.hpp"

namespace frun {
namespace {

constexpr std::string_view kRedacted = "***";

}  // namespace

std::string redact_url(std::string_view url) {
  constexpr size_t kNone = std::string_view::npos;
  const size_t query = url.find_first_of("?#");
  std::string shown(url.substr(0, query));

  const size_t scheme_end = shown.find("://");
  const size_t authority = scheme_end == kNone ? 0 : scheme_end + 3;
  const size_t at = shown.rfind('@', shown.find('/', authority));
  if (at != kNone && at >= authority) shown.replace(authority, at - authority, kRedacted);

  if (query != kNone) shown.append(1, url[query]).append(kRedacted);
  return shown;
}

std::string redact_secrets(std::string text, std::span<const std::string> secrets) {
  for (const std::string& secret : secrets) {
    if (secret.empty()) continue;
    for (size_t at = text.find(secret); at != std::string::npos;
         at = text.find(secret, at + kRedacted.size())) {
      text.replace(at, secret.size(), kRedacted);
    }
  }
  return text;
}

}  // namespace frun
