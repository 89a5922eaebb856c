#pragma once

#include <chrono>
#include <memory>

#include "cli/http/event_loop.hpp"
#include "cli/http/guard.hpp"
#include "cli/http/message.hpp"

namespace frun::http {

struct ServerOptions {
  Guard guard;
  bool has_tls = false;
  /// As PEM.
  std::string certificate;
  std::string key;
  size_t max_body_bytes = 0;
  size_t max_header_bytes = 0;
  size_t max_connections = 0;
  /// Whether a request is answered at once, and so may be served past that limit.
  std::function<bool(const Request&)> is_brief;
  /// For a request's headers to arrive whole, and for any silence of a client that should be
  /// sending or reading. A request that waits for its answer has none.
  std::chrono::seconds timeout{};
};

/// Gives the answer to a whole request, or nothing if it will answer later. Runs on the server's
/// thread, so must not block. May throw an ApiError or a Refusal.
using Handler = std::function<std::optional<Response>(Request request, Deferral& later)>;

/// HTTP/1.1 over libmicrohttpd, with its limits and guards. One thread serves all connections: one
/// that waits is suspended, and costs only its buffer.
///
/// Threads: one at a time, which is the one that turns `loop`.
class Server {
 public:
  /// Throws a RunError, as for a certificate that it cannot use.
  Server(EventLoop& loop, ServerOptions options, Handler handler);
  /// Cuts the connections that are left.
  ~Server();

  /// Takes a listening socket.
  void accept_from(Descriptor socket);
  /// Turns the loop once, and serves what is ready.
  void turn();
  /// Whether every request has been answered whole.
  bool is_idle() const;

 private:
  class Daemon;
  std::unique_ptr<Daemon> daemon_;
};

}  // namespace frun::http
