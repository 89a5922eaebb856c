#include "transports/redis/redis_output.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "core/connector/registry.hpp"
#include "transports/redis/redis_client.hpp"
#include "transports/redis/redis_format.hpp"

namespace frun {
namespace {

/// Waiting steps share a transaction until it is this long.
constexpr size_t kFullRedisTransactionBytes = size_t{256} << 10;
/// Redis serves nobody else during one, and hangs up on a client that queues 1 GiB.
constexpr size_t kMaxRedisTransactionBytes = size_t{64} << 20;

struct RedisOutputOptions : RedisKeyStyle {
  std::string connection_string;
  int32_t timeout_secs = 30;
  int32_t retry_timeout_secs = 30;
  RedisAddress address;
};

class RedisOutput final : public Sink {
 public:
  explicit RedisOutput(RedisOutputOptions options) : options_(std::move(options)) {}

  SinkInfo info() const override {
    return {.takes_messages = true,
            .placement = fmt::format(R"(key_prefix "{}", key_separator "{}")", options_.key_prefix,
                                     options_.key_separator)};
  }

  std::unique_ptr<OutputFormat> wrap_format(std::unique_ptr<OutputFormat> format) const override {
    return make_redis_format(std::move(format), options_);
  }

  void attach(const SinkContext& context) override { context_ = context; }

  void open() override {
    Retry retry(retry_patience(context_.once, options_.retry_timeout_secs), context_.warn);
    if (!retry.run([this] { attempt({}, context_.stop); }, context_.stop)) {
      throw RunError(fmt::format("stopped before Redis at {} answered", options_.address.server));
    }
    const auto send = [this](Delivery::Batch commands) {
      attempt(commands, {});
      waiting_bytes_ = 0;
    };
    delivery_.emplace(Delivery::Limits{.bytes = kMaxRedisTransactionBytes}, std::move(retry), send,
                      context_.stop);
  }

  void begin_step(uint64_t /*step*/) override {
    if (waiting_bytes_ >= kFullRedisTransactionBytes) flush();
  }

  void write(const OutputChunk& chunk) override {
    delivery_->write(chunk);
    waiting_bytes_ += chunk.bytes.size();
  }

  void flush() override { delivery_->flush(); }
  void close() override { client_.reset(); }

 private:
  /// Setting and deleting keys again does no harm, so an unknown outcome needs no care.
  void attempt(Delivery::Batch commands, const std::stop_token& stop) {
    const auto describe = [this](const RunError& error) {
      client_.reset();
      return fmt::format("cannot write to Redis at {}: {}", options_.address.server, error.what());
    };
    try {
      if (!client_ || client_->is_closed()) connect(stop);
      // Even an empty one shows a missing password.
      client_->transact(commands);
    } catch (const TransientError& error) {
      throw TransientError(describe(error));
    } catch (const RunError& error) {
      throw RunError(describe(error));
    }
  }

  void connect(const std::stop_token& stop) {
    client_.emplace(options_.address, std::chrono::seconds(options_.timeout_secs), stop);
    if (client_->run_id().empty()) return;
    const std::string before = std::exchange(run_id_, client_->run_id());
    if (before.empty() || before == run_id_) return;
    context_.warn(
        fmt::format("Redis at {} has restarted; it holds earlier rows only as far as it "
                    "had saved them",
                    options_.address.server));
  }

  RedisOutputOptions options_;
  SinkContext context_;
  std::optional<RedisClient> client_;
  std::string run_id_;
  std::optional<Delivery> delivery_;
  size_t waiting_bytes_ = 0;
};

void check_redis_output(RedisOutputOptions& options, const OptionCheck& check) {
  try {
    options.address = RedisAddress::parse(options.connection_string);
  } catch (const RunError& error) {
    check.fail("connection_string", fmt::format("bad connection string: {}", error.what()));
  }
  const std::string& separator = options.key_separator;
  if (separator.empty() || separator[0] == '\\' || absl::ascii_isalpha(separator[0])) {
    check.fail("key_separator",
               "a separator must start with neither a letter nor a backslash, "
               "and cannot be empty");
  }
}

}  // namespace

void register_redis_output(ConnectorRegistry& registry) {
  using Options = RedisOutputOptions;
  registry.add_output<RedisOutput>(
      ConnectorSpec<Options>("redis_output", "Keeps each row of a view under a key in Redis.")
          .required("connection_string", &Options::connection_string,
                    "`redis://[USER][:PASSWORD@]HOST[:PORT][/DATABASE]`, or `rediss://` for TLS.")
          .secret()
          .optional("key_separator", &Options::key_separator, "Joins the columns of a key.")
          .optional("key_prefix", &Options::key_prefix, "Starts every key.")
          .optional("timeout_secs", &Options::timeout_secs,
                    "Try again after waiting this long for the server.",
                    between(1, kLongestTimeoutSecs))
          .optional("retry_timeout_secs", &Options::retry_timeout_secs,
                    "Under `--once`, fail after retrying this long.",
                    between(0, kLongestTimeoutSecs))
          .validate(check_redis_output)
          .example("Keys such as `price:7`",
                   R"({"connection_string": "redis://127.0.0.1:6379/0", "key_prefix": "price:"})"));
}

}  // namespace frun
