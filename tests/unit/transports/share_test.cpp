// Source::share of files, and of a topic in librdkafka's mock cluster.

#include <doctest/doctest.h>
#include <fmt/core.h>
#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>

#include <array>
#include <deque>
#include <fstream>
#include <set>

#include "core/connector/registry.hpp"
#include "tests/unit/spec/scratch_folder.hpp"
#include "transports/file/rotated_files.hpp"
#include "transports/kafka/topic_range.hpp"
#include "transports/transports.hpp"

namespace frun {
namespace {

using Records = std::multiset<std::string>;

/// One replica of an input. Each run goes on from the last, as if state were kept.
class SharedInput final : public Feed {
 public:
  SharedInput(std::string transport, std::string config, Replica replica)
      : transport_(std::move(transport)), config_(std::move(config)), replica_(replica) {}

  /// The lines or messages that it reads. A run that is not `once` stops when it first waits.
  Records run(bool once = true) {
    ConnectorRegistry registry;
    register_transports(registry);
    const std::unique_ptr<Source> source = registry.inputs.create(transport_, config_);
    REQUIRE(source->share(replica_));
    source->resume(position);
    source->open(once);
    once_ = once;
    stop_ = {};
    source->run(*this, stop_.get_token());
    source->close();
    return std::exchange(records_, {});
  }

  void begin_stream(std::string name) override { resume_stream({.name = std::move(name)}); }
  void resume_stream(const StreamPosition& from) override { stream_ = from; }
  std::span<char> reserve() override { return room_; }
  void commit(size_t size) override {
    stream_.offset += size;
    for (const char c : std::span(room_).first(size)) {
      c == '\n' ? void(records_.insert(std::exchange(line_, {}))) : line_.push_back(c);
    }
  }
  void end_stream() override {}
  StreamPosition leave_stream(bool /*complete*/) override {
    stream_.head = stream_.tail = Fingerprint::of("");
    return stream_;
  }
  void message(std::string_view bytes, MessagePosition at) override {
    records_.emplace(bytes);
    skip_to({at.partition, at.offset + 1});
  }
  void skip_to(MessagePosition next) override { position.offsets[next.partition] = next.offset; }
  void set_cursor(const std::string& cursor) override { position.cursor = cursor; }
  void set_note(const std::string& key, const std::string& value) override {
    value.empty() ? void(position.notes.erase(key)) : void(position.notes[key] = value);
  }
  void ticket(Ticket, size_t, StepEnd) override { FAIL("it has no tickets"); }
  void flush() override {
    if (!once_) stop_.request_stop();
  }
  void report(Progress now, int32_t partition) override {
    progress[partition] = now;
    flush();
  }
  void report_lag(uint64_t records) override { most_lag = std::max(most_lag, records); }
  void warn(std::string_view text) override { FAIL(text); }

  InputPosition position;
  std::map<int32_t, Progress> progress;
  uint64_t most_lag = 0;

 private:
  std::string transport_;
  std::string config_;
  Replica replica_;
  bool once_ = true;
  std::stop_source stop_;
  StreamPosition stream_;
  std::array<char, 64> room_{};
  std::string line_;
  Records records_;
};

class SharedFolder {
 public:
  SharedFolder() {
    for (uint32_t i = 0; i < 3; ++i) {
      replicas.emplace_back("file_input",
                            fmt::format(R"({{"path": "{}", "follow": true}})", at("").string()),
                            Replica{i, 3});
    }
  }

  std::filesystem::path at(const std::string& name) const { return folder_.path() / name; }
  void append(const std::string& name, const std::string& line) const {
    std::ofstream(at(name), std::ios::app) << line << '\n';
  }
  Records read_all(bool once = true) {
    Records all;
    for (SharedInput& replica : replicas) all.merge(replica.run(once));
    return all;
  }

  std::deque<SharedInput> replicas;

