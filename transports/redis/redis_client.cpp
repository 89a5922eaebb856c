#include "transports/redis/redis_client.hpp"

#include <absl/strings/match.h>
#include <fmt/core.h>
#include <hiredis/hiredis.h>

#include <algorithm>
#include <array>

#include "core/connector/redaction.hpp"

namespace frun {
namespace {

/// No reply to our commands comes near it.
constexpr size_t kMaxRedisReplyBytes = size_t{16} << 20;
/// Commands are gathered up to this size, so that small steps share a packet.
constexpr size_t kRedisPacketBytes = size_t{16} << 10;

/// How the errors start that a restart, a failover or other clients cause.
constexpr auto kTransientRedisErrors =
    std::to_array<std::string_view>({"LOADING", "BUSY", "TRYAGAIN", "MASTERDOWN", "READONLY",
                                     "NOREPLICAS", "ERR max number of clients"});

std::string_view text_of_reply(const redisReply& reply) {
  return reply.str != nullptr ? std::string_view(reply.str, reply.len) : std::string_view();
}

/// Empty if the answer to INFO has none of this name.
std::string_view redis_info_field(const redisReply& info, std::string_view name) {
  const std::string label = fmt::format("\n{}:", name);
  std::string_view text = text_of_reply(info);
  const size_t at = text.find(label);
  if (at == text.npos) return {};
  text.remove_prefix(at + label.size());
  return text.substr(0, text.find('\r'));
}

std::string_view redis_error_hint(const std::string& error) {
  if (error.starts_with("NOAUTH") || absl::StrContains(error, "unauthenticated")) {
    return "\n  hint: write redis://USER:PASSWORD@HOST, or redis://:PASSWORD@HOST";
  }
  if (error.starts_with("MOVED") || error.starts_with("CROSSSLOT") ||
      error.starts_with("CLUSTERDOWN")) {
    return "\n  hint: Redis Cluster is not supported";
  }
  return "";
}

}  // namespace

void RedisClient::Release::operator()(redisReader* reader) const { redisReaderFree(reader); }
void RedisClient::Release::operator()(redisReply* reply) const { freeReplyObject(reply); }

RedisClient::RedisClient(const RedisAddress& address, std::chrono::seconds timeout,
                         const std::stop_token& stop)
    : address_(address), socket_(address, timeout, stop), reader_(redisReaderCreate()) {
  if (!reader_) throw std::bad_alloc();
  if (!address.user.empty()) {
    check(*ask({"AUTH", address.user, address.password}));
  } else if (!address.password.empty()) {
    check(*ask({"AUTH", address.password}));
  }
  if (address.database != 0) check(*ask({"SELECT", std::to_string(address.database)}));

  // A user need not have the right to this.
  const Reply info = ask({"INFO"});
  // While it loads an append-only file, it says that it has none.
  if (redis_info_field(*info, "loading") == "1") throw TransientError("it is loading its data");
  run_id_ = redis_info_field(*info, "run_id");
  logs_writes_ = redis_info_field(*info, "aof_enabled") == "1";
}

void RedisClient::transact(Delivery::Batch commands) {
  std::string packet = "*1\r\n$5\r\nMULTI\r\n";
  size_t replies = 2;
  for (const MessageRun& run : commands) {
    replies += run.last - run.first;
    if (packet.size() + run.bytes().size() <= kRedisPacketBytes) {
      packet += run.bytes();
      continue;
    }
    socket_.send(std::exchange(packet, {}));
    socket_.send(run.bytes());
  }
  socket_.send(packet + "*1\r\n$4\r\nEXEC\r\n");
  for (; replies > 1; --replies) check(*next_reply());
  const Reply results = next_reply();
  check(*results);
  if (results->type != REDIS_REPLY_ARRAY) throw TransientError("the transaction was discarded");
}

RedisClient::Reply RedisClient::ask(std::initializer_list<std::string_view> command) {
  std::string bytes = fmt::format("*{}\r\n", command.size());
  for (const std::string_view word : command)
    bytes += fmt::format("${}\r\n{}\r\n", word.size(), word);
  socket_.send(bytes);
  return next_reply();
}

RedisClient::Reply RedisClient::next_reply() {
  std::array<char, kRedisPacketBytes> room;
  for (size_t received = 0; received <= kMaxRedisReplyBytes;) {
    void* reply = nullptr;
    if (redisReaderGetReply(reader_.get(), &reply) != REDIS_OK) break;
    if (reply != nullptr) return Reply(static_cast<redisReply*>(reply));
    const size_t size = socket_.receive(room);
    redisReaderFeed(reader_.get(), room.data(), size);
    received += size;
  }
  throw RunError("the server does not answer as Redis does; check the port, and rediss:// for TLS");
}

void RedisClient::check(const redisReply& reply) const {
  for (size_t i = 0; i < reply.elements; ++i) check(*reply.element[i]);
  if (reply.type != REDIS_REPLY_ERROR) return;
  // An unknown command is repeated with its arguments, which may be cut short.
  const std::string_view text = text_of_reply(reply);
  const std::string error(text.substr(0, text.find(", with args")));
  const std::string shown = redact_secrets(error, {&address_.password, 1});
  const auto is_cause = [&](std::string_view start) {
    return error.starts_with(start) ||
           absl::StrContains(error, fmt::format("because of: {}", start));
  };
  if (std::ranges::any_of(kTransientRedisErrors, is_cause)) throw TransientError(shown);
  throw RunError(fmt::format("{}{}", shown, redis_error_hint(error)));
}

}  // namespace frun
