#include <arpa/inet.h>
#include <doctest/doctest.h>
#include <fmt/core.h>
#include <sys/socket.h>

#include <array>
#include <cstdlib>
#include <thread>

#include "core/connector/descriptor.hpp"
#include "core/connector/registry.hpp"
#include "transports/s3/s3_input.hpp"

namespace frun {
namespace {

/// A bucket on loopback, with an object for each letter of `keys`, which holds that letter.
class LetterBucket {
 public:
  explicit LetterBucket(std::string keys) : keys_(std::move(keys)) {
    setenv("no_proxy", "*", 1);
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    auto* any = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    REQUIRE(bind(listener_.get(), any, size) == 0);
    REQUIRE(listen(listener_.get(), SOMAXCONN) == 0);
    REQUIRE(getsockname(listener_.get(), any, &size) == 0);
    port_ = ntohs(address.sin_port);
    thread_ = std::jthread([this](const std::stop_token& stop) {
      for (const Waiter waiter(stop); waiter.wait(listener_.get()) == Waiter::Woken::Readable;) {
        answer(Descriptor(accept(listener_.get(), nullptr, nullptr)));
      }
    });
  }

  std::unique_ptr<Source> source(std::string_view selection = R"("prefix": "")") const {
    ConnectorRegistry registry;
    register_s3_input(registry);
    return registry.inputs.create(
        "s3_input", fmt::format(R"({{"bucket_name": "b", "no_sign_request": true, {}, )"
                                R"("endpoint_url": "http://127.0.0.1:{}"}})",
                                selection, port_));
  }

 private:
  void answer(const Descriptor& connection) const {
    std::string request;
    for (char byte = 0; !request.ends_with("\r\n\r\n"); request += byte) {
      if (recv(connection.get(), &byte, 1, 0) != 1) return;
    }
    constexpr std::string_view kGet = "GET /b/";
    const std::string body = request.starts_with(kGet) ? request.substr(kGet.size(), 1) : listing();
    const std::string response = fmt::format(
        "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{}", body.size(), body);
    send(connection.get(), response.data(), response.size(), MSG_NOSIGNAL);
  }

  std::string listing() const {
    std::string entries;
    for (const char key : keys_) {
      entries += fmt::format("<Contents><Key>{}</Key><Size>1</Size></Contents>", key);
    }
    return fmt::format("<ListBucketResult>{}</ListBucketResult>", entries);
  }

  std::string keys_;
  Descriptor listener_{socket(AF_INET, SOCK_STREAM, 0)};
  uint16_t port_ = 0;
  std::jthread thread_;
};

/// What one replica reads of a bucket.
class BucketShare final : public Feed {
 public:
  BucketShare(std::string keys, Replica replica, const InputPosition& from = {}) {
    const LetterBucket bucket(std::move(keys));
    const std::unique_ptr<Source> source = bucket.source();
    REQUIRE(source->share(replica));
    source->resume(from);
    source->open(true);
    source->run(*this, {});
  }

  void begin_stream(std::string /*name*/) override {}
  std::span<char> reserve() override { return room_; }
  void commit(size_t size) override { letters.append(room_.data(), size); }
  void end_stream() override {}
  void set_note(const std::string& key, const std::string& value) override {
    position.notes[key] = value;
  }
  void message(std::string_view, MessagePosition) override { FAIL("an object has no messages"); }
  void ticket(Ticket, size_t, StepEnd) override { FAIL("an object has no tickets"); }
  void flush() override {}
  void warn(std::string_view text) override { FAIL(text); }

  std::string letters;
  InputPosition position;

 private:
  std::array<char, 64> room_{};
};

TEST_CASE("each object falls to one replica, and to the same one in every release") {
  CHECK(BucketShare("abcdefghijkl", {0, 3}).letters == "cefg");
  CHECK(BucketShare("abcdefghijkl", {1, 3}).letters == "adhjkl");
  CHECK(BucketShare("abcdefghijkl", {2, 3}).letters == "bi");
}

TEST_CASE("a replica may have no object, but a new pipeline must have one") {
  const BucketShare idle("a", {2, 3});
  CHECK(idle.letters.empty());
  CHECK(BucketShare("", {2, 3}, idle.position).letters.empty());
  CHECK_THROWS_AS(BucketShare("", {2, 3}), RunError);
}

TEST_CASE("one object is not split among replicas") {
  CHECK_FALSE(LetterBucket("a").source(R"("key": "a")")->share({0, 2}));
}

}  // namespace
}  // namespace frun
