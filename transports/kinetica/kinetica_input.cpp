#include "transports/kinetica/kinetica_input.hpp"

#include <algorithm>

#include "core/connector/registry.hpp"
#include "transports/kinetica/table_reader.hpp"

namespace frun {
namespace {

constexpr int32_t kKineticaFirstLookSecs = 3;

class KineticaInput final : public Source {
 public:
  explicit KineticaInput(KineticaInputOptions options) : options_(std::move(options)) {}

  SourceInfo info(bool /*once*/) const override {
    return {.live = options_.mode != KineticaMode::Snapshot,
            .starts_midway = options_.mode == KineticaMode::Follow};
  }

  std::unique_ptr<InputFormat> own_format(const ConnectorRegistry& registry) override {
    return registry.input_formats.create("json", R"({"update_format": "raw", "lines": "single"})");
  }

  void fit_to(const DecodeTarget& table) override { options_.target = table.schema; }

  std::string identity() const override {
    return options_.table() + (options_.mode == KineticaMode::Follow ? " (only new rows)" : "");
  }

  void resume(const InputPosition& position) override { position_ = position; }

  void open(bool once) override {
    once_ = once;
    KineticaSettings hurried = options_;
    hurried.stall_timeout_secs = std::min(hurried.stall_timeout_secs, kKineticaFirstLookSecs);
    try {
      KineticaClient client(hurried, {});
      existing_kinetica_type(client, options_);
    } catch (const TransientError&) {
      return;  // `run` waits for the server.
    }
  }

  void run(Feed& feed, const std::stop_token& stop) override {
    KineticaTableReader reader(options_, once_, position_, feed, stop);
    position_.reset();
    reader.run();
  }

 private:
  KineticaInputOptions options_;
  std::optional<InputPosition> position_;
  bool once_ = false;
};

void check_kinetica_input(KineticaInputOptions& options, const OptionCheck& check) {
  check_kinetica_settings(options, check);
  std::string& url = options.monitor_url;
  if (url.empty()) {
    url = default_monitor_url(options.url);
    return;
  }
  if (url.ends_with('/')) url.pop_back();
  const std::string fault = check_monitor_url(url);
  if (!fault.empty()) check.fail("monitor_url", "bad URL: " + fault);
}

}  // namespace

void register_kinetica_input(ConnectorRegistry& registry) {
  using Options = KineticaInputOptions;
  registry.add_input<KineticaInput>(
      kinetica_spec<Options>("kinetica_input",
                             "Reads a Kinetica table, then the inserts that its monitor publishes.")
          .choice("mode", &Options::mode, "Whether to read the table, follow it, or both.",
                  {{"snapshot_and_follow", KineticaMode::SnapshotAndFollow},
                   {"snapshot", KineticaMode::Snapshot},
                   {"follow", KineticaMode::Follow}})
          .optional(
              "monitor_url", &Options::monitor_url,
              "Where table monitors publish. Unset, `tcp://HOST:9002` with the host of `url`.")
          .optional("monitor_queue_messages", &Options::monitor_queue_messages,
                    "How many of the monitor's messages, one for each insert request, may wait. "
                    "Past that, the table is read again.",
                    between(2, 100'000'000))
          .validate(check_kinetica_input)
          .example("Follow a table", R"({"url": "http://localhost:9191", "table_name": "trips"})"));
}

}  // namespace frun
