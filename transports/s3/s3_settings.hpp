#pragma once

#include <optional>
#include <string>

#include "core/connector/options.hpp"

namespace frun {

/// Where a bucket is, and who asks for it.
struct S3Settings {
  std::string bucket_name;
  std::optional<std::string> region;
  std::optional<std::string> endpoint_url;
  std::optional<bool> force_path_style;
  bool no_sign_request = false;
  std::optional<std::string> aws_access_key_id;
  std::optional<std::string> aws_secret_access_key;
  std::optional<std::string> aws_session_token;

  void check(const OptionCheck& check) const;
  /// Fills what is unset from AWS's environment variables, and `region` in any case. Throws
  /// RunError for a bad value, and if credentials are needed and missing.
  void complete_from_environment();
  /// Of completed settings: what precedes the `/` of a key.
  std::string bucket_url() const;
};

}  // namespace frun
