#include "transports/kafka/kafka_input.hpp"

#include <fmt/core.h>

#include <limits>
#include <set>

#include "core/connector/registry.hpp"
#include "transports/kafka/group_offsets.hpp"
#include "transports/kafka/topic_range.hpp"
#include "transports/kafka/topic_reader.hpp"

namespace frun {
namespace {

struct KafkaInputOptions : KafkaSettings, KafkaIncludes {
  std::optional<KafkaStart> start_from;
  std::optional<bool> from_beginning;
  std::vector<int32_t> partitions;
  int32_t retry_timeout_secs = 30;
  std::optional<int32_t> poller_threads;
  std::optional<int32_t> group_join_timeout_secs;
};

constexpr const char* kStartedMidway = "midway";

class KafkaInput final : public Source {
 public:
  explicit KafkaInput(KafkaInputOptions options) : options_(std::move(options)) {}

  SourceInfo info(bool once) const override {
    return {.live = !once,
            .starts_midway = starts_midway(once),
            .is_partitioned = true,
            .metadata = options_.metadata(options_.topic),
            .keeps_tombstones = options_.tombstones};
  }

  void prefer_beginning() override {
    if (!options_.start_from && !options_.from_beginning) options_.from_beginning = true;
  }

  std::string identity() const override {
    std::string text = "topic " + options_.topic;
    for (const int32_t partition :
         std::set(options_.partitions.begin(), options_.partitions.end())) {
      text += fmt::format(" {}", partition);
    }
    for (const MetadataField& field : options_.metadata(options_.topic)) text += ", " + field.name;
    return options_.tombstones ? text + ", tombstones" : text;
  }

  void attach(const Warn& warn) override { warn_ = warn; }

  void resume(const InputPosition& position) override { resumed_ = position; }

  void acknowledge(const InputPosition& position) override {
    if (lag_) lag_->report(position.offsets);
  }

  void close() override { lag_.reset(); }

  /// One attempt, so that a missing topic fails before any output is opened, and "latest" is
  /// settled before anything shows that the run has begun.
  void open(bool once) override {
    once_ = once;
    client_.emplace(RD_KAFKA_CONSUMER, options_, warn_);
    find_range({});
    if (!resumed_ || options_.group.empty()) return;
    lag_.emplace(options_, warn_);
    lag_->report(resumed_->offsets);
  }

  void run(Feed& feed, const std::stop_token& stop) override {
    const auto patience = retry_patience(once_, options_.retry_timeout_secs);
    Retry retry(patience, feed);
    while (!ranges_) {
      retry.failed(*client_->take_trouble());
      if (!retry.back_off(stop)) return;
      find_range(stop);
    }
    retry.progressed();
    feed.set_cursor(starts_midway(once_) ? kStartedMidway : "");
    using Extent = TopicReader::Extent;
    const Extent live = options_.partitions.empty() ? Extent::WithNewPartitions : Extent::ForEver;
    TopicReader(*client_, *ranges_, once_ ? Extent::ToEnds : live, options_, feed)
        .run(retry, patience, stop);
  }

 private:
  KafkaStart start(bool once) const {
    if (options_.start_from) return *options_.start_from;
    return {options_.from_beginning.value_or(once) ? KafkaStart::Kind::Earliest
                                                   : KafkaStart::Kind::Latest};
  }

  /// The first run on a state decides that.
  bool starts_midway(bool once) const {
    if (resumed_ && !resumed_->offsets.empty()) return resumed_->cursor == kStartedMidway;
    return start(once).kind != KafkaStart::Kind::Earliest;
  }

  void find_range(const std::stop_token& stop) {
    ranges_ = find_topic_range(*client_, options_.partitions, start(once_),
                               resumed_.value_or(InputPosition()).offsets, stop);
  }

