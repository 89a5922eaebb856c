#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "core/connector/http_request.hpp"
#include "core/connector/stream_intake.hpp"

namespace frun {

/// Gives a feed the body of one URL, each byte once, over as many attempts as it takes.
///
/// An attempt asks only for the rest if the server can vouch that the body is unchanged (Range
/// with If-Range). Otherwise it reads the body again, and compares the digest of what it passes
/// over with that of what was delivered. So the feed always gets one version of the body.
class Download {
 public:
  /// Begins the feed's stream, or resumes it at `position`. The caller ends it.
  Download(std::string url, std::chrono::seconds timeout, const UnpackOptions& options,
           const InputPosition& position, Feed& feed);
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

  /// Nothing if it hung up in order to ask for a later part.
  std::optional<HttpRequest::Outcome> request(const std::stop_token& stop);
  void begin(Response& response, const HttpRequest& get);
  void begin_partial(Response& response, const HttpRequest& get);
  void receive(Response& response, std::string_view bytes);
  HttpRequest::Outcome end(const Response& response);
  [[noreturn]] void fail_to_resume() const;

  std::string url_;
  std::chrono::seconds timeout_;
  Feed& feed_;
  std::optional<StreamPosition> resumed_from_;
  StreamIntake intake_;
  /// The validator of the body that the feed has had bytes of, in this run or an earlier one.
  std::string version_;
  uint64_t delivered_ = 0;
  std::unique_ptr<Digest> delivered_digest_;
  /// Some of the delivered bytes were an earlier run's, and are not in the digest.
  bool skipped_ = false;
  /// For If-Range; empty if the rest cannot be asked for.
  std::string validator_;
  std::chrono::seconds retry_after_{};
};

}  // namespace frun
