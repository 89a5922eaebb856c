#include "transports/webhook/webhook_endpoint.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>

#include "core/connector/redaction.hpp"

namespace frun {
namespace {

constexpr size_t kMaxWebhookAnswerBytes = 64 << 10;
constexpr size_t kShownWebhookAnswerBytes = 200;
/// Hiding shorter words would only garble an answer.
constexpr size_t kShortestWebhookSecret = 6;

std::vector<std::string> secrets_of_webhook(const WebhookSettings& settings, const UrlParts& url) {
  const std::string password = percent_decoded(url.password);
  std::vector<std::string> secrets;
  const auto add_words = [&](const std::string& text) {
    for (const auto word : absl::StrSplit(text, absl::ByAnyChar(" /&=;,"))) {
      if (word.size() >= kShortestWebhookSecret) secrets.emplace_back(word);
    }
  };
  for (const std::string& part : {url.user, url.path, url.query}) {
    add_words(part);
    add_words(percent_decoded(part));
  }
  for (const auto& [name, value] : settings.headers) add_words(value);
  if (!url.user.empty() || !password.empty()) {
    secrets.push_back(password);
    secrets.push_back(absl::Base64Escape(percent_decoded(url.user) + ':' + password));
  }
  std::ranges::sort(secrets, std::greater(), [](const std::string& text) { return text.size(); });
  return secrets;
}

}  // namespace

WebhookEndpoint::WebhookEndpoint(const WebhookSettings& settings, std::string_view media_type)
    : settings_(settings) {
  const UrlParts url = UrlParts::of(settings.url);
  action_ = fmt::format("cannot send to {}://{}{}{}", url.scheme, url.host,
                        url.port.empty() ? "" : ":", url.port);
  secrets_ = secrets_of_webhook(settings, url);
  bool has_type = false;
  for (const auto& [name, value] : settings.headers) {
    has_type = has_type || absl::EqualsIgnoreCase(name, "Content-Type");
    // To libcurl, "Name:" would mean to leave the header out.
    header_lines_.push_back(value.empty() ? name + ';' : fmt::format("{}: {}", name, value));
  }
  if (!has_type) header_lines_.push_back(fmt::format("Content-Type: {}", media_type));
}

void WebhookEndpoint::send(std::string body, std::string_view idempotency_key) {
  std::vector<std::string> headers = header_lines_;
  headers.push_back(fmt::format("Idempotency-Key: {}", idempotency_key));
  HttpRequest request(settings_.url, headers, std::chrono::seconds(settings_.timeout_secs),
                      {.body = std::move(body),
                       .follow_redirects = false,
                       .unpacks = false,
                       .method = std::string(settings_.method),
                       .connections = &connections_,
                       .is_idempotent = true});
  std::string answer;
  const HttpRequest::Outcome outcome = request.collect(answer, kMaxWebhookAnswerBytes, {});
  // The status settles it, even if the rest of the answer is lost.
  if (request.status() / 100 == 2) return;
  if (request.status() < 200) outcome.raise(action_);
  explain(request, answer).raise(action_, request.retry_after());
}

HttpRequest::Outcome WebhookEndpoint::explain(const HttpRequest& request,
                                              const std::string& answer) const {
  HttpRequest::Outcome outcome = request.refusal();
  const long status = request.status();
  // So answers a receiver that is still working on an earlier attempt with this key.
  if (status == 409) outcome.kind = HttpRequest::Outcome::Kind::Transient;
  if (status / 100 == 3) {
    outcome.cause +=
        "\n  hint: redirects are not followed, so that no other server gets the rows "
        "and the credentials; put the final address in `url`";
  } else if (status == 413) {
    outcome.cause += "\n  hint: lower `batch_bytes` or `batch_size`";
  } else if (status != 401 && status != 403 && !answer.empty()) {
    std::string shown = redact_secrets(answer, secrets_).substr(0, kShownWebhookAnswerBytes);
    std::ranges::replace_if(shown, absl::ascii_iscntrl, ' ');
    absl::RemoveExtraAsciiWhitespace(&shown);
    outcome.cause += ": " + shown;
  }
  return outcome;
}

}  // namespace frun