  KafkaInputOptions options_;
  bool once_ = false;
  Warn warn_ = [](std::string_view /*text*/) {};
  /// Nothing unless state is kept.
  std::optional<InputPosition> resumed_;
  std::optional<LagReporter> lag_;
  std::optional<KafkaClient> client_;
  std::optional<std::vector<PartitionRange>> ranges_;
};

void read_kafka_partitions(KafkaInputOptions& options, const ConfigNode& node) {
  std::set<int32_t> seen;
  for (const ConfigNode& item : node.as_list()) {
    const auto number =
        static_cast<int32_t>(item.as_integer(0, std::numeric_limits<int32_t>::max()));
    if (!seen.insert(number).second) item.fail("a partition that is not listed yet");
    options.partitions.push_back(number);
  }
  if (seen.empty()) node.fail("at least one partition");
}

void validate_kafka_input(const KafkaInputOptions& options, const OptionCheck& check) {
  if (!options.start_from) return;
  const KafkaStart& start = *options.start_from;
  if (options.from_beginning == (start.kind != KafkaStart::Kind::Earliest)) {
    check.fail("from_beginning", "from_beginning contradicts start_from", "keep one of them");
  }
  if (start.kind == KafkaStart::Kind::Offsets && !options.partitions.empty() &&
      start.offsets.size() != options.partitions.size()) {
    check.fail(
        "start_from",
        fmt::format("start_from needs one offset for each of partitions, which is {}, not {}",
                    options.partitions.size(), start.offsets.size()));
  }
}

}  // namespace

void register_kafka_input(ConnectorRegistry& registry) {
  using Options = KafkaInputOptions;
  registry.add_input<KafkaInput>(
      kafka_spec<Options>(RD_KAFKA_CONSUMER, "kafka_input", "Reads a Kafka topic.")
          .custom("start_from", "`earliest`, `latest`, `{offsets: [...]}`, `{timestamp: MS}`",
                  "Where to begin. The default is `latest`, or `earliest` under `--once`.",
                  [](Options& options, const ConfigNode& node) {
                    options.start_from = read_kafka_start(node);
                  })
          .optional("from_beginning", &Options::from_beginning,
                    "True is `start_from: earliest`, and false is `latest`.")
          .custom("partitions", "list of integers",
                  "The partitions to read, in the order of `offsets`. The default is all.",
                  read_kafka_partitions)
          .optional("include_topic", &Options::topic_name,
                    "Offer `kafka_topic` to `CONNECTOR_METADATA()`.")
          .optional("include_partition", &Options::partition, "The same for `kafka_partition`.")
          .optional("include_offset", &Options::offset, "The same for `kafka_offset`.")
          .optional("include_timestamp", &Options::timestamp, "The same for `kafka_timestamp`.")
          .optional("include_key", &Options::key, "The same for `kafka_key`.")
          .optional("include_headers", &Options::headers,
                    "The same for `kafka_headers` and `kafka_header_list`.")
          .optional("include_tombstones", &Options::tombstones,
                    "In a `stream`, read each tombstone as a row of the columns' defaults.")
          .optional("retry_timeout_secs", &Options::retry_timeout_secs,
                    "Under `--once`, fail after retrying this long without progress.",
                    between(1, kLongestTimeoutSecs))
          .optional("poller_threads", &Options::poller_threads,
                    "Feldera's tuning; has no effect. The workers decode messages.", at_least(1))
          .optional("group_join_timeout_secs", &Options::group_join_timeout_secs,
                    "Feldera's tuning; has no effect. The input joins no group.", at_least(0))
          .unsupported({"topics"}, "give one \"topic\" to each connector")
          .unsupported(
              {"header_filter", "synchronize_partitions", "resume_earliest_if_data_expires"})
          .validate(validate_kafka_input)
          .example("Read a whole topic",
                   R"({"bootstrap.servers": "127.0.0.1:19092", "topic": "price", )"
                   R"("start_from": "earliest"})"));
}

}  // namespace frun
