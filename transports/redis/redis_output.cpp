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

struct RedisOutputOptions : RedisKeyStyle, DeliveryOptions {
  std::string connection_string;
  bool ignores_restart = false;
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
    if (context_.recovery) written_run_id_ = context_.recovery->mark.value_or("");
    Retry retry(retry_patience(context_.once, options_.retry_timeout_secs), context_);
    retry.establish([this] { attempt({}, context_.stop); });
    const auto send = [this](Delivery::Batch commands) {
      attempt(commands, {});
      waiting_bytes_ = 0;
    };
    delivery_.emplace(Delivery::Limits{.bytes = kMaxRedisTransactionBytes}, std::move(retry), send);
  }

  void begin_step(uint64_t /*step*/) override {
    if (waiting_bytes_ >= kFullRedisTransactionBytes) flush();
  }

  void write(const OutputChunk& chunk) override {
    delivery_->write(chunk);
    waiting_bytes_ += chunk.bytes.size();
  }

  void flush() override { delivery_->flush(); }
  std::string checkpoint() override { return written_run_id_; }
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
      if (!commands.empty()) written_run_id_ = client_->run_id();
    } catch (const TransientError& error) {
      throw TransientError(describe(error));
    } catch (const RunError& error) {
      throw RunError(describe(error));
    }
  }

  void connect(const std::stop_token& stop) {
    client_.emplace(options_.address, std::chrono::seconds(options_.timeout_secs), stop);
    const std::string& run_id = client_->run_id();
    if (run_id.empty() || written_run_id_.empty() || run_id == written_run_id_) return;
    if (!client_->logs_writes() && !options_.ignores_restart) {
      throw RunError(
          "it has restarted, and without `appendonly yes` it may have lost rows\n"
          "  hint: a run from empty, with --fresh if state is kept, writes them all again; "
          "`on_restart: ignore` goes on without them");
    }
    written_run_id_ = run_id;
    context_.warn(
        fmt::format("Redis at {} has restarted; it holds earlier rows only as far as it "
                    "had saved them",
                    options_.address.server));
  }

  RedisOutputOptions options_;
  SinkContext context_;
  std::optional<RedisClient> client_;
  /// That of the server which holds the rows so far. Empty before the first, or if it does not
  /// tell.
  std::string written_run_id_;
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
  registry.add_output<RedisOutput>(with_delivery_options(
      ConnectorSpec<Options>("redis_output", "Keeps each row of a view under a key in Redis.")
          .required("connection_string", &Options::connection_string,
                    "`redis://[USER][:PASSWORD@]HOST[:PORT][/DATABASE]`, or `rediss://` for TLS.")
          .secret()
          .optional("key_separator", &Options::key_separator, "Joins the columns of a key.")
          .optional("key_prefix", &Options::key_prefix, "Starts every key.")
          .choice("on_restart", &Options::ignores_restart,
                  "Whether the restart of a server without `appendonly yes` stops the run, or "
                  "leaves out the rows that it has lost.",
                  {{"stop", false}, {"ignore", true}})
          .validate(check_redis_output)
          .example(
              "Keys such as `price:7`",
              R"({"connection_string": "redis://127.0.0.1:6379/0", "key_prefix": "price:"})")));
}

}  // namespace frun
