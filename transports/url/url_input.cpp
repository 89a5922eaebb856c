#include "transports/url/url_input.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>

#include "core/connector/download.hpp"
#include "core/connector/redaction.hpp"
#include "core/connector/registry.hpp"

namespace frun {
namespace {

/// Set once the whole body has been read.
constexpr const char* kUrlDoneNote = "done";
/// Stands for the query that the body was read with.
constexpr const char* kUrlQueryNote = "query";

/// Whether a parameter of a query only grants access, and so changes when a URL is renewed.
bool is_signing_parameter(std::string_view parameter) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {// Tokens
       "access_token", "api_key", "apikey", "jwt", "token",
       // S3, CloudFront and Google Cloud Storage
       "awsaccesskeyid", "expires", "googleaccessid", "key-pair-id", "policy", "signature",
       // Azure's shared access signatures
       "se", "sig", "sip", "ske", "skoid", "sks", "skt", "sktid", "skv", "sp", "spr", "sr", "st",
       "sv"});
  const std::string name =
      absl::AsciiStrToLower(std::string(parameter.substr(0, parameter.find('='))));
  return name.starts_with("x-amz-") || name.starts_with("x-goog-") ||
         std::ranges::count(kNames, name) != 0;
}

/// Of the parameters that choose the body. Too short to give away a token.
std::string url_query_digest(const std::string& url) {
  const std::string query = UrlParts::of(url).query;
  std::vector<std::string> parameters = absl::StrSplit(query, '&', absl::SkipEmpty());
  std::erase_if(parameters, is_signing_parameter);
  const uint64_t hash = Fingerprint::of(absl::StrJoin(parameters, "&")).hash;
  return std::to_string(static_cast<uint32_t>(hash));
}

struct UrlInputOptions : DownloadOptions {
  std::string path;
  int32_t pause_timeout = 60;
};

class UrlInput final : public Source {
 public:
  explicit UrlInput(UrlInputOptions options) : options_(std::move(options)) {}

  SourceInfo info(bool once) const override { return {.positional = once}; }

  std::string identity() const override { return redact_url(options_.path); }

  void resume(const InputPosition& position) override { position_ = position; }

  void open(bool once) override { patience_ = retry_patience(once, options_.retry_timeout_secs); }

  void run(Feed& feed, const std::stop_token& stop) override {
    if (position_.notes.contains(kUrlDoneNote)) return check_same_query();
    Download download({.name = redact_url(options_.path),
                       .url = options_.path,
                       .timeout = std::chrono::seconds(options_.stall_timeout_secs),
                       .is_whole_input = true},
                      options_, position_, feed);
    Retry retry(patience_, feed);
    if (!download.run(retry, stop)) return;
    feed.leave_stream(true);
    feed.set_note(kUrlDoneNote, "true");
    feed.set_note(kUrlQueryNote, url_query_digest(options_.path));
  }

 private:
  void check_same_query() const {
    const std::string noted = position_.note(kUrlQueryNote);
    if (noted.empty() || noted == url_query_digest(options_.path)) return;
    throw RunError(
        "the state holds the rows of this URL with another query\n"
        "  hint: --fresh starts again from empty; or put the old query back, which is not fetched "
        "again and so may have expired");
  }

  UrlInputOptions options_;
  InputPosition position_;
  std::optional<std::chrono::seconds> patience_;
};

}  // namespace

void register_url_input(ConnectorRegistry& registry) {
  using Options = UrlInputOptions;
  registry.add_input<UrlInput>(with_download_options(
      ConnectorSpec<Options>("url_input", "Reads the body of an HTTP or HTTPS URL.")
          .required("path", &Options::path, "URL to read.")
          .secret()
          .optional("pause_timeout", &Options::pause_timeout,
                    "Feldera's tuning; has no effect. A connection that the server drops while "
                    "the pipeline is busy is resumed.",
                    at_least(0))
          .validate([](const Options& options, const OptionCheck& check) {
            const std::string fault = check_http_url(options.path);
            if (!fault.empty()) check.fail("path", "bad URL: " + fault);
          })
          .example("Read a file on the web", R"({"path": "https://example.com/price.json"})")));
}

}  // namespace frun
