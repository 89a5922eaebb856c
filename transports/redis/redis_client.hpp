#pragma once

#include <initializer_list>
#include <memory>
#include <string>

#include "core/connector/delivery.hpp"
#include "transports/redis/redis_socket.hpp"

struct redisReader;
struct redisReply;

namespace frun {

/// One session with a server, logged in and on its database. After a failure, which is a
/// TransientError or a RunError that holds only the cause, it is of no further use.
class RedisClient {
 public:
  /// `address` must outlive it.
  RedisClient(const RedisAddress& address, std::chrono::seconds timeout,
              const std::stop_token& stop);

  /// Runs the batch's messages, each one command, as a transaction in one round trip.
  void transact(Delivery::Batch commands);

  bool is_closed() const { return socket_.is_closed(); }
  /// Differs after each restart of the server. Empty if it does not tell.
  const std::string& run_id() const { return run_id_; }
  /// It has an append-only file, so what it acknowledges outlasts its process.
  bool logs_writes() const { return logs_writes_; }

 private:
  struct Release {
    void operator()(redisReader* reader) const;
    void operator()(redisReply* reply) const;
  };
  using Reply = std::unique_ptr<redisReply, Release>;

  Reply ask(std::initializer_list<std::string_view> command);
  Reply next_reply();
  /// Throws for an error, also for one among the replies of a transaction.
  void check(const redisReply& reply) const;

  const RedisAddress& address_;
  RedisSocket socket_;
  std::unique_ptr<redisReader, Release> reader_;
  std::string run_id_;
  bool logs_writes_ = false;
};

}  // namespace frun
