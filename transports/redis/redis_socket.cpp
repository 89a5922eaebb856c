#include "transports/redis/redis_socket.hpp"

#include <fmt/core.h>
#include <sys/socket.h>

#include "core/connector/curl_transfer.hpp"
#include "core/connector/retry.hpp"

namespace frun {
namespace {

int abort_connecting_on_stop(void* stop, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  return static_cast<std::stop_token*>(stop)->stop_requested() ? 1 : 0;
}

}  // namespace

RedisSocket::RedisSocket(const RedisAddress& address, std::chrono::seconds timeout,
                         std::stop_token stop)
    : timeout_(timeout), stop_(std::move(stop)), transfer_(std::make_unique<CurlTransfer>()) {
  CurlTransfer& transfer = *transfer_;
  // The scheme only chooses TLS: nothing of HTTP is sent.
  transfer.set(CURLOPT_URL, ((address.tls ? "https://" : "http://") + address.server).c_str());
  transfer.set(CURLOPT_CONNECT_ONLY, 1L);
  transfer.set(CURLOPT_SSL_ENABLE_ALPN, 0L);
  transfer.set(CURLOPT_NOPROXY, "*");
  transfer.set(CURLOPT_TCP_KEEPALIVE, 1L);
  transfer.set(CURLOPT_CONNECTTIMEOUT, static_cast<long>(timeout.count()));
  transfer.set(CURLOPT_XFERINFOFUNCTION, &abort_connecting_on_stop);
  transfer.set(CURLOPT_XFERINFODATA, &stop_);
  transfer.set(CURLOPT_NOPROGRESS, 0L);
  const CURLcode code = curl_easy_perform(transfer.get());
  if (code == CURLE_ABORTED_BY_CALLBACK) throw TransientError("the run was stopped");
  if (CurlTransfer::is_transient(code)) throw TransientError(transfer.cause(code));
  if (code != CURLE_OK) throw RunError(transfer.cause(code));
  curl_easy_getinfo(transfer.get(), CURLINFO_ACTIVESOCKET, &descriptor_);
}

RedisSocket::~RedisSocket() = default;

void RedisSocket::send(std::string_view bytes) {
  while (!bytes.empty()) {
    size_t size = 0;
    if (succeeded(curl_easy_send(transfer_->get(), bytes.data(), bytes.size(), &size), true)) {
      bytes.remove_prefix(size);
    }
  }
}

size_t RedisSocket::receive(std::span<char> room) {
  size_t size = 0;
  while (!succeeded(curl_easy_recv(transfer_->get(), room.data(), room.size(), &size), false)) {
  }
  if (size == 0) throw TransientError("the server closed the connection");
  return size;
}

bool RedisSocket::is_closed() const {
  return waiter_.wait(descriptor_, std::chrono::seconds(0)) == Waiter::Woken::Readable;
}

bool RedisSocket::succeeded(int code, bool writes) const {
  if (code == CURLE_OK) return true;
  if (code != CURLE_AGAIN) throw TransientError(transfer_->cause(static_cast<CURLcode>(code)));
  const Waiter::Woken woken =
      writes ? waiter_.wait_to_write(descriptor_, timeout_) : waiter_.wait(descriptor_, timeout_);
  if (woken == Waiter::Woken::Readable) return false;
  // What is still unsent must not arrive after a new connection has written newer values.
  const linger discard{.l_onoff = 1, .l_linger = 0};
  setsockopt(descriptor_, SOL_SOCKET, SO_LINGER, &discard, sizeof discard);
  throw TransientError(fmt::format("no answer for {} s", timeout_.count()));
}

}  // namespace frun
