#include "core/spec/http_settings.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "core/spec/text_file.hpp"

namespace frun {
namespace {

bool has_table_without_input(const Pipeline& pipeline) {
  for (size_t table = 0; table < pipeline.program.tables.size(); ++table) {
    if (table == pipeline.program.error_table) continue;
    if (std::ranges::count(pipeline.inputs, table, &InputConnector::table) == 0) return true;
  }
  return false;
}

/// A bare port is on the default host.
void read_listen_address(const ConfigNode& address, HttpSettings& http) {
  const std::string_view text = address.text;
  const size_t colon = text.rfind(':');
  std::string_view host = colon == std::string_view::npos ? http.host : text.substr(0, colon);
  const bool in_brackets = host.starts_with('[') && host.ends_with(']');
  if (in_brackets) host = host.substr(1, host.size() - 2);
  uint32_t port = 0;
  if (host.empty() || (!in_brackets && host.find(':') != std::string_view::npos) ||
      !absl::SimpleAtoi(address.text.substr(colon + 1), &port) || port > UINT16_MAX) {
    address.fail("HOST:PORT to listen on, or \"none\"", "such as 127.0.0.1:8080 or [::1]:8080");
  }
  http.host = std::string(host);
  http.port = static_cast<uint16_t>(port);
}

/// One that is given must not be empty, which would turn the check off.
std::string read_http_token(const Flags& flags, const RuntimeSection& runtime) {
  std::string token;
  Span span;
  if (!flags.token_file.empty()) {
    token = read_text_file(flags.token_file, {});
  } else if (runtime.token) {
    token = runtime.token->text;
    span = runtime.token->span;
  } else if (const char* variable = std::getenv(kTokenVariable); variable && *variable != '\0') {
    token = variable;
  } else {
    return {};
  }
  absl::StripAsciiWhitespace(&token);
  if (token.empty() || !std::ranges::all_of(token, absl::ascii_isgraph)) {
    throw DiagnosticError(span, "the HTTP token must be one word of printable ASCII");
  }
  return token;
}

}  // namespace

bool is_loopback_host(const std::string& host) {
  in_addr v4{};
  in6_addr v6{};
  if (inet_pton(AF_INET, host.c_str(), &v4) == 1) return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
  if (inet_pton(AF_INET6, host.c_str(), &v6) == 1) return IN6_IS_ADDR_LOOPBACK(&v6);
  return absl::EqualsIgnoreCase(host, "localhost");
}

void choose_http_settings(const Flags& flags, const RuntimeSection& runtime, Pipeline& pipeline) {
  const ConfigNode flag{.kind = ConfigNode::Kind::Scalar, .text = flags.listen.value_or("")};
  const ConfigNode* address = flags.listen ? &flag : runtime.listen;
  const bool serves = address != nullptr
                          ? address->text != "none"
                          : !pipeline.settings.once && pipeline.settings.replica.is_alone() &&
                                has_table_without_input(pipeline);
  if (!serves) return;

  HttpSettings http = runtime.http;
  if (address != nullptr) read_listen_address(*address, http);
  http.token = read_http_token(flags, runtime);
  pipeline.secrets.add(http.token);
  if (address != nullptr && http.token.empty() && !is_loopback_host(http.host)) {
    throw DiagnosticError(
        address->span,
        fmt::format("listening on {} lets other machines in, so it needs a token", http.host),
        fmt::format("set {}, pass --token-file FILE, or listen on 127.0.0.1", kTokenVariable));
  }
  if (!flags.tls_certificate.empty()) http.tls_certificate = flags.tls_certificate;
  if (!flags.tls_key.empty()) http.tls_key = flags.tls_key;
  if (http.tls_certificate.empty() != http.tls_key.empty()) {
    throw DiagnosticError({}, "TLS needs both a certificate and a key",
                          "give --tls-certificate and --tls-key, or their keys in `runtime`");
  }
  pipeline.settings.http = std::move(http);
}

}  // namespace frun
