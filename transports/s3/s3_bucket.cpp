#include "transports/s3/s3_bucket.hpp"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <array>

#include "core/connector/redaction.hpp"

namespace frun {
namespace {

/// A page has 1,000 keys of up to 1,024 bytes, each of which may be written as three.
constexpr size_t kMaxS3PageBytes = size_t{16} << 20;
constexpr size_t kMaxS3RefusalBytes = 16 << 10;
constexpr size_t kMaxS3MessageBytes = 300;

/// S3 demands this header, which libcurl adds only from 8.1 on.
constexpr const char* kEmptyBodyHashHeader =
    "x-amz-content-sha256: e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";

/// In canonical form: its parameters are sorted, and each has an `=`.
std::string s3_listing_query(const std::string& prefix, const S3Page& previous) {
  std::string query = "encoding-type=url&list-type=2&prefix=" + percent_encoded(prefix);
  if (previous.token.empty()) return query;
  // libcurl 8.14 to 8.18 sign a plus in a query as a space.
  if (absl::StrContains(previous.token, '+') && !previous.objects.empty() &&
      !absl::StrContains(previous.objects.back().key, '+')) {
    return query + "&start-after=" + percent_encoded(previous.objects.back().key);
  }
  return fmt::format("continuation-token={}&{}", percent_encoded(previous.token), query);
}

}  // namespace

S3Bucket::S3Bucket(S3Settings settings)
    : settings_(std::move(settings)), url_(settings_.bucket_url()) {}

std::string S3Bucket::name_of(std::string_view key) const {
  return fmt::format("s3://{}/{}", settings_.bucket_name, key);
}

HttpResource S3Bucket::object(const std::string& key, const Caller& caller) const {
  HttpResource object = resource(url_ + '/' + percent_encoded(key, "/"), caller);
  object.name = name_of(key);
  return object;
}

S3Page S3Bucket::list(const std::string& prefix, const S3Page& previous,
                      const Caller& caller) const {
  const std::string action = "cannot list " + name_of(prefix);
  const HttpResource listing = resource(url_ + '?' + s3_listing_query(prefix, previous), caller);
  HttpRequest get(listing.url, listing.headers, listing.timeout, listing.settings);
  std::string body;
  get.collect(body, kMaxS3PageBytes, caller.stop).raise(action);
  if (get.status() != 200) explain(get, body).raise(action, get.retry_after());
  try {
    S3Page page = S3Page::parse(body);
    if (!page.token.empty() && page.token == previous.token) {
      throw RunError("the server gives the same page again");
    }
    return page;
  } catch (const RunError& error) {
    throw RunError(fmt::format("{}: {}", action, error.what()));
  }
}

std::optional<S3Object> S3Bucket::find(const std::string& key, const Caller& caller) const {
  const HttpResource wanted = object(key, caller);
  const std::string action = "cannot read " + wanted.name;
  // The answer to a HEAD would not say why it refuses.
  HttpRequest get(wanted.url, wanted.headers, wanted.timeout, wanted.settings);
  std::string refusal;
  const auto on_body = [&](std::string_view bytes) {
    return get.status() != 200 && refusal.append(bytes).size() < kMaxS3RefusalBytes;
  };
  get.run({on_body, [] {}}, caller.stop).raise(action);
  if (get.status() == 404 && S3Refusal::parse(refusal).code == "NoSuchKey") return std::nullopt;
  if (get.status() != 200) explain(get, refusal).raise(action, get.retry_after());

  S3Object found{.key = key, .etag = get.header("ETag")};
  if (!absl::SimpleAtoi(get.header("Content-Length"), &found.size)) found.size = 1;
  return found;
}

HttpResource S3Bucket::resource(std::string url, const Caller& caller) const {
  HttpResource resource{.url = std::move(url),
                        .timeout = caller.timeout,
                        .settings = {.follow_redirects = false,
                                     .unpacks = false,
                                     .literal_path = true,
                                     .connections = &caller.connections},
                        .explain = std::bind_front(&S3Bucket::explain, this)};
  if (settings_.no_sign_request) return resource;
  resource.settings.username = settings_.aws_access_key_id;
  resource.settings.password = *settings_.aws_secret_access_key;
  resource.settings.aws_scope = *settings_.region + ":s3";
  resource.headers.emplace_back(kEmptyBodyHashHeader);
  if (settings_.aws_session_token) {
    resource.headers.push_back("x-amz-security-token: " + *settings_.aws_session_token);
  }
  return resource;
}

HttpRequest::Outcome S3Bucket::explain(const HttpRequest& request, std::string_view body) const {
  HttpRequest::Outcome outcome = request.refusal();
  const S3Refusal refusal = S3Refusal::parse(body);
  if (refusal.code == "RequestTimeout") outcome.kind = HttpRequest::Outcome::Kind::Transient;
  if (!refusal.code.empty()) {
    // The message may repeat what it refuses.
    const std::array secrets{settings_.aws_session_token.value_or(""),
                             settings_.aws_secret_access_key.value_or(""),
                             settings_.aws_access_key_id.value_or("")};
    const std::string said = redact_secrets(refusal.code + ": " + refusal.message, secrets);
    outcome.cause += ", " + said.substr(0, kMaxS3MessageBytes);
  }
  const std::string region =
      refusal.region.empty() ? request.header("x-amz-bucket-region") : refusal.region;
  if (!region.empty() && region != settings_.region) {
    outcome.cause += fmt::format("\n  hint: the bucket is in {0}; set `region: {0}`",
                                 region.substr(0, kMaxS3MessageBytes));
  }
  return outcome;
}

}  // namespace frun
