#include "core/connector/http_request.hpp"

#include <curl/curl.h>
#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <exception>
#include <utility>

#include "core/data/error.hpp"

namespace frun {
namespace {

using HttpClock = std::chrono::steady_clock;

constexpr long kMaxRedirects = 20;
constexpr long kReceiveBufferBytes = 256 << 10;
constexpr std::chrono::seconds kLongestRetryAfter{300};

template <class T, auto kRelease>
using CurlHandle = std::unique_ptr<T, std::integral_constant<decltype(kRelease), kRelease>>;

bool has_scheme(const std::string& url, std::string_view scheme) {
  return strncasecmp(url.c_str(), scheme.data(), scheme.size()) == 0;
}

/// libcurl leaves these variables to the program.
const char* ca_bundle_from_environment() {
  for (const char* name : {"CURL_CA_BUNDLE", "SSL_CERT_FILE"}) {
    const char* file = std::getenv(name);
    if (file != nullptr && *file != '\0') return file;
  }
  return nullptr;
}

bool is_transient(CURLcode code) {
  switch (code) {
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM: return true;
    default: return false;
  }
}

}  // namespace

std::string check_http_url(const std::string& url) {
  if (!has_scheme(url, "http://") && !has_scheme(url, "https://")) {
    return "it must start with http:// or https://";
  }
  if (url.find('\0') != std::string::npos) return "it holds a NUL character";
  const CurlHandle<CURLU, curl_url_cleanup> parsed(curl_url());
  const CURLUcode code = curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0);
  return code == CURLUE_OK ? "" : curl_url_strerror(code);
}

bool is_transient_http_status(long status) {
  return status == 408 || status == 425 || status == 429 || (status >= 500 && status != 501);
}

struct HttpRequest::State {
  State() {
    [[maybe_unused]] static const CURLcode kInitialized = curl_global_init(CURL_GLOBAL_DEFAULT);
    multi.reset(curl_multi_init());
    easy.reset(curl_easy_init());
    if (!multi || !easy) throw RunError("cannot start libcurl");
  }
  ~State() { curl_multi_remove_handle(multi.get(), easy.get()); }

  template <class T>
  void set(CURLoption option, T value) {
    check(curl_easy_setopt(easy.get(), option, value));
  }

  static void check(CURLcode code) {
    if (code != CURLE_OK) throw RunError(fmt::format("libcurl: {}", curl_easy_strerror(code)));
  }
  static void check(CURLMcode code) {
    if (code != CURLM_OK) throw RunError(fmt::format("libcurl: {}", curl_multi_strerror(code)));
  }

  static size_t on_write(char* bytes, size_t /*one*/, size_t size, void* opaque) {
    auto& state = *static_cast<State*>(opaque);
    try {
      state.hung_up = !state.receiver->on_body({bytes, size});
    } catch (...) {
      state.exception = std::current_exception();
      state.hung_up = true;
    }
    state.received = true;
    return state.hung_up ? CURL_WRITEFUNC_ERROR : size;
  }

  Outcome finished() const {
    if (exception) std::rethrow_exception(exception);
    int more = 0;
    const CURLcode code = curl_multi_info_read(multi.get(), &more)->data.result;
    if (code == CURLE_OK || hung_up) return {};

    std::string cause = error[0] != '\0' ? error.data() : curl_easy_strerror(code);
    long redirects = 0;
    curl_easy_getinfo(easy.get(), CURLINFO_REDIRECT_COUNT, &redirects);
    if (code == CURLE_UNSUPPORTED_PROTOCOL && redirects > 0) {
      cause =
          fmt::format("it redirects to a URL that is not {}", secure ? "https" : "http or https");
    } else if (code == CURLE_PEER_FAILED_VERIFICATION) {
      cause += " (CURL_CA_BUNDLE names the file of trusted authorities)";
    }
    return {is_transient(code) ? Outcome::Kind::Transient : Outcome::Kind::Permanent, cause};
  }

  std::array<char, CURL_ERROR_SIZE> error{};
  CurlHandle<curl_slist, curl_slist_free_all> headers;
  CurlHandle<CURLM, curl_multi_cleanup> multi;
  CurlHandle<CURL, curl_easy_cleanup> easy;
  bool secure = false;
  std::chrono::seconds timeout{};
  const Receiver* receiver = nullptr;
  bool received = false;
  bool hung_up = false;
  std::exception_ptr exception;
};

