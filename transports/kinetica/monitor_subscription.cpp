#include "transports/kinetica/monitor_subscription.hpp"

#include <fmt/core.h>
#include <re2/re2.h>
#include <zmq.h>

#include <array>
#include <cerrno>
#include <limits>

#include "core/connector/chunk.hpp"
#include "core/connector/retry.hpp"
#include "core/data/text_scanner.hpp"
#include "core/data/unaligned.hpp"

namespace frun {
namespace {

constexpr int kDefaultMonitorPort = 9002;
/// A publisher does not confirm a subscription, which follows the handshake.
constexpr std::chrono::milliseconds kSubscriptionDelay{100};

void check_zmq(bool succeeded) {
  if (!succeeded) throw RunError(fmt::format("ZeroMQ: {}", zmq_strerror(errno)));
}

template <class T>
void set_zmq_option(void* socket, int option, T value) {
  check_zmq(zmq_setsockopt(socket, option, &value, sizeof value) == 0);
}

int end_zmq_context(void* context) {
  while (zmq_ctx_term(context) != 0 && errno == EINTR) {
  }
  return 0;
}

}  // namespace

std::string check_monitor_url(std::string_view url) {
  const RE2 form(R"(tcp://(?:[[:alnum:]][\w.-]*|\[[[:xdigit:]:.]+\]):(\d{1,5}))");
  int port = 0;
  const bool fits = RE2::FullMatch(std::string(url), form, &port) && port >= 1 && port <= 65535;
  return fits ? "" : "it must have the form tcp://HOST:PORT";
}

std::string default_monitor_url(std::string_view server_url) {
  std::string host;
  RE2::PartialMatch(std::string(server_url), R"(://(\[.*?\]|[^:/]*))", &host);
  return fmt::format("tcp://{}:{}", host, kDefaultMonitorPort);
}

MonitorSubscription::MonitorSubscription(Settings settings, const std::stop_token& stop)
    : settings_(std::move(settings)),
      on_stop_(stop, [this] { stopped_.signal(); }),
      context_(zmq_ctx_new(), end_zmq_context),
      messages_(make_socket(ZMQ_SUB)),
      events_(make_socket(ZMQ_PAIR)) {
  void* socket = messages_.get();
  // The queue learns that it has room only each time that half of it has been read.
  set_zmq_option(socket, ZMQ_RCVHWM, 2 * settings_.queue_messages);
  set_zmq_option(socket, ZMQ_MAXMSGSIZE, int64_t{kMaxRecordBytes});
  set_zmq_option(socket, ZMQ_IPV6, settings_.url.find('[') == std::string::npos ? 0 : 1);
  // Nothing else would notice a server that has lost its power.
  set_zmq_option(socket, ZMQ_TCP_KEEPALIVE, 1);
  set_zmq_option(socket, ZMQ_TCP_KEEPALIVE_IDLE, 30);
  set_zmq_option(socket, ZMQ_TCP_KEEPALIVE_INTVL, 10);
  set_zmq_option(socket, ZMQ_TCP_KEEPALIVE_CNT, 3);
  const std::string& topic = settings_.topic;
  check_zmq(zmq_setsockopt(socket, ZMQ_SUBSCRIBE, topic.data(), topic.size()) == 0);

  constexpr const char* kEventsUrl = "inproc://events";
  constexpr int kEvents =
      ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_CONNECT_RETRIED | ZMQ_EVENT_DISCONNECTED;
  set_zmq_option(socket, ZMQ_RECONNECT_IVL, std::numeric_limits<int>::max() / 4);
  check_zmq(zmq_socket_monitor(socket, kEventsUrl, kEvents) == 0);
  check_zmq(zmq_connect(events_.get(), kEventsUrl) == 0);
  check_zmq(zmq_connect(socket, settings_.url.c_str()) == 0);

  const auto deadline = Retry::Clock::now() + settings_.connect_timeout;
  while (!is_connected_) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Retry::Clock::now());
    if (has_ended_ || left.count() <= 0 || stop.stop_requested()) {
      throw TransientError(fmt::format("cannot connect to the table monitor at {}", settings_.url));
    }
    poll(left);
  }
  Waiter(stop).sleep(kSubscriptionDelay);
}

MonitorSubscription::Handle MonitorSubscription::make_socket(int type) const {
  Handle socket(zmq_socket(context_.get(), type), zmq_close);
  check_zmq(socket != nullptr);
  set_zmq_option(socket.get(), ZMQ_LINGER, 0);
  return socket;
}

bool MonitorSubscription::receive(const OnRecord& on_record) {
  std::optional<bool> more = receive_frame(messages_.get());
  if (!more) return false;
  // A subscription also takes the topics that start with its own.
  const bool is_ours = frame_ == settings_.topic;
  while (more == true && (more = receive_frame(messages_.get())).has_value()) {
    if (is_ours) on_record(frame_);
  }
  return true;
}

void MonitorSubscription::wait(std::optional<std::chrono::milliseconds> timeout) {
  if (has_ended_) throw TransientError(fmt::format("lost the table monitor at {}", settings_.url));
  poll(timeout);
}

void MonitorSubscription::poll(std::optional<std::chrono::milliseconds> timeout) {
  std::array<zmq_pollitem_t, 3> items{{{messages_.get(), 0, ZMQ_POLLIN},
                                       {events_.get(), 0, ZMQ_POLLIN},
                                       {nullptr, stopped_.descriptor(), ZMQ_POLLIN}}};
  const int ready = zmq_poll(items.data(), items.size(), timeout ? timeout->count() : -1);
  check_zmq(ready >= 0 || errno == EINTR);
  // An event's first frame starts with its number, and its last is an address.
  while (const std::optional<bool> is_first = receive_frame(events_.get())) {
    if (!*is_first) continue;
    const bool connected = load_unaligned<uint16_t>(frame_.data()) == ZMQ_EVENT_HANDSHAKE_SUCCEEDED;
    (connected ? is_connected_ : has_ended_) = true;
  }
}

std::optional<bool> MonitorSubscription::receive_frame(void* socket) {
  zmq_msg_t frame;
  zmq_msg_init(&frame);
  const std::unique_ptr<zmq_msg_t, int (*)(zmq_msg_t*)> closer(&frame, zmq_msg_close);
  while (zmq_msg_recv(&frame, socket, ZMQ_DONTWAIT) < 0) {
    if (errno == EAGAIN) return std::nullopt;
    check_zmq(errno == EINTR);
  }
  const size_t size = zmq_msg_size(&frame);
  buffer_.assign(static_cast<const char*>(zmq_msg_data(&frame)), size);
  buffer_.resize(size + kChunkPadding);
  frame_ = {buffer_.data(), size};
  return zmq_msg_more(&frame) != 0;
}

}  // namespace frun
