#include "transports/url/url_input.hpp"

#include <fmt/core.h>

#include "core/connector/redaction.hpp"
#include "core/connector/registry.hpp"
#include "core/connector/retry.hpp"
#include "core/data/error.hpp"
#include "transports/url/download.hpp"

namespace frun {
namespace {

/// Set once the whole body has been read.
constexpr const char* kUrlDoneNote = "done";

struct UrlInputOptions : UnpackOptions {
  std::string path;
  int32_t stall_timeout_secs = 30;
  int32_t retry_timeout_secs = 30;
  int32_t pause_timeout = 60;
};

class UrlInput final : public Source {
 public:
  explicit UrlInput(UrlInputOptions options) : options_(std::move(options)) {}

  SourceInfo info(bool once) const override { return {.positional = once}; }

  std::string identity() const override { return redact_url(options_.path); }

  void resume(const InputPosition& position) override { position_ = position; }

  void open(bool once) override {
    if (once) patience_ = std::chrono::seconds(options_.retry_timeout_secs);
  }

  void run(Feed& feed, const std::stop_token& stop) override {
    using Kind = HttpRequest::Outcome::Kind;
    const std::string name = redact_url(options_.path);
    if (position_.notes.contains(kUrlDoneNote)) return;
    Download download(options_.path, std::chrono::seconds(options_.stall_timeout_secs), options_,
                      position_, feed);
    Retry retry(patience_, [&](std::string_view text) { feed.warn(text); });
    do {
      const uint64_t delivered_before = download.delivered();
      const HttpRequest::Outcome outcome = download.attempt(stop);
      if (outcome.kind == Kind::Answered) {
        feed.leave_stream(true);
        feed.set_note(kUrlDoneNote, "true");
        return;
      }
      feed.flush();
      if (outcome.kind == Kind::Stopped) return;

      const std::string cause = fmt::format("cannot read {}: {}", name, outcome.cause);
      if (outcome.kind == Kind::Permanent) throw RunError(cause);
      if (download.delivered() > delivered_before) retry.progressed();
      retry.failed(cause);
    } while (retry.back_off(stop, download.retry_after()));
  }

 private:
  UrlInputOptions options_;
  InputPosition position_;
  std::optional<std::chrono::seconds> patience_;
};

}  // namespace

void register_url_input(ConnectorRegistry& registry) {
  using Options = UrlInputOptions;
  registry.add_input<UrlInput>(with_unpack_options(
      ConnectorSpec<Options>("url_input", "Reads the body of an HTTP or HTTPS URL.")
          .required("path", &Options::path, "URL to read.")
          .secret()
          .optional("stall_timeout_secs", &Options::stall_timeout_secs,
                    "Try again after waiting this long for the next byte.",
                    between(1, kLongestTimeoutSecs))
          .optional("retry_timeout_secs", &Options::retry_timeout_secs,
                    "Under `--once`, fail after retrying this long without progress.",
                    between(0, kLongestTimeoutSecs))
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