HttpRequest::HttpRequest(const std::string& url, const std::vector<std::string>& headers,
                         std::chrono::seconds timeout, const RequestSettings& settings)
    : state_(std::make_unique<State>()) {
  State& state = *state_;
  state.secure = has_scheme(url, "https://");
  state.timeout = timeout;
  for (const std::string& line : headers) {
    state.headers.reset(curl_slist_append(state.headers.release(), line.c_str()));
  }
  state.set(CURLOPT_URL, url.c_str());
  state.set(CURLOPT_HTTPHEADER, state.headers.get());
  state.set(CURLOPT_USERAGENT, "feldera-run");
  // Asks for the bytes as they are, but unpacks a body that comes compressed all the same.
  state.set(CURLOPT_ACCEPT_ENCODING, "identity");
  state.set(CURLOPT_HTTP_CONTENT_DECODING, settings.unpacks ? 1L : 0L);
  state.set(CURLOPT_PROTOCOLS_STR, state.secure ? "https" : "http,https");
  if (settings.body) {
    state.set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(settings.body->size()));
    state.set(CURLOPT_COPYPOSTFIELDS, settings.body->data());
  }
  if (settings.username) {
    state.set(CURLOPT_USERNAME, settings.username->c_str());
    state.set(CURLOPT_PASSWORD, settings.password.c_str());
  }
  if (!settings.proxy.empty()) state.set(CURLOPT_PROXY, settings.proxy.c_str());
  if (settings.direct) state.set(CURLOPT_NOPROXY, "*");
  state.set(CURLOPT_FOLLOWLOCATION, settings.follow_redirects ? 1L : 0L);
  state.set(CURLOPT_MAXREDIRS, kMaxRedirects);
  if (const char* bundle = ca_bundle_from_environment()) state.set(CURLOPT_CAINFO, bundle);
  state.set(CURLOPT_NOSIGNAL, 1L);
  state.set(CURLOPT_QUICK_EXIT, 1L);  // A stop does not wait for a name lookup.
  state.set(CURLOPT_BUFFERSIZE, kReceiveBufferBytes);
  state.set(CURLOPT_ERRORBUFFER, state.error.data());
  state.set(CURLOPT_WRITEFUNCTION, &State::on_write);
  state.set(CURLOPT_WRITEDATA, &state);
  State::check(curl_multi_add_handle(state.multi.get(), state.easy.get()));
}

HttpRequest::~HttpRequest() = default;

HttpRequest::Outcome HttpRequest::run(const Receiver& receiver, const std::stop_token& stop) {
  State& state = *state_;
  CURLM* multi = state.multi.get();
  state.receiver = &receiver;
  const std::stop_callback wake(stop, [multi] { curl_multi_wakeup(multi); });
  // libcurl's own low-speed limit would also count the time for which the receiver blocks.
  HttpClock::duration waited{};
  while (!stop.stop_requested()) {
    int running = 0;
    State::check(curl_multi_perform(multi, &running));
    if (running == 0) return state.finished();
    if (std::exchange(state.received, false)) {
      waited = {};
      continue;
    }
    if (waited >= state.timeout) {
      return {Outcome::Kind::Transient, fmt::format("no data for {} s", state.timeout.count())};
    }
    receiver.on_idle();
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(state.timeout - waited);
    const HttpClock::time_point start = HttpClock::now();
    State::check(curl_multi_poll(multi, nullptr, 0, static_cast<int>(left.count()), nullptr));
    waited += HttpClock::now() - start;
  }
  return {Outcome::Kind::Stopped};
}

long HttpRequest::status() const {
  long status = 0;
  curl_easy_getinfo(state_->easy.get(), CURLINFO_RESPONSE_CODE, &status);
  return status;
}

std::string HttpRequest::header(const char* name) const {
  curl_header* found = nullptr;
  const CURLHcode code = curl_easy_header(state_->easy.get(), name, 0, CURLH_HEADER, -1, &found);
  return code == CURLHE_OK ? found->value : "";
}

std::optional<int64_t> HttpRequest::date_header(const char* name) const {
  const time_t date = curl_getdate(header(name).c_str(), nullptr);
  return date < 0 ? std::nullopt : std::optional<int64_t>(date);
}

std::chrono::seconds HttpRequest::retry_after() const {
  curl_off_t seconds = 0;
  curl_easy_getinfo(state_->easy.get(), CURLINFO_RETRY_AFTER, &seconds);
  return std::clamp(std::chrono::seconds(seconds), std::chrono::seconds(0), kLongestRetryAfter);
}

}  // namespace frun
