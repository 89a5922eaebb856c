#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/connector/delivery.hpp"
#include "core/connector/http_request.hpp"

namespace frun {

struct WebhookSettings : DeliveryOptions {
  std::string url;
  std::string_view method = "POST";
  std::vector<std::pair<std::string, std::string>> headers;
};

/// Makes the requests to one URL. Messages show only its host, since paths often hold tokens.
class WebhookEndpoint {
 public:
  /// `media_type` is for the Content-Type, unless the settings have one.
  WebhookEndpoint(const WebhookSettings& settings, std::string_view media_type);

  /// Makes one attempt, and throws a TransientError or a RunError unless it gets a 2xx.
  void send(std::string body, std::string_view idempotency_key);

 private:
  HttpRequest::Outcome explain(const HttpRequest& request, const std::string& answer) const;

  WebhookSettings settings_;
  std::string action_;
  std::vector<std::string> header_lines_;
  /// What an answer might repeat, longest first.
  std::vector<std::string> secrets_;
  HttpConnections connections_;
};

}  // namespace frun
