#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace frun {

/// The parts of a URL of any scheme, still percent-encoded. Those that it lacks are empty.
struct UrlParts {
  std::string scheme;
  std::string user;
  std::string password;
  /// An IPv6 address has its brackets.
  std::string host;
  std::string port;
  std::string path;
  std::string query;

  /// Throws a RunError that does not quote `url`.
  static UrlParts of(const std::string& url);
};

/// Why `url` is no http or https URL, or nothing. Never quotes it.
std::string check_http_url(const std::string& url);

/// Why these cannot be sent as a header, or nothing. Never quotes the value.
std::string check_http_header(std::string_view name, std::string_view value);

/// `text` with each byte but letters, digits, `-._~` and those of `kept` as %XX.
std::string percent_encoded(std::string_view text, std::string_view kept = {});
/// Leaves a `%` that no two hexadecimal digits follow.
std::string percent_decoded(std::string_view text);

/// A response with this status may be another one later.
bool is_transient_http_status(long status);

/// Keeps connections open between requests, which it must outlive. It serves one at a time.
class HttpConnections {
 public:
  HttpConnections();
  ~HttpConnections();

 private:
  friend class HttpRequest;
  struct Pool;
  std::unique_ptr<Pool> pool_;
};

/// What sets a request apart from a plain GET.
struct RequestSettings {
  /// Makes it a POST.
  std::optional<std::string> body;
  /// Basic authentication, if `username` is given.
  std::optional<std::string> username;
  std::string password;
  /// Empty leaves it to the environment.
  std::string proxy;
  /// Uses no proxy, whatever the environment says.
  bool direct = false;
  /// Headers of one's own go along to wherever a redirect points.
  bool follow_redirects = true;
  /// Undoes a Content-Encoding. That does not notice a body whose compressed stream is cut off.
  bool unpacks = true;
  /// In place of GET or POST.
  std::string method;
  /// "REGION:SERVICE" signs the request with `username` and `password` (AWS Signature Version 4).
  /// libcurl 7.88 signs the path and the query as they are, so they must be in canonical form.
  std::string aws_scope;
  /// Sends `.` and `..` in the path as they are.
  bool literal_path = false;
  /// Null uses a new connection.
  HttpConnections* connections = nullptr;
  /// It does no harm to send `body` twice. If a kept connection ends without an answer, libcurl
  /// then sends it again on a new one; otherwise the request fails as transient.
  bool is_idempotent = false;
};

/// One request, with its redirects. Servers' certificates are verified.
class HttpRequest {
 public:
  struct Receiver {
    /// Takes the next bytes of the final response, whatever its status. False hangs up.
    std::function<bool(std::string_view)> on_body;
    /// Called before each wait for the network.
    std::function<void()> on_idle;
  };

  struct Outcome {
    enum class Kind : uint8_t {
      Answered,  ///< The response came whole, or the receiver hung up.
      Stopped,
      Transient,
      Permanent,
    };

    Kind kind = Kind::Answered;
    std::string cause;

    /// Unless it is `Answered`, throws "`action`: `cause`" as a RunError or a TransientError. A
    /// stop counts as transient, which ends Retry::run.
    void raise(std::string_view action, std::chrono::seconds retry_after = {}) const;
  };

  /// `headers` are whole lines. The request fails after `timeout` in which no byte moves.
  HttpRequest(const std::string& url, const std::vector<std::string>& headers,
              std::chrono::seconds timeout, const RequestSettings& settings = {});
  ~HttpRequest();

  /// Lets the receiver's exceptions pass.
  Outcome run(const Receiver& receiver, const std::stop_token& stop);
  /// As `run`, and appends the body to `body`. Hangs up once that is longer than `limit`.
  Outcome collect(std::string& body, size_t limit, const std::stop_token& stop);

  // Of the final response, once its body has begun or `run` has returned.
  long status() const;
  /// The failure that an unwanted status stands for.
  Outcome refusal() const;
  /// Empty if absent.
  std::string header(const char* name) const;
  /// A date header, in seconds since 1970.
  std::optional<int64_t> date_header(const char* name) const;
  std::chrono::seconds retry_after() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace frun
