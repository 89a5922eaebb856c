#include "cli/http/server.hpp"

#include <absl/strings/numbers.h>
#include <fmt/core.h>
#include <microhttpd.h>
#include <poll.h>
#include <sys/resource.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstring>
#include <unordered_map>

#include "cli/http/exchange.hpp"
#include "cli/http/lingering.hpp"
#include "core/connector/chunk.hpp"
#include "core/data/memory.hpp"

namespace frun::http {
namespace {

/// A connection's buffer holds the headers and this much more, through which bodies pass. The
/// library clears it after each request, so a larger one would slow the small requests.
constexpr size_t kBodyBufferBytes = size_t{64} << 10;
/// So many connections past the limit may make brief requests, so that a pipeline whose writers
/// fill the server can still be watched and resumed. Others wait to be accepted.
constexpr size_t kSurplusConnections = 32;
constexpr std::chrono::seconds kSurplusTimeout{2};
/// While there is no room or no descriptor for another connection.
constexpr std::chrono::milliseconds kAcceptPause{50};

/// Connections must never take the descriptors that the journal and the connectors need.
size_t affordable_connections(size_t wanted) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::min<rlim_t>(limit.rlim_max, std::max<rlim_t>(limit.rlim_cur, 4 * wanted));
  setrlimit(RLIMIT_NOFILE, &limit);
  return std::min<size_t>(wanted, limit.rlim_cur / 2);
}

/// The library is told to leave the URL encoded, because a name in the path may hold a slash.
size_t keep_encoded(void* /*context*/, MHD_Connection* /*connection*/, char* text) {
  return std::strlen(text);
}

/// A new connection's window is small, and is opened a little at each read, which makes both ends
/// work for every few packets. Linux grows the buffer to hold the low-water mark, within the bounds
/// of its own tuning, and leaves it so when the mark is lowered again. SO_RCVBUF would end that
/// tuning, and has a far lower bound.
void make_room_in_socket(int socket, size_t bytes) {
  for (const int mark : {static_cast<int>(std::min<size_t>(bytes, INT_MAX)), 1}) {
    setsockopt(socket, SOL_SOCKET, SO_RCVLOWAT, &mark, sizeof mark);
  }
}

bool is_probe(const Request& request) {
  return request.path.size() == 1 && (request.path[0] == "healthz" || request.path[0] == "readyz");
}

/// One connection.
struct Peer {
  Peer(EventLoop& loop, int socket) : deadline(loop, [socket] { shutdown(socket, SHUT_RDWR); }) {}

  /// Runs whenever no admitted request is under way, so dribbled headers cannot hold a connection.
  EventLoop::Timer deadline;
  bool is_surplus = false;
  std::shared_ptr<Exchange> exchange;
};

}  // namespace

