#include "transports/kafka/kafka_input.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <set>

#include "core/connector/registry.hpp"
#include "transports/kafka/group_reader.hpp"
#include "transports/kafka/partition_watcher.hpp"

namespace frun {
namespace {

struct KafkaInputOptions : KafkaSettings, KafkaIncludes {
  std::optional<KafkaStart> start_from;
  std::optional<bool> from_beginning;
  std::vector<int32_t> partitions;
  bool join_group = false;
  bool resume_earliest_if_data_expires = false;
  std::optional<HeaderFilter> header_filter;
  int32_t retry_timeout_secs = 30;
  std::optional<int32_t> poller_threads;
  std::optional<int32_t> group_join_timeout_secs;

  bool joins_group() const { return join_group && !group.empty(); }
};

constexpr const char* kStartedMidway = "midway";
/// The note of a replica that began with no partition, and so has no offsets to show for it.
constexpr const char* kBegunWithNone = "begun";

class KafkaInput final : public Source {
 public:
  explicit KafkaInput(KafkaInputOptions options) : options_(std::move(options)) {}

  SourceInfo info(bool once) const override {
    return {.live = !once,
            .starts_midway = starts_midway(once),
            .is_partitioned = true,
            .metadata = options_.metadata(options_.topic),
            .withheld_metadata = options_.withheld_metadata(),
            .keeps_tombstones = options_.tombstones,
            .group = options_.joins_group() ? options_.group : "",
            .topic = options_.topic};
  }

  void prefer_beginning() override {
    if (!options_.start_from && !options_.from_beginning) options_.from_beginning = true;
  }

  /// A group shares the partitions in its own way.
  bool share(Replica replica) override {
    replica_ = replica;
    return true;
  }

  std::string identity() const override {
    std::string text = "topic " + options_.topic;
    for (const int32_t partition :
         std::set(options_.partitions.begin(), options_.partitions.end())) {
      text += fmt::format(" {}", partition);
    }
    for (const MetadataField& field : options_.metadata(options_.topic)) text += ", " + field.name;
    if (options_.tombstones) text += ", tombstones";
    if (options_.header_filter) text += ", where " + options_.header_filter->text();
    return text;
  }

  void attach(const Warn& warn) override { warn_ = warn; }

  void resume(const InputPosition& position) override { resumed_ = position; }

  void acknowledge(const InputPosition& position) override {
    if (lag_) lag_->report(position.offsets);
  }

  void purge(const InputPosition& position) override {
    const rd_kafka_resp_err_t code = client_->delete_before(position.offsets);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR || is_transient_kafka_error(code, {})) return;
    if (std::exchange(has_warned_of_purge_, true)) return;
    warn_(fmt::format("cannot purge topic \"{}\", so only its retention limits its size: {}",
                      options_.topic, rd_kafka_err2str(code)));
  }

  void close() override {
    lag_.reset();
    group_.reset();
  }

  /// One attempt, so that a missing topic fails before any output is opened, and "latest" is
  /// settled before anything shows that the run has begun.
  void open(bool once) override {
    once_ = once;
    client_.emplace(RD_KAFKA_CONSUMER, options_, warn_);
    try {
      options_.joins_group() ? void(partition_count({})) : find_range({});
    } catch (const TransientError& error) {
      first_failure_ = error.what();
    }
    if (!resumed_ || options_.group.empty() || options_.joins_group()) return;
    lag_.emplace(options_, warn_);
    lag_->report(resumed_->offsets);
  }

  int32_t partition_count(const std::stop_token& stop) override {
    return client_->answered(client_->partition_count(stop));
  }

  void run(Feed& feed, const std::stop_token& stop) override {
    TopicReader::Settings reading{options_, options_.header_filter, once_,
                                  retry_patience(once_, options_.retry_timeout_secs)};
    Retry retry(reading.patience, feed);
    if (first_failure_) retry.failed(*first_failure_);
    if (options_.joins_group()) {
      group_.emplace(*client_, range_query(), std::move(reading), warn_);
      return group_->run(feed, retry, stop);
    }
    if (first_failure_ && !retry.run([&] { find_range(stop); }, stop)) return;
    read_share(std::move(reading), feed, retry, stop);
  }

 private:
  KafkaStart start(bool once) const {
    if (options_.start_from) return *options_.start_from;
    return {options_.from_beginning.value_or(once) ? KafkaStart::Kind::Earliest
                                                   : KafkaStart::Kind::Latest};
  }

  bool has_begun() const {
    return resumed_ && (!resumed_->offsets.empty() || resumed_->notes.contains(kBegunWithNone));
  }

  /// The first run on a state decides that. A group's members hold no rows that a delete could
  /// miss.
  bool starts_midway(bool once) const {
    if (options_.joins_group()) return false;
    if (has_begun()) return resumed_->cursor == kStartedMidway;
    return start(once).kind != KafkaStart::Kind::Earliest;
  }

