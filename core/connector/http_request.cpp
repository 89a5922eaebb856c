#include "core/connector/http_request.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <exception>
#include <utility>

#include "core/connector/curl_transfer.hpp"
#include "core/connector/retry.hpp"

namespace frun {
namespace {

using HttpClock = std::chrono::steady_clock;

constexpr long kMaxRedirects = 20;
constexpr long kReceiveBufferBytes = 256 << 10;
constexpr std::chrono::seconds kLongestRetryAfter{300};
/// A connection that has been idle for longer may be one that the server is closing.
constexpr long kSurelyOpenSecs = 2;

bool has_scheme(const std::string& url, std::string_view scheme) {
  return strncasecmp(url.c_str(), scheme.data(), scheme.size()) == 0;
}

bool is_alphanumeric_or(std::string_view others, char byte) {
  return absl::ascii_isalnum(byte) || others.find(byte) != std::string_view::npos;
}

void check_multi(CURLMcode code) {
  if (code != CURLM_OK) throw RunError(fmt::format("libcurl: {}", curl_multi_strerror(code)));
}

}  // namespace

UrlParts UrlParts::of(const std::string& url) {
  if (url.find('\0') != std::string::npos) throw RunError("it holds a NUL character");
  const CurlHandle<CURLU, curl_url_cleanup> parsed(curl_url());
  const CURLUcode code =
      curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), CURLU_NON_SUPPORT_SCHEME);
  if (code != CURLUE_OK) throw RunError(curl_url_strerror(code));
  const auto get = [&](CURLUPart part) -> std::string {
    char* text = nullptr;
    curl_url_get(parsed.get(), part, &text, 0);
    const CurlHandle<void, curl_free> owner(text);
    return text != nullptr ? text : "";
  };
  return {get(CURLUPART_SCHEME), get(CURLUPART_USER), get(CURLUPART_PASSWORD), get(CURLUPART_HOST),
          get(CURLUPART_PORT),   get(CURLUPART_PATH), get(CURLUPART_QUERY)};
}

std::string check_http_url(const std::string& url) {
  if (!has_scheme(url, "http://") && !has_scheme(url, "https://")) {
    return "it must start with http:// or https://";
  }
  try {
    UrlParts::of(url);
    return {};
  } catch (const RunError& error) {
    return error.what();
  }
}

std::string check_http_header(std::string_view name, std::string_view value) {
  const auto is_token = std::bind_front(is_alphanumeric_or, "!#$%&'*+-.^_`|~");
  if (name.empty() || !std::ranges::all_of(name, is_token)) {
    return "its name must be letters, digits and dashes";
  }
  const auto is_control = [](char byte) { return absl::ascii_iscntrl(byte) && byte != '\t'; };
  return std::ranges::any_of(value, is_control) ? "it holds a line break or a control character"
                                                : "";
}

std::string percent_encoded(std::string_view text, std::string_view kept) {
  std::string encoded;
  for (const char byte : text) {
    if (is_alphanumeric_or("-._~", byte) || kept.find(byte) != std::string_view::npos) {
      encoded += byte;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<unsigned char>(byte));
    }
  }
  return encoded;
}

std::string percent_decoded(std::string_view text) {
  int size = 0;
  const CurlHandle<void, curl_free> decoded(
      curl_easy_unescape(nullptr, std::string(text).c_str(), text.size(), &size));
  if (!decoded) throw std::bad_alloc();
  return {static_cast<const char*>(decoded.get()), static_cast<size_t>(size)};
}

bool is_transient_http_status(long status) {
  return status == 408 || status == 425 || status == 429 || (status >= 500 && status != 501);
}

struct HttpConnections::Pool {
  CurlHandle<CURLM, curl_multi_cleanup> multi;
};

HttpConnections::HttpConnections() : pool_(std::make_unique<Pool>()) {
  CurlTransfer::initialize();
  pool_->multi.reset(curl_multi_init());
  if (!pool_->multi) throw RunError("cannot start libcurl");
}

HttpConnections::~HttpConnections() = default;

struct HttpRequest::State {
  explicit State(HttpConnections* shared)
      : multi((shared != nullptr ? *shared : own_connections.emplace()).pool_->multi.get()) {}
  ~State() { curl_multi_remove_handle(multi, easy.get()); }

  template <class T>
  void set(CURLoption option, T value) {
    easy.set(option, value);
  }

