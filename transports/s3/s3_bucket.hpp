#pragma once

#include <chrono>
#include <optional>
#include <stop_token>
#include <string>

#include "core/connector/download.hpp"
#include "transports/s3/s3_listing.hpp"
#include "transports/s3/s3_settings.hpp"

namespace frun {

/// Makes the requests to one bucket. It follows no redirect, since a session token would go along.
///
/// Threads: any, each with its own connections.
class S3Bucket {
 public:
  /// Who waits for a request, and how long.
  struct Caller {
    HttpConnections& connections;
    std::chrono::seconds timeout;
    std::stop_token stop;
  };

  /// `settings` have been completed.
  explicit S3Bucket(S3Settings settings);

  /// s3://BUCKET/KEY
  std::string name_of(std::string_view key) const;
  /// It must not outlive the bucket.
  HttpResource object(const std::string& key, const Caller& caller) const;

  // These make one attempt, and throw a TransientError or a RunError.

  /// The page after `previous`, which is empty at first.
  S3Page list(const std::string& prefix, const S3Page& previous, const Caller& caller) const;
  /// Needs no right to list. Nothing if there is no such object.
  std::optional<S3Object> find(const std::string& key, const Caller& caller) const;

 private:
  HttpResource resource(std::string url, const Caller& caller) const;
  HttpRequest::Outcome explain(const HttpRequest& request, std::string_view body) const;

  S3Settings settings_;
  std::string url_;
};

}  // namespace frun