  bool owns(int32_t partition) const { return replica_.owns(static_cast<uint64_t>(partition)); }

  RangeQuery range_query() const {
    RangeQuery query{.partitions = options_.partitions, .start = start(once_)};
    if (has_begun()) query.resumed = resumed_->offsets;
    if (options_.resume_earliest_if_data_expires) query.on_expired = warn_;
    return query;
  }

  void find_range(const std::stop_token& stop) {
    RangeQuery query = range_query();
    query.is_ours = std::bind_front(&KafkaInput::owns, this);
    ranges_ = find_topic_range(*client_, query, stop);
  }

  void read_share(TopicReader::Settings reading, Feed& feed, Retry& retry,
                  const std::stop_token& stop) {
    feed.set_cursor(starts_midway(once_) ? kStartedMidway : "");
    if (ranges_.empty()) feed.set_note(kBegunWithNone, "yes");
    const Wakeup arrived;
    TopicReader reader(*client_, std::move(reading), arrived, feed, stop);
    reader.add(ranges_);
    // Any partition of ours from this one on is new.
    int32_t known = ranges_.empty() ? 0 : ranges_.back().partition + 1;
    std::optional<PartitionWatcher> watcher;
    if (!once_ && options_.partitions.empty()) watcher.emplace(options_, known, arrived);

    while ((watcher || reader.is_reading()) && !stop.stop_requested()) {
      arrived.clear();
      if (watcher && watcher->take_growth()) {
        known = add_new_partitions(reader, known, stop);
        watcher->set_known(known);
      }
      if (!reader.read_waiting(retry)) reader.wait();
    }
    feed.flush();
  }

  /// Returns how many partitions are known now.
  int32_t add_new_partitions(TopicReader& reader, int32_t known, const std::stop_token& stop) {
    // Our own client must hear of them too. If it does not, the watcher will say so again.
    const int32_t count = client_->partition_count(stop).value_or(0);
    std::vector<PartitionRange> added;
    for (int32_t partition = known; partition < count; ++partition) {
      if (owns(partition)) added.push_back({partition});
    }
    reader.add(added);
    return std::max(known, count);
  }

  KafkaInputOptions options_;
  Replica replica_;
  bool once_ = false;
  bool has_warned_of_purge_ = false;
  Warn warn_ = [](std::string_view /*text*/) {};
  /// Nothing unless state is kept.
  std::optional<InputPosition> resumed_;
  std::optional<LagReporter> lag_;
  std::optional<KafkaClient> client_;
  /// Why `open` got no answer.
  std::optional<std::string> first_failure_;
  std::vector<PartitionRange> ranges_;
  std::optional<GroupReader> group_;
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

void refuse_synchronized_partitions(KafkaInputOptions& /*options*/, const ConfigNode& node) {
  if (!node.as_bool()) return;
  throw DiagnosticError(node.span, "synchronize_partitions is not supported",
                        "remove it: LATENESS judges each partition by its own times");
}

void validate_group_member(const KafkaInputOptions& options, const OptionCheck& check) {
  const bool has_offsets =
      options.start_from && options.start_from->kind == KafkaStart::Kind::Offsets;
  if (has_offsets || !options.partitions.empty()) {
    check.fail(has_offsets ? "start_from" : "partitions",
               "with join_group, the group chooses the partitions and keeps their offsets");
  }
  for (const auto& [name, value] : options.properties) {
    if (is_incremental_rebalancing(name, value)) {
      check.fail("join_group", fmt::format("join_group does not support `{}: {}`", name, value),
                 "remove that property");
    }
  }
}

void validate_kafka_input(const KafkaInputOptions& options, const OptionCheck& check) {
  if (options.join_group) validate_group_member(options, check);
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
          .optional("partition_count", &Options::partition_count,
                    "Create a missing topic, with this many partitions.",
                    between(1, kMostPartitions))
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
          .optional("join_group", &Options::join_group,
                    "Share the topic with the other members of `group.id`, unless that is empty, "
                    "and go on from its offsets. Only for a pipeline that stores nothing.")
          .optional("resume_earliest_if_data_expires", &Options::resume_earliest_if_data_expires,
                    "If messages expired unread while the pipeline was down, warn and go on.")
          .custom(
              "header_filter", "`{header: {name, pattern}}`, `{and}`, `{or}`, `{not}`",
              "Read only the messages whose headers pass this test.",
              [](Options& options, const ConfigNode& node) { options.header_filter.emplace(node); })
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
                    "Feldera's tuning; has no effect.", at_least(0))
          .custom("synchronize_partitions", "`false`",
                  "Not needed, since `LATENESS` judges each partition by its own times.",
                  refuse_synchronized_partitions)
          .unsupported({"topics"}, "give one \"topic\" to each connector")
          .validate(validate_kafka_input)
          .example("Read a whole topic",
                   R"({"bootstrap.servers": "127.0.0.1:19092", "topic": "price", )"
                   R"("start_from": "earliest"})"));
}

}  // namespace frun
