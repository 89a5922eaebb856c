#include "transports/webhook/webhook_output.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>

#include "core/connector/delivery.hpp"
#include "core/connector/random_id.hpp"
#include "core/connector/registry.hpp"
#include "transports/webhook/delivery_log.hpp"
#include "transports/webhook/webhook_endpoint.hpp"

namespace frun {
namespace {

constexpr std::string_view kJsonMediaType = "application/json";

/// How a batch's messages make a body.
enum class WebhookFraming : uint8_t { Array, Lines, Single };

struct WebhookOutputOptions : WebhookSettings {
  std::optional<WebhookFraming> framing;
  size_t batch_size = 1000;
  size_t batch_bytes = size_t{1} << 20;
};

/// `message` is a line for each change, or with the format's `array` one line that lists them.
void append_json_items(std::string& array, std::string_view message) {
  if (message.ends_with('\n')) message.remove_suffix(1);
  if (message.starts_with('[')) message = message.substr(1, message.size() - 2);
  if (message.empty()) return;
  array += array.empty() ? '[' : ',';
  const size_t start = array.size();
  array += message;
  std::replace(array.begin() + start, array.end(), '\n', ',');
}

/// `header` starts each message, and is kept only in the first.
std::string webhook_body(Delivery::Batch batch, WebhookFraming framing, std::string_view header) {
  std::string body;
  for (const MessageRun& run : batch) {
    for (size_t i = run.first; i < run.last; ++i) {
      if (framing == WebhookFraming::Array) {
        append_json_items(body, run.chunk->message(i));
      } else {
        body += run.chunk->message(i).substr(body.empty() ? 0 : header.size());
      }
    }
  }
  if (framing == WebhookFraming::Array && !body.empty()) body += ']';
  return body;
}

/// Stands for a format whose messages no JSON array can hold.
class FormatOutsideArray final : public OutputFormat {
 public:
  std::string check(const EncodeTarget& /*target*/) const override {
    return "`framing: array` needs the JSON format";
  }
  std::unique_ptr<Encoder> make_encoder(const EncodeTarget& /*target*/) const override {
    FRUN_UNREACHABLE();
  }
};

/// Sends groups of consecutive steps: those that came while the last request was under way. A
/// group's batches depend only on its first and its last step, which the log keeps for a replay.
class WebhookOutput final : public Sink {
 public:
  explicit WebhookOutput(WebhookOutputOptions options) : options_(std::move(options)) {}

  SinkInfo info() const override { return {.takes_messages = true, .repeatable_order = true}; }

  std::unique_ptr<OutputFormat> wrap_format(std::unique_ptr<OutputFormat> format) const override {
    if (options_.framing != WebhookFraming::Array || format->media_type() == kJsonMediaType) {
      return format;
    }
    return std::make_unique<FormatOutsideArray>();
  }

  void attach(const SinkContext& context) override { context_ = context; }

  void open() override {
    const bool is_json = context_.media_type == kJsonMediaType;
    const bool has_lines = is_json || context_.media_type.starts_with("text/");
    framing_ = options_.framing.value_or(is_json     ? WebhookFraming::Array
                                         : has_lines ? WebhookFraming::Lines
                                                     : WebhookFraming::Single);
    const bool is_ndjson = is_json && framing_ == WebhookFraming::Lines;
    endpoint_.emplace(options_, is_ndjson ? "application/x-ndjson" : context_.media_type);
    delivery_.emplace(Delivery::Limits{framing_ == WebhookFraming::Single ? 1 : options_.batch_size,
                                       options_.batch_bytes},
                      Retry(retry_patience(context_.once, options_.retry_timeout_secs), context_),
                      std::bind_front(&WebhookOutput::send, this));

    if (context_.recovery) {
      id_ = context_.recovery->id;
      log_.emplace(*context_.files, *context_.recovery);
      is_replaying_ = true;
    } else {
      id_ = random_hex(32);
    }
  }

  std::optional<uint64_t> committed_step() const override {
    return log_->delivered() != 0 ? std::optional(log_->delivered()) : std::nullopt;
  }

  void begin_step(uint64_t step) override {
    if (is_replaying_ && group_ && group_->last == log_->sealed()) end_group();
    if (!group_) group_ = {.first = step, .batches_before = delivery_->batches_sent()};
    group_->last = step;
  }