  /// Whether bytes of a body have come or gone since the last call.
  bool has_moved() {
    curl_off_t now_sent = 0;
    curl_easy_getinfo(easy.get(), CURLINFO_SIZE_UPLOAD_T, &now_sent);
    const bool has_sent = std::exchange(sent, now_sent) != now_sent;
    return std::exchange(received, false) || has_sent;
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

  /// Precedes each sending of a request that must not be repeated behind the caller's back.
  static int on_connected(void* opaque, char* /*address*/, char* /*own_address*/, int /*port*/,
                          int /*own_port*/) {
    auto& state = *static_cast<State*>(opaque);
    state.was_unanswered = state.is_on_kept_connection;
    long made = 0;
    curl_easy_getinfo(state.easy.get(), CURLINFO_NUM_CONNECTS, &made);
    state.is_on_kept_connection = made == 0;
    return state.was_unanswered ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
  }

  Outcome finished() const {
    if (exception) std::rethrow_exception(exception);
    if (was_unanswered) return {Outcome::Kind::Transient, "the connection ended without an answer"};
    int more = 0;
    const CURLcode code = curl_multi_info_read(multi, &more)->data.result;
    if (code == CURLE_OK || hung_up) return {};

    std::string cause = easy.cause(code);
    long redirects = 0;
    curl_easy_getinfo(easy.get(), CURLINFO_REDIRECT_COUNT, &redirects);
    if (code == CURLE_UNSUPPORTED_PROTOCOL && redirects > 0) {
      cause =
          fmt::format("it redirects to a URL that is not {}", secure ? "https" : "http or https");
    }
    const bool may_pass = CurlTransfer::is_transient(code);
    return {may_pass ? Outcome::Kind::Transient : Outcome::Kind::Permanent, cause};
  }

  CurlHandle<curl_slist, curl_slist_free_all> headers;
  std::optional<HttpConnections> own_connections;
  CURLM* multi;
  CurlTransfer easy;
  bool secure = false;
  std::chrono::seconds timeout{};
  const Receiver* receiver = nullptr;
  bool received = false;
  curl_off_t sent = 0;
  bool hung_up = false;
  bool is_on_kept_connection = false;
  bool was_unanswered = false;
  std::exception_ptr exception;
};

HttpRequest::HttpRequest(const std::string& url, const std::vector<std::string>& headers,
                         std::chrono::seconds timeout, const RequestSettings& settings)
    : state_(std::make_unique<State>(settings.connections)) {
  State& state = *state_;
  state.secure = has_scheme(url, "https://");
  state.timeout = timeout;
  const auto add_header = [&](const char* line) {
    state.headers.reset(curl_slist_append(state.headers.release(), line));
  };
  for (const std::string& line : headers) add_header(line.c_str());
  // Before a long body, libcurl would wait a second for a server that ignores this header.
  if (settings.body) add_header("Expect:");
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
  if (settings.body && !settings.is_idempotent && settings.connections != nullptr) {
    FRUN_ASSERT(!settings.follow_redirects);
    state.set(CURLOPT_MAXAGE_CONN, kSurelyOpenSecs);
    state.set(CURLOPT_PREREQFUNCTION, &State::on_connected);
    state.set(CURLOPT_PREREQDATA, &state);
  }
  if (settings.username) {
    state.set(CURLOPT_USERNAME, settings.username->c_str());
    state.set(CURLOPT_PASSWORD, settings.password.c_str());
  }
  if (!settings.aws_scope.empty()) {
    state.set(CURLOPT_AWS_SIGV4, ("aws:amz:" + settings.aws_scope).c_str());
  }
  if (!settings.method.empty()) state.set(CURLOPT_CUSTOMREQUEST, settings.method.c_str());
  state.set(CURLOPT_PATH_AS_IS, settings.literal_path ? 1L : 0L);
  if (!settings.proxy.empty()) state.set(CURLOPT_PROXY, settings.proxy.c_str());
  if (settings.direct) state.set(CURLOPT_NOPROXY, "*");
  state.set(CURLOPT_FOLLOWLOCATION, settings.follow_redirects ? 1L : 0L);
  state.set(CURLOPT_MAXREDIRS, kMaxRedirects);
  state.set(CURLOPT_BUFFERSIZE, kReceiveBufferBytes);
  state.set(CURLOPT_WRITEFUNCTION, &State::on_write);
  state.set(CURLOPT_WRITEDATA, &state);
  check_multi(curl_multi_add_handle(state.multi, state.easy.get()));
}

HttpRequest::~HttpRequest() = default;

HttpRequest::Outcome HttpRequest::run(const Receiver& receiver, const std::stop_token& stop) {
  State& state = *state_;
  CURLM* multi = state.multi;
  state.receiver = &receiver;
  const std::stop_callback wake(stop, [multi] { curl_multi_wakeup(multi); });
  // libcurl's own low-speed limit would also count the time for which the receiver blocks.
  HttpClock::duration waited{};
  while (!stop.stop_requested()) {
    int running = 0;
    check_multi(curl_multi_perform(multi, &running));
    if (running == 0) return state.finished();
    if (state.has_moved()) {
      waited = {};
      continue;
    }
    if (waited >= state.timeout) {
      return {Outcome::Kind::Transient, fmt::format("no data for {} s", state.timeout.count())};
    }
    receiver.on_idle();
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(state.timeout - waited);
    const HttpClock::time_point start = HttpClock::now();
    check_multi(curl_multi_poll(multi, nullptr, 0, static_cast<int>(left.count()), nullptr));
    waited += HttpClock::now() - start;
  }
  return {Outcome::Kind::Stopped, "the run was stopped"};
}

HttpRequest::Outcome HttpRequest::collect(std::string& body, size_t limit,
                                          const std::stop_token& stop) {
  return run({[&](std::string_view bytes) { return body.append(bytes).size() <= limit; }, [] {}},
             stop);
}

void HttpRequest::Outcome::raise(std::string_view action, std::chrono::seconds retry_after) const {
  if (kind == Kind::Answered) return;
  const std::string message = fmt::format("{}: {}", action, cause);
  if (kind == Kind::Permanent) throw RunError(message);
  throw TransientError(message, retry_after);
}

HttpRequest::Outcome HttpRequest::refusal() const {
  const long code = status();
  std::string_view meaning;
  if (code == 401 || code == 403) meaning = " (access denied)";
  if (code == 404 || code == 410) meaning = " (not found)";
  return {is_transient_http_status(code) ? Outcome::Kind::Transient : Outcome::Kind::Permanent,
          fmt::format("HTTP status {}{}", code, meaning)};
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
