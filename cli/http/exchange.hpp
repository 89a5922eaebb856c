#pragma once

#include <microhttpd.h>

#include "cli/http/body_budget.hpp"
#include "cli/http/event_loop.hpp"
#include "cli/http/message.hpp"

namespace frun::http {

int socket_of(MHD_Connection* connection);

/// One request and its answer, as libmicrohttpd carries them. Lives on the server's thread.
class Exchange final : public Deferral, public std::enable_shared_from_this<Exchange> {
 public:
  Exchange(EventLoop& loop, MHD_Connection* connection);
  Exchange(const Exchange&) = delete;
  ~Exchange() override;

  /// Fills `request` from the URL, which the library must have left encoded.
  void read_request_line(const char* method, const char* path);
  std::optional<std::string_view> header(const char* name) const;
  size_t header_bytes() const;

  /// While suspended, a connection is neither read nor written, and does not time out. Only a
  /// callback of the library may suspend it.
  void suspend();
  void resume();

  Reply reply() override;
  std::stop_token abandonment() override;
  EventLoop::Task waker() override;

  /// Hands `response` to the library.
  MHD_Result send();

  Request request;
  std::optional<Response> response;
  BodyBudget::Share share;
  bool is_handled = false;
  /// It was answered before its body was read.
  bool is_refused = false;

 private:
  static ssize_t read_stream(void* context, uint64_t position, char* room, size_t size);

  EventLoop& loop_;
  MHD_Connection* connection_;
  int socket_;
  bool is_suspended_ = false;
  std::stop_source abandoned_{std::nostopstate};
};

}  // namespace frun::http