 private:
  ScratchFolder folder_;
};

TEST_CASE_FIXTURE(SharedFolder, "each file falls to one replica, whenever it appears") {
  for (const bool once : {true, false}) {
    Records written;
    for (int i = 0; i < 30; ++i) {
      const std::string name = fmt::format("part-{}-{}.csv", once, i);
      append(name, name);
      written.insert(name);
    }
    Records read = replicas[0].run(once);
    CHECK_FALSE(read.empty());
    CHECK(read.size() < 20);
    read.merge(read_all(once));
    CHECK(read == written);
  }
}

TEST_CASE_FIXTURE(SharedFolder, "a rotated log stays with its replica") {
  append("app.log", "first");
  CHECK(read_all() == Records{"first"});
  for (const char* rotated : {"app.log.1", "app.log.2", "app.log-20240131", "app.log.2024-02-01"}) {
    append("app.log", "last");
    std::filesystem::rename(at("app.log"), at(rotated));
    append("app.log", "first");
    CHECK(read_all() == Records{"first", "last"});
  }
}

TEST_CASE_FIXTURE(SharedFolder, "a file that is renamed into another's share stops the run") {
  append("0.csv", "row");
  read_all();
  const auto rename_often = [this] {
    for (int i = 0; i < 20; ++i) {
      std::filesystem::rename(at(fmt::format("{}.csv", i)), at(fmt::format("{}.csv", i + 1)));
      CHECK(replicas[0].run().size() + replicas[1].run().size() + replicas[2].run().size() == 0);
    }
  };
  CHECK_THROWS_WITH(rename_often(), doctest::Contains("also read by another replica"));
}

TEST_CASE("only what looks like a rotation is cut from a name") {
  for (const char* name : {"a.log", "a.log.1", "a.log.12.gz", "a.log-20240131", "a.log_1.2"}) {
    CHECK(name_before_rotation(name) == "a.log");
  }
  CHECK(name_before_rotation("syslog.1") == "syslog");
  for (const char* name : {"part-7", "7", "v1.2/7", "v1.2/part_7", "part-7.csv", "a.mp3"}) {
    CHECK(name_before_rotation(name) == name);
  }
}

TEST_CASE("a single file cannot be shared") {
  ConnectorRegistry registry;
  register_transports(registry);
  CHECK_FALSE(registry.inputs.create("file_input", R"({"path": "one.csv"})")->share({0, 2}));
  CHECK_FALSE(registry.inputs.create("stdin_input", "{}")->share({0, 2}));
}

/// Topic "t" has four partitions. Each has two messages, such as "3a" and "3b".
class SharedTopic {
 public:
  SharedTopic() {
    rd_kafka_conf_t* conf = rd_kafka_conf_new();
    rd_kafka_conf_set(conf, "test.mock.num.brokers", "1", nullptr, 0);
    rd_kafka_conf_set(conf, "log_level", "0", nullptr, 0);
    producer_.reset(rd_kafka_new(RD_KAFKA_PRODUCER, conf, nullptr, 0));
    rd_kafka_mock_topic_create(cluster(), "t", 4, 1);
    send("a");
    send("b");
  }

  void send(std::string_view suffix) {
    const KafkaHandle<rd_kafka_topic_t, rd_kafka_topic_destroy> topic(
        rd_kafka_topic_new(producer_.get(), "t", nullptr));
    for (int32_t partition = 0; partition < 4; ++partition) {
      std::string value = fmt::format("{}{}", partition, suffix);
      rd_kafka_produce(topic.get(), partition, RD_KAFKA_MSG_F_COPY, value.data(), value.size(),
                       nullptr, 0, nullptr);
    }
    REQUIRE(rd_kafka_flush(producer_.get(), 60'000) == RD_KAFKA_RESP_ERR_NO_ERROR);
  }

  SharedInput input(Replica replica, std::string_view more = {}) const {
    return {"kafka_input",
            fmt::format(R"({{"bootstrap.servers": "{}", "topic": "t", "fetch.wait.max.ms": 5{}}})",
                        rd_kafka_mock_cluster_bootstraps(cluster()), more),
            replica};
  }

  rd_kafka_mock_cluster_t* cluster() const { return rd_kafka_handle_mock_cluster(producer_.get()); }

 private:
  KafkaHandle<rd_kafka_t, rd_kafka_destroy> producer_;
};

TEST_CASE_FIXTURE(SharedTopic, "a replica reads the partitions that it owns") {
  CHECK(input({0, 3}).run() == Records{"0a", "0b", "3a", "3b"});
  SharedInput second = input({1, 3});
  CHECK(second.run() == Records{"1a", "1b"});
  CHECK(second.most_lag == 2);
  CHECK(second.position.offsets == std::map<int32_t, int64_t>{{1, 2}});
  send("c");
  CHECK(second.run() == Records{"1c"});
}

TEST_CASE_FIXTURE(SharedTopic,
                  "a broker that leaves between the questions of a start is waited for") {
  const KafkaSettings settings{.brokers = rd_kafka_mock_cluster_bootstraps(cluster()),
                               .topic = "t"};
  KafkaClient client(RD_KAFKA_CONSUMER, settings, [](std::string_view /*log*/) {});
  // As it shuts down, a broker still lists its partitions, but leads none.
  rd_kafka_mock_partition_set_leader(cluster(), "t", 0, -1);
  while (!client.partition_count({})) continue;
  CHECK_FALSE(client.offsets_at({0}, RD_KAFKA_OFFSET_END));

  rd_kafka_mock_partition_set_leader(cluster(), "t", 0, 1);
  std::vector<PartitionRange> ranges;
  Retry(std::chrono::seconds(60), [](std::string_view /*cause*/) {}).run([&] {
    ranges = find_topic_range(client, {}, {});
  });
  CHECK(ranges.at(0).end == 2);
}

TEST_CASE_FIXTURE(SharedTopic, "offsets to start from are those of all replicas") {
  CHECK(input({1, 2}, R"(, "start_from": {"offsets": [0, 1, 0, 2]})").run() == Records{"1b"});
  const char* listed = R"(, "partitions": [3, 2, 1], "start_from": {"offsets": [1, 0, 0]})";
  CHECK(input({1, 2}, listed).run() == Records{"1a", "1b", "3b"});
}

TEST_CASE_FIXTURE(SharedTopic, "a replica without a partition holds up nothing") {
  for (const bool once : {true, false}) {
    SharedInput idle = input({4, 5}, R"(, "start_from": "latest")");
    CHECK(idle.run(once).empty());
    CHECK(idle.progress == std::map<int32_t, Progress>{{0, Progress::Ended}});

    // The first partition that it meets is newer than "latest".
    SharedInput later = input({3, 5}, R"(, "start_from": "latest")");
    later.position = idle.position;
    CHECK(later.run() == Records{"3a", "3b"});
  }
}

}  // namespace
}  // namespace frun
