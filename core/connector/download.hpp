#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "core/connector/http_request.hpp"
#include "core/connector/retry.hpp"
#include "core/connector/stream_intake.hpp"

namespace frun {

/// Options of every transport that downloads.
struct DownloadOptions : UnpackOptions {
  int32_t stall_timeout_secs = 30;
  int32_t retry_timeout_secs = 30;
};

template <class Options>
ConnectorSpec<Options> with_download_options(ConnectorSpec<Options> spec) {
  spec.optional("stall_timeout_secs", &DownloadOptions::stall_timeout_secs,
                "Try again after waiting this long for the next byte.",
                between(1, kLongestTimeoutSecs))
      .optional("retry_timeout_secs", &DownloadOptions::retry_timeout_secs,
                "Under `--once`, fail after retrying this long without progress.",
                between(0, kLongestTimeoutSecs));
  return with_unpack_options(std::move(spec));
}

/// A body, and how to ask for it.
struct HttpResource {
  /// For messages and positions, so without credentials.
  std::string name;
  std::string url;
  std::vector<std::string> headers;
  std::chrono::seconds timeout{};
  RequestSettings settings;
  /// If set, tells what a refusal means, from the start of its body.
  std::function<HttpRequest::Outcome(const HttpRequest&, std::string_view)> explain;
  /// Nothing else is given to the feed, so its length is the input's.
  bool is_whole_input = false;
};

/// A body that has been fetched before its turn.
struct FetchedBody {
  std::string bytes;
  std::string etag;
  std::string validator;

  /// Makes one attempt. Nothing if anything is amiss, or the body is longer than `limit`: a
  /// Download then retries, or tells the cause.
  static std::optional<FetchedBody> of(HttpResource resource, size_t limit,
                                       const std::stop_token& stop);
};

/// Gives a feed the body of one URL, each byte once, over as many attempts as it takes.
///
/// An attempt asks only for the rest if the server can vouch that the body is unchanged (Range
/// with If-Range). Otherwise it reads the body again, and compares the digest of what it passes
/// over with that of what was delivered. So the feed always gets one version of the body.
class Download {
 public:
  /// Begins the feed's stream, or resumes it at `position`. The caller ends it.
  Download(HttpResource resource, const UnpackOptions& options, const InputPosition& position,
           Feed& feed);
  ~Download();

  /// Returns once the body is complete, or false on `stop`. Throws RunError.
  bool run(Retry& retry, const std::stop_token& stop);
  /// In place of `run`, for a stream that is not resumed.
  void give(const FetchedBody& body);

  /// That of the last response; empty if it had none.
  const std::string& etag() const { return etag_; }

 private:
  class Digest;
  /// What is known of one attempt's response.
  struct Response;

  /// Nothing if it hung up in order to ask for a later part.
  std::optional<HttpRequest::Outcome> request(const std::stop_token& stop);
  void begin(Response& response, const HttpRequest& get);
  void begin_partial(Response& response, const HttpRequest& get);
  void receive(Response& response, std::string_view bytes);
  HttpRequest::Outcome end(const Response& response, const HttpRequest& get);
  [[noreturn]] void fail_to_resume() const;

  HttpResource resource_;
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
  std::string etag_;
  std::chrono::seconds retry_after_{};
};

}  // namespace frun
