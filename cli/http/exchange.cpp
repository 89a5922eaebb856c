#include "cli/http/exchange.hpp"

#include <absl/strings/str_split.h>
#include <poll.h>

#include "core/connector/http_request.hpp"

namespace frun::http {
namespace {

/// Used only for HTTP/1.0: chunks are made in the connection's own buffer.
constexpr size_t kStreamBlockBytes = size_t{16} << 10;

}  // namespace

int socket_of(MHD_Connection* connection) {
  return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

Exchange::Exchange(EventLoop& loop, MHD_Connection* connection)
    : loop_(loop), connection_(connection), socket_(socket_of(connection)) {
  share.resume = [this] { resume(); };
}

Exchange::~Exchange() {
  if (abandoned_.request_stop()) loop_.unwatch(socket_);
}

void Exchange::read_request_line(const char* method, const char* path) {
  request.method = method;
  for (const absl::string_view segment : absl::StrSplit(path, '/', absl::SkipEmpty())) {
    request.path.push_back(percent_decoded(std::string(segment)));
  }
  const auto add = [](void* target, MHD_ValueKind, const char* name, const char* value) {
    // A bare name is a flag that is set.
    if (*name != '\0') {
      static_cast<Request*>(target)->arguments.emplace_back(
          percent_decoded(name), percent_decoded(value != nullptr ? value : "true"));
    }
    return MHD_YES;
  };
  MHD_get_connection_values(connection_, MHD_GET_ARGUMENT_KIND, add, &request);
}

std::optional<std::string_view> Exchange::header(const char* name) const {
  const char* value = MHD_lookup_connection_value(connection_, MHD_HEADER_KIND, name);
  if (value == nullptr) return std::nullopt;
  return value;
}

size_t Exchange::header_bytes() const {
  return MHD_get_connection_info(connection_, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)->header_size;
}

void Exchange::suspend() {
  if (!std::exchange(is_suspended_, true)) MHD_suspend_connection(connection_);
}

void Exchange::resume() {
  if (std::exchange(is_suspended_, false)) MHD_resume_connection(connection_);
}

Reply Exchange::reply() {
  return [&loop = loop_, exchange = weak_from_this()](Response answer) {
    loop.post([exchange, answer = std::move(answer)]() mutable {
      const std::shared_ptr<Exchange> waiting = exchange.lock();
      if (!waiting || waiting->response) return;
      waiting->response = std::move(answer);
      waiting->resume();
    });
  };
}

std::stop_token Exchange::abandonment() {
  abandoned_ = {};
  loop_.watch(socket_, POLLRDHUP, [this] {
    loop_.unwatch(socket_);
    abandoned_.request_stop();
  });
  return abandoned_.get_token();
}

EventLoop::Task Exchange::waker() {
  return [&loop = loop_, exchange = weak_from_this()] {
    loop.post([exchange] {
      if (const std::shared_ptr<Exchange> waiting = exchange.lock()) waiting->resume();
    });
  };
}

MHD_Result Exchange::send() {
  const std::unique_ptr<MHD_Response, decltype(&MHD_destroy_response)> message(
      response->stream ? MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, kStreamBlockBytes,
                                                           read_stream, this, nullptr)
                       : MHD_create_response_from_buffer(
                             response->body.size(), response->body.data(), MHD_RESPMEM_PERSISTENT),
      MHD_destroy_response);
  if (!message) return MHD_NO;
  const auto add = std::bind_front(MHD_add_response_header, message.get());
  add("Content-Type", std::string(response->content_type).c_str());
  add("X-Content-Type-Options", "nosniff");
  if (response->status == Status::Unauthorized) add("WWW-Authenticate", "Bearer");
  for (const auto& [name, value] : response->headers) add(name, value.c_str());
  return MHD_queue_response(connection_, static_cast<unsigned>(response->status), message.get());
}

ssize_t Exchange::read_stream(void* context, uint64_t /*position*/, char* room, size_t size) {
  Exchange& self = *static_cast<Exchange*>(context);
  BodyStream& stream = *self.response->stream;
  try {
    if (const size_t filled = stream.read({room, size})) return static_cast<ssize_t>(filled);
  } catch (const std::exception&) {
    return MHD_CONTENT_READER_END_WITH_ERROR;
  }
  switch (stream.state()) {
    case BodyStream::State::Complete: return MHD_CONTENT_READER_END_OF_STREAM;
    case BodyStream::State::Broken: return MHD_CONTENT_READER_END_WITH_ERROR;
    case BodyStream::State::Open: break;
  }
  self.suspend();
  return 0;
}

}  // namespace frun::http
