#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "core/connector/descriptor.hpp"

namespace frun {

/// Why `url` is no `tcp://HOST:PORT`, or nothing.
std::string check_monitor_url(std::string_view url);
/// Where the server at this HTTP URL publishes by default.
std::string default_monitor_url(std::string_view server_url);

/// One connection to a table monitor's topic, over ZeroMQ. It is never renewed, since what is
/// published meanwhile is lost: its end is a TransientError.
class MonitorSubscription {
 public:
  struct Settings {
    std::string url;
    std::string topic;
    /// At least so many messages can wait before the publisher drops any.
    int queue_messages = 0;
    std::chrono::seconds connect_timeout{};
  };
  /// kChunkPadding readable bytes follow the record.
  using OnRecord = std::function<void(std::string_view)>;

  /// Returns once it is subscribed. A stop counts as a TransientError.
  MonitorSubscription(Settings settings, const std::stop_token& stop);

  /// Takes the records of one message. False if none is waiting.
  bool receive(const OnRecord& on_record);
  /// Waits for a message, a stop or the timeout. Throws once the connection has ended, and all its
  /// messages have been received.
  void wait(std::optional<std::chrono::milliseconds> timeout);

 private:
  using Handle = std::unique_ptr<void, int (*)(void*)>;

  Handle make_socket(int type) const;
  /// Also notes the connection's events.
  void poll(std::optional<std::chrono::milliseconds> timeout);
  /// Into `frame_`. Nothing if none is waiting, and else whether its message has more.
  std::optional<bool> receive_frame(void* socket);

  Settings settings_;
  Wakeup stopped_;
  std::stop_callback<std::function<void()>> on_stop_;
  Handle context_;
  Handle messages_;
  Handle events_;
  bool is_connected_ = false;
  bool has_ended_ = false;
  std::string buffer_;
  std::string_view frame_;
};

}  // namespace frun
