#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "core/connector/http_request.hpp"
#include "core/connector/source.hpp"

namespace frun {

/// Gives a feed the body of one URL, each byte once, over as many attempts as it takes.
///
/// An attempt asks only for the rest if the server can vouch that the body is unchanged (Range
/// with If-Range). Otherwise it reads the body again, and compares the digest of what it passes
/// over with that of what was delivered. So the feed always gets one version of the body.
class Download {
 public:
  Download(std::string url, std::chrono::seconds timeout, Feed& feed);
  ~Download();

  /// `Answered` means that the body is now complete.
  HttpRequest::Outcome attempt(const std::stop_token& stop);

  uint64_t delivered() const { return delivered_; }
  /// The pause that the server asked for in the last attempt.
  std::chrono::seconds retry_after() const { return retry_after_; }

 private:
  class Digest;
  /// What is known of one attempt's response.
  struct Response;

  void begin(Response& response, const HttpRequest& get);
  void begin_partial(Response& response, const HttpRequest& get);
  void receive(Response& response, std::string_view bytes);
  HttpRequest::Outcome end(const Response& response) const;

  std::string url_;
  std::chrono::seconds timeout_;
  Feed& feed_;
  uint64_t delivered_ = 0;
  std::unique_ptr<Digest> delivered_digest_;
  /// For If-Range; empty if the rest cannot be asked for.
  std::string validator_;
  std::chrono::seconds retry_after_{};
};

}  // namespace frun