class Server::Daemon {
 public:
  Daemon(EventLoop& loop, ServerOptions options, Handler handler)
      : loop_(loop),
        options_(std::move(options)),
        handler_(std::move(handler)),
        max_connections_(affordable_connections(options_.max_connections)),
        budget_(options_.max_body_bytes),
        lingering_(loop),
        accept_again_(loop, [this] { watch_listening(); }) {
    const bool has_tls = options_.has_tls;
    const std::array<MHD_OptionItem, 4> tls{{
        {has_tls ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, options_.certificate.data()},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, options_.key.data()},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, tls_versions_.data()},
        {MHD_OPTION_END},
    }};
    const unsigned flags = MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME |
                           (has_tls ? MHD_USE_TLS : 0);
    // clang-format off
    daemon_ = MHD_start_daemon(flags, 0, nullptr, nullptr, &on_request, this,
        MHD_OPTION_CONNECTION_LIMIT, static_cast<unsigned>(max_connections_ + kSurplusConnections),
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, options_.max_header_bytes + kBodyBufferBytes,
        MHD_OPTION_CONNECTION_TIMEOUT, static_cast<unsigned>(options_.timeout.count()),
        MHD_OPTION_NOTIFY_CONNECTION, &on_connection, this,
        MHD_OPTION_NOTIFY_COMPLETED, &on_completed, this,
        MHD_OPTION_UNESCAPE_CALLBACK, &keep_encoded, nullptr,
        MHD_OPTION_ARRAY, tls.data(),
        MHD_OPTION_END);
    // clang-format on
    if (daemon_ == nullptr) {
      throw RunError(has_tls ? "cannot serve TLS: `tls_certificate` and `tls_key` must hold a "
                               "certificate and its unencrypted key, as PEM"
                             : "cannot start the HTTP server");
    }
    events_ = MHD_get_daemon_info(daemon_, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    loop_.watch(events_, POLLIN, [] {});
  }

  Daemon(const Daemon&) = delete;

  ~Daemon() {
    loop_.unwatch(events_);
    loop_.unwatch(listening_.get());
    for (const auto& [connection, peer] : peers_) {
      if (peer.exchange) peer.exchange->resume();
    }
    MHD_stop_daemon(daemon_);
  }

  void accept_from(Descriptor socket) {
    listening_ = std::move(socket);
    watch_listening();
  }

  void turn() {
    MHD_UNSIGNED_LONG_LONG millis = 0;
    std::optional<EventLoop::Clock::duration> limit;
    if (MHD_get_timeout(daemon_, &millis) == MHD_YES) limit = std::chrono::milliseconds(millis);
    loop_.turn(limit);
    MHD_run(daemon_);
  }

  bool is_idle() const { return open_exchanges_ == 0; }

 private:
  void watch_listening() {
    loop_.watch(listening_.get(), POLLIN, [this] { accept_waiting(); });
  }

  void accept_waiting() {
    while (peers_.size() < max_connections_ + kSurplusConnections) {
      sockaddr_storage storage{};
      auto* address = reinterpret_cast<sockaddr*>(&storage);
      socklen_t size = sizeof storage;
      const int socket = accept4(listening_.get(), address, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
      if (socket < 0 && (errno == EAGAIN || errno == ECONNABORTED)) return;
      if (socket < 0) break;
      MHD_add_connection(daemon_, socket, address, size);
    }
    loop_.unwatch(listening_.get());
    accept_again_.start(kAcceptPause);
  }

  static void on_connection(void* context, MHD_Connection* connection, void** /*unused*/,
                            MHD_ConnectionNotificationCode event) {
    Daemon& self = *static_cast<Daemon*>(context);
    if (event == MHD_CONNECTION_NOTIFY_STARTED) return self.connect(connection);
    self.disconnect(connection);
  }

  /// Called with the headers, with each piece of the body, and then until there is an answer.
  static MHD_Result on_request(void* context, MHD_Connection* connection, const char* path,
                               const char* method, const char* /*version*/, const char* data,
                               size_t* size, void** /*unused*/) {
    Daemon& self = *static_cast<Daemon*>(context);
    try {
      Peer& peer = self.peers_.at(connection);
      if (!peer.exchange) return self.begin(peer, connection, method, path);
      if (*size == 0) return self.answer(*peer.exchange);
      self.receive(peer, {data, std::exchange(*size, 0)});
      return MHD_YES;
    } catch (const std::exception&) {
      return MHD_NO;
    }
  }

  static void on_completed(void* context, MHD_Connection* connection, void** /*unused*/,
                           MHD_RequestTerminationCode /*reason*/) {
    Daemon& self = *static_cast<Daemon*>(context);
    Peer& peer = self.peers_.at(connection);
    if (peer.exchange && peer.exchange->is_refused) self.lingering_.add(socket_of(connection));
    self.end_exchange(peer);
    self.await_request(peer);
  }

  void connect(MHD_Connection* connection) {
    Peer& peer = peers_.try_emplace(connection, loop_, socket_of(connection)).first->second;
    peer.is_surplus = true;
    find_place(peer);
    await_request(peer);
  }

  void find_place(Peer& peer) {
    if (!peer.is_surplus || admitted_peers_ == max_connections_) return;
    peer.is_surplus = false;
    ++admitted_peers_;
  }

  void disconnect(MHD_Connection* connection) {
    Peer& peer = peers_.at(connection);
    end_exchange(peer);
    if (!peer.is_surplus) --admitted_peers_;
    peers_.erase(connection);
  }

  void await_request(Peer& peer) const {
    peer.deadline.start(peer.is_surplus ? kSurplusTimeout : options_.timeout);
  }

  void end_exchange(Peer& peer) {
    if (!peer.exchange) return;
    budget_.release(peer.exchange->share);
    peer.exchange.reset();
    --open_exchanges_;
  }

  MHD_Result begin(Peer& peer, MHD_Connection* connection, const char* method, const char* path) {
    peer.exchange = std::make_shared<Exchange>(loop_, connection);
    ++open_exchanges_;
    Exchange& exchange = *peer.exchange;
    try {
      exchange.read_request_line(method, path);
      admit(peer, connection);
      return MHD_YES;
    } catch (const std::exception&) {
      exchange.is_refused = true;
      exchange.response = current_failure();
      return send(exchange);
    }
  }

  void admit(Peer& peer, MHD_Connection* connection) {
    Request& request = peer.exchange->request;
    const auto header = std::bind_front(&Exchange::header, peer.exchange.get());
    if (peer.exchange->header_bytes() > options_.max_header_bytes) {
      throw ApiError(Status::HeadersTooLarge, "HeadersTooLarge",
                     fmt::format("the URL and the headers are larger than {} (`max_header_bytes`)",
                                 format_bytes(options_.max_header_bytes)));
    }
    options_.guard.check(header, is_probe(request));
    find_place(peer);
    if (peer.is_surplus && !options_.is_brief(request)) {
      throw ApiError(Status::Unavailable, "ApiConnectionLimit",
                     fmt::format("the server has its limit of {} connections (`max_connections`)",
                                 max_connections_));
    }
    if (header("Content-Encoding").value_or("identity") != "identity") {
      throw ApiError(Status::UnsupportedMediaType, "UnsupportedEncoding",
                     "a body must be sent with no Content-Encoding");
    }
    size_t length = 0;
    const bool has_length =
        absl::SimpleAtoi(std::string(header("Content-Length").value_or("")), &length);
    if (has_length && length > body_limit(request)) throw body_too_large(request);
    request.body.reserve((has_length ? length : 0) + kChunkPadding);
    if (has_length && length > kBodyBufferBytes) make_room_in_socket(socket_of(connection), length);
    if (!peer.is_surplus && !is_probe(request)) peer.deadline.cancel();
  }

  /// A probe has shown no token, so may hold no memory.
  size_t body_limit(const Request& request) const {
    return is_probe(request) ? 0 : options_.max_body_bytes;
  }

  ApiError body_too_large(const Request& request) const {
    return {Status::ContentTooLarge, "BodyTooLarge",
            fmt::format("the body is larger than {} (`max_body_bytes`); send it in parts",
                        format_bytes(body_limit(request)))};
  }

  void receive(Peer& peer, std::string_view bytes) {
    Exchange& exchange = *peer.exchange;
    if (exchange.response) return;
    std::string& body = exchange.request.body;
    if (body.size() + bytes.size() > body_limit(exchange.request)) {
      // The library sends no answer in mid-body, so the rest is discarded, for a limited time.
      exchange.response = body_too_large(exchange.request).response();
      std::string().swap(body);
      budget_.release(exchange.share);
      exchange.resume();
      return await_request(peer);
    }
    body.reserve(body.size() + bytes.size() + kChunkPadding);
    body += bytes;
    if (!budget_.take(exchange.share, bytes.size())) exchange.suspend();
  }

  MHD_Result answer(Exchange& exchange) {
    if (!exchange.response && !std::exchange(exchange.is_handled, true)) {
      try {
        exchange.response = handler_(std::move(exchange.request), exchange);
      } catch (const std::exception&) {
        exchange.response = current_failure();
      }
    }
    if (exchange.response) return send(exchange);
    exchange.suspend();
    return MHD_YES;
  }

  MHD_Result send(Exchange& exchange) {
    budget_.release(exchange.share);
    return exchange.send();
  }

  EventLoop& loop_;
  ServerOptions options_;
  std::string tls_versions_ = "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2";
  Handler handler_;
  size_t max_connections_;
  BodyBudget budget_;
  LingeringSockets lingering_;
  Descriptor listening_;
  EventLoop::Timer accept_again_;
  std::unordered_map<MHD_Connection*, Peer> peers_;
  size_t admitted_peers_ = 0;
  size_t open_exchanges_ = 0;
  MHD_Daemon* daemon_ = nullptr;
  int events_ = -1;
};

Server::Server(EventLoop& loop, ServerOptions options, Handler handler)
    : daemon_(std::make_unique<Daemon>(loop, std::move(options), std::move(handler))) {}

Server::~Server() = default;

void Server::accept_from(Descriptor socket) { daemon_->accept_from(std::move(socket)); }

void Server::turn() { daemon_->turn(); }

bool Server::is_idle() const { return daemon_->is_idle(); }

}  // namespace frun::http
