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

/// Why `url` is no http or https URL, or nothing. Never quotes it.
std::string check_http_url(const std::string& url);

/// A response with this status may be another one later.
bool is_transient_http_status(long status);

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
  };

  /// `headers` are whole lines. The request fails after `timeout` of waiting without a byte.
  HttpRequest(const std::string& url, const std::vector<std::string>& headers,
              std::chrono::seconds timeout, const RequestSettings& settings = {});
  ~HttpRequest();

  /// Lets the receiver's exceptions pass.
  Outcome run(const Receiver& receiver, const std::stop_token& stop);

  // Of the final response, once its body has begun or `run` has returned.
  long status() const;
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