  void write(const OutputChunk& chunk) override { delivery_->write(chunk); }

  /// An earlier run may have sent batches that reach into steps still to be replayed.
  void flush() override {
    if (!is_replaying_) end_group();
  }

  void end_replay() override {
    if (group_ && group_->last == log_->sealed()) end_group();
    is_replaying_ = false;
  }

  void close() override {}

 private:
  struct Group {
    uint64_t first = 0;
    uint64_t last = 0;
    uint64_t batches_before = 0;
  };

  void end_group() {
    if (!group_) return;
    if (log_) log_->seal(group_->last);
    delivery_->flush();
    if (log_) log_->confirm();
    group_.reset();
  }

  void send(Delivery::Batch batch) {
    std::string body = webhook_body(batch, framing_, context_.message_header);
    const bool holds_only_tombstones = body.empty() && !batch.front().chunk->key_ends.empty();
    if (holds_only_tombstones) return;
    const std::string key = idempotency_key(body);
    endpoint_->send(std::move(body), key);
  }

  /// The body counts too, so that no change of options can give other rows a key that was used.
  std::string idempotency_key(std::string_view body) const {
    const std::string place =
        fmt::format("{} {} {} {}", id_, group_->first,
                    delivery_->batches_sent() - group_->batches_before, Fingerprint::of(body).hash);
    const XXH128_hash_t hash = XXH3_128bits(place.data(), place.size());
    return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
  }

  WebhookOutputOptions options_;
  SinkContext context_;
  WebhookFraming framing_ = WebhookFraming::Single;
  std::string id_;
  std::optional<WebhookEndpoint> endpoint_;
  std::optional<Delivery> delivery_;
  /// Set if the run keeps state.
  std::optional<DeliveryLog> log_;
  bool is_replaying_ = false;
  std::optional<Group> group_;
};

void read_webhook_headers(WebhookOutputOptions& options, const ConfigNode& map) {
  for (const auto& [name, span, node] : map.as_map()) {
    const std::string value(absl::StripAsciiWhitespace(node.as_string()));
    if (const std::string fault = check_http_header(name, value); !fault.empty()) {
      throw DiagnosticError(span, "bad header: " + fault);
    }
    for (const char* ours : {"Idempotency-Key", "Content-Length", "Transfer-Encoding"}) {
      if (!absl::EqualsIgnoreCase(name, ours)) continue;
      throw DiagnosticError(span, fmt::format("the connector sets {} itself", ours));
    }
    options.headers.emplace_back(name, value);
  }
}

}  // namespace

void register_webhook_output(ConnectorRegistry& registry) {
  using Options = WebhookOutputOptions;
  registry.add_output<WebhookOutput>(with_delivery_options(
      ConnectorSpec<Options>("webhook_output", "Sends batches of changes to an HTTP or HTTPS URL.")
          .required("url", &Options::url, "Where to send them.")
          .secret()
          .choice("method", &Options::method, "The requests' method.",
                  {{"POST", "POST"}, {"PUT", "PUT"}, {"PATCH", "PATCH"}})
          .custom("headers", "map of strings", "Headers for every request.", read_webhook_headers)
          .secret()
          .choice("framing", &Options::framing,
                  "A body is a JSON array of messages, messages one after the other, or one "
                  "message. Unset, `array` for JSON, `lines` for CSV, and otherwise `single`.",
                  {{"array", WebhookFraming::Array},
                   {"lines", WebhookFraming::Lines},
                   {"single", WebhookFraming::Single}})
          .optional("batch_size", &Options::batch_size, "The most messages in one request.",
                    at_least(1))
          .optional("batch_bytes", &Options::batch_bytes,
                    "The most bytes of messages in one request. A longer message goes alone.",
                    at_least(1))
          .validate([](const Options& options, const OptionCheck& check) {
            const std::string fault = check_http_url(options.url);
            if (!fault.empty()) check.fail("url", "bad URL: " + fault);
          })
          .example("Post alerts with a token",
                   R"({"url": "https://example.com/alerts", )"
                   R"("headers": {"Authorization": "Bearer ${TOKEN}"}})")));
}

}  // namespace frun
