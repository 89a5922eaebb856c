#include "cli/http/service.hpp"

#include <fmt/core.h>

#include "core/runtime/control/pipeline_control.hpp"
#include "core/runtime/warnings.hpp"
#include "core/spec/pipeline.hpp"
#include "core/spec/text_file.hpp"

namespace frun::http {
namespace {

/// For answers that are under way when the run ends.
constexpr std::chrono::seconds kDeliveryTime{3};
/// After a request to stop, the server ends once none has come for so long; Feldera's client polls
/// every second at the least.
constexpr std::chrono::milliseconds kQuietTime{1500};
constexpr std::chrono::seconds kLongestFarewell{10};

ServerOptions server_options(const HttpSettings& settings, const Listener& listener) {
  // A name such as localhost may have been made to stand for any address.
  if (!listener.is_loopback() && settings.token.empty()) {
    throw RunError(fmt::format("{} is not loopback, so it needs a token", listener.address()));
  }
  const auto read = [](const std::filesystem::path& path) {
    return path.empty() ? std::string() : read_text_file(path, {});
  };
  return {.guard = {settings.token, listener.is_loopback(), settings.host},
          .has_tls = !settings.tls_certificate.empty(),
          .certificate = read(settings.tls_certificate),
          .key = read(settings.tls_key),
          .max_body_bytes = settings.max_body_bytes,
          .max_header_bytes = settings.max_header_bytes,
          .max_connections = settings.max_connections,
          .is_brief = Api::is_brief,
          .timeout = ceil<std::chrono::seconds>(settings.timeout)};
}

}  // namespace

Service::Service(const Pipeline& pipeline, PipelineControl& control,
                 const ConnectorRegistry& registry, std::stop_token interrupt)
    : pipeline_(pipeline),
      control_(control),
      interrupt_(std::move(interrupt)),
      listener_(pipeline.settings.http->host, pipeline.settings.http->port),
      api_(loop_, pipeline, control, registry),
      server_(loop_, server_options(*pipeline.settings.http, listener_),
              [this](Request request, Deferral& later) {
                has_new_request_ = true;
                return api_.handle(std::move(request), later);
              }) {
  control.on_ready([this] { open(); });
}

Service::~Service() {
  if (!thread_.joinable()) return;
  loop_.post([this] { has_run_ended_ = true; });
  thread_.join();
}

void Service::rethrow_failure() {
  if (const std::exception_ptr failure = failure_.failure()) std::rethrow_exception(failure);
}

void Service::open() {
  server_.accept_from(listener_.open());
  thread_ = std::thread([this] { serve(); });
  if (pipeline_.settings.quiet) return;
  const HttpSettings& settings = *pipeline_.settings.http;
  const bool has_tls = !settings.tls_certificate.empty();
  inform(fmt::format("listening on {}://{}", has_tls ? "https" : "http", listener_.address()));
}

void Service::serve() {
  try {
    while (!has_run_ended_) server_.turn();
    wind_down();
  } catch (const std::exception&) {
    failure_.fail(std::current_exception());
    control_.stop();
  }
}

void Service::wind_down() {
  const bool is_polled = control_.was_stopped();
  bool is_quiet = !is_polled;
  bool is_late = false;
  EventLoop::Timer quiet(loop_, [&] { is_quiet = true; });
  EventLoop::Timer deadline(loop_, [&] { is_late = true; });
  quiet.start(kQuietTime);
  deadline.start(is_polled ? kLongestFarewell : kDeliveryTime);
  const std::stop_callback on_interrupt(interrupt_, [this] { loop_.post([] {}); });
  const auto may_end = [&] { return is_quiet || interrupt_.stop_requested(); };
  while (!is_late && !(may_end() && server_.is_idle())) {
    server_.turn();
    if (std::exchange(has_new_request_, false)) quiet.start(kQuietTime);
  }
}

}  // namespace frun::http
