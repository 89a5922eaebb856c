#include "transports/s3/s3_settings.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/connector/http_request.hpp"
#include "core/data/error.hpp"

namespace frun {
namespace {

/// libcurl's limit.
constexpr size_t kMaxS3RegionBytes = 64;

std::string check_s3_region(const std::string& region) {
  const auto is_allowed = [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '_'; };
  const bool fits = !region.empty() && region.size() <= kMaxS3RegionBytes;
  return fits && std::ranges::all_of(region, is_allowed) ? "" : "expected a name like us-west-1";
}

std::string check_s3_endpoint(const std::string& url) {
  if (url.find_first_of("@?#") != std::string::npos) return "it may have no user and no query";
  return check_http_url(url);
}

std::string check_s3_credential(const std::string& text) {
  if (text.empty()) return "it is empty";
  return std::ranges::all_of(text, absl::ascii_isgraph) ? "" : "it holds a space or a line break";
}

/// An option for which an environment variable may stand in.
struct S3Variable {
  const char* option;
  std::optional<std::string> S3Settings::*member;
  std::string (*check)(const std::string&);
  const char* name;
};

/// Of two for one option, the first wins.
constexpr auto kS3Variables = std::to_array<S3Variable>({
    {"region", &S3Settings::region, check_s3_region, "AWS_REGION"},
    {nullptr, &S3Settings::region, check_s3_region, "AWS_DEFAULT_REGION"},
    {"endpoint_url", &S3Settings::endpoint_url, check_s3_endpoint, "AWS_ENDPOINT_URL_S3"},
    {nullptr, &S3Settings::endpoint_url, check_s3_endpoint, "AWS_ENDPOINT_URL"},
    {"aws_access_key_id", &S3Settings::aws_access_key_id, check_s3_credential, "AWS_ACCESS_KEY_ID"},
    {"aws_secret_access_key", &S3Settings::aws_secret_access_key, check_s3_credential,
     "AWS_SECRET_ACCESS_KEY"},
    {"aws_session_token", &S3Settings::aws_session_token, check_s3_credential, "AWS_SESSION_TOKEN"},
});

/// A wildcard certificate covers no name with a further dot.
bool is_host_label(const std::string& name) {
  return std::ranges::all_of(
      name, [](char c) { return absl::ascii_islower(c) || absl::ascii_isdigit(c) || c == '-'; });
}

}  // namespace

void S3Settings::check(const OptionCheck& check) const {
  const auto is_allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.';
  };
  if (bucket_name.empty() || !absl::ascii_isalnum(bucket_name[0]) ||
      !std::ranges::all_of(bucket_name, is_allowed)) {
    check.fail("bucket_name", "a bucket's name has only letters, digits, dots and dashes",
               "leave out s3://, and put the rest of the path in `key` or `prefix`");
  }
  for (const S3Variable& variable : kS3Variables) {
    const std::optional<std::string>& value = this->*variable.member;
    if (variable.option == nullptr || !value) continue;
    if (const std::string fault = variable.check(*value); !fault.empty()) {
      check.fail(variable.option, fmt::format("bad `{}`: {}", variable.option, fault));
    }
  }
  if (aws_access_key_id.has_value() != aws_secret_access_key.has_value()) {
    check.fail(aws_access_key_id ? "aws_access_key_id" : "aws_secret_access_key",
               "`aws_access_key_id` and `aws_secret_access_key` go together");
  } else if (aws_session_token && !aws_access_key_id) {
    check.fail("aws_session_token", "`aws_session_token` needs `aws_access_key_id`");
  }
}

void S3Settings::complete_from_environment() {
  // A token of the environment's does not belong to a key of the spec's.
  const bool needs_credentials = !no_sign_request && !aws_access_key_id;
  for (const S3Variable& variable : kS3Variables) {
    const char* text = std::getenv(variable.name);
    if (this->*variable.member || text == nullptr || *text == '\0') continue;
    if (variable.check == check_s3_credential && !needs_credentials) continue;
    if (const std::string fault = variable.check(text); !fault.empty()) {
      throw RunError(fmt::format("bad {} in the environment: {}", variable.name, fault));
    }
    this->*variable.member = text;
  }
  if (!region) region = "us-east-1";
  if (no_sign_request || (aws_access_key_id && aws_secret_access_key)) return;
  throw RunError(
      "there are no credentials for S3\n"
      "  hint: set `aws_access_key_id` and `aws_secret_access_key`, or AWS_ACCESS_KEY_ID and "
      "AWS_SECRET_ACCESS_KEY; a public bucket needs `no_sign_request: true`");
}

std::string S3Settings::bucket_url() const {
  std::string url = endpoint_url.value_or(fmt::format("https://s3.{}.amazonaws.com{}", *region,
                                                      region->starts_with("cn-") ? ".cn" : ""));
  while (url.ends_with('/')) url.pop_back();
  if (force_path_style.value_or(endpoint_url || !is_host_label(bucket_name))) {
    return url + '/' + bucket_name;
  }
  return url.insert(url.find("://") + 3, bucket_name + '.');
}

}  // namespace frun
