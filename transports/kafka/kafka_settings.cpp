#include "transports/kafka/kafka_settings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

#include "core/data/error.hpp"

namespace frun {
namespace {

struct KafkaDefault {
  const char* name;
  const char* value;
  /// Why it cannot be changed; null if it can.
  const char* fixed_because = nullptr;
};

constexpr KafkaDefault kCommonDefaults[] = {
    {"client.id", "feldera-run"},
    {"allow.auto.create.topics", "false"},
    {"socket.nagle.disable", "true"},
    {"socket.keepalive.enable", "true"},
    {"reconnect.backoff.max.ms", "2000"},
    {"enabled_events", "0", "the connector handles librdkafka's events"},
    {"log.queue", "true", "the connector handles librdkafka's log"},
};

constexpr const char* kNoCommits = "it would commit messages that have not been processed";

constexpr KafkaDefault kConsumerDefaults[] = {
    {"check.crcs", "true"},
    {"enable.auto.commit", "false", kNoCommits},
    {"enable.auto.offset.store", "false", kNoCommits},
    {"auto.offset.reset", "error",
     "it would skip or repeat messages in silence; start_from says where to begin"},
    {"enable.partition.eof", "true", "the connector needs it to find the end of a partition"},
};

constexpr KafkaDefault kProducerDefaults[] = {
    {"partitioner", "murmur2_random"},
    // It delays only under load, since an idle pipeline flushes.
    {"linger.ms", "50"},
    {"queue.buffering.max.kbytes", "65536"},
    {"enable.idempotence", "true", "retries would repeat and reorder changes"},
    {"acks", "all", "the failure of a broker would lose messages"},
    {"delivery.report.only.error", "false", "the connector checks every delivery"},
};

std::vector<KafkaDefault> kafka_defaults(rd_kafka_type_t role) {
  using Defaults = std::span<const KafkaDefault>;
  const Defaults own =
      role == RD_KAFKA_CONSUMER ? Defaults(kConsumerDefaults) : Defaults(kProducerDefaults);
  std::vector<KafkaDefault> all(std::begin(kCommonDefaults), std::end(kCommonDefaults));
  all.insert(all.end(), own.begin(), own.end());
  return all;
}

void set_valid_property(rd_kafka_conf_t* conf, const char* name, const char* value) {
  FRUN_ASSERT(rd_kafka_conf_set(conf, name, value, nullptr, 0) == RD_KAFKA_CONF_OK);
}

KafkaConf default_kafka_conf(rd_kafka_type_t role) {
  KafkaConf conf(rd_kafka_conf_new());
  for (const KafkaDefault& setting : kafka_defaults(role)) {
    set_valid_property(conf.get(), setting.name, setting.value);
  }
  if (role == RD_KAFKA_CONSUMER) rd_kafka_conf_set(conf.get(), kFetchQueueBackoff, "5", nullptr, 0);
  return conf;
}

/// Compares the values that took effect, since properties and values have several spellings.
void refuse_unsafe_override(rd_kafka_type_t role, const rd_kafka_conf_t* conf,
                            const ConfigEntry& entry) {
  const KafkaConf safe = default_kafka_conf(role);
  for (const KafkaDefault& setting : kafka_defaults(role)) {
    if (setting.fixed_because == nullptr) continue;
    if (kafka_property(conf, setting.name) == kafka_property(safe.get(), setting.name)) continue;
    throw DiagnosticError(entry.value.span,
                          fmt::format(R"("{}" can only be "{}")", entry.key, setting.value),
                          setting.fixed_because);
  }
}

bool is_kafka_credential(std::string_view name) {
  return name.ends_with("password") || name.ends_with("passphrase") || name.ends_with("secret") ||
         name.ends_with("key.pem") || name == "sasl.oauthbearer.config";
}

void add_dumped_names(const char** dump, size_t count, std::vector<std::string>& names) {
  for (size_t i = 0; i < count; i += 2) names.emplace_back(dump[i]);
  rd_kafka_conf_dump_free(dump, count);
}

}  // namespace

bool KafkaSettings::add_property(rd_kafka_type_t role, const ConfigEntry& entry) {
  if (entry.value.is_null()) return true;
  const std::string& value = entry.value.as_string();
  const KafkaConf conf = default_kafka_conf(role);
  std::array<char, 512> error{};
  const rd_kafka_conf_res_t result =
      rd_kafka_conf_set(conf.get(), entry.key.c_str(), value.c_str(), error.data(), error.size());
  if (result == RD_KAFKA_CONF_UNKNOWN) return false;

  const bool secret = entry.value.secret || is_kafka_credential(entry.key);
  if (result != RD_KAFKA_CONF_OK) {
    std::string reason = secret ? "" : error.data();
    if (reason.ends_with('\n')) reason.pop_back();
    throw DiagnosticError(
        entry.key_span, fmt::format("librdkafka refuses this value of \"{}\"", entry.key), reason);
  }
  refuse_unsafe_override(role, conf.get(), entry);
  if (secret) secrets.push_back(value);
  // The client that fetches is in no group.
  if (entry.key == "group.id") {
    group = value;
  } else {
    properties.emplace_back(entry.key, value);
  }
  return true;
}

void KafkaSettings::add_file_property(rd_kafka_type_t role, const char* name, ConfigNode path,
                                      const OptionContext& context) {
  if (path.as_string().empty()) return;
  // With this word, librdkafka looks for the system's authorities.
  if (path.text != "probe") path.text = OptionType<std::filesystem::path>::read(path, {}, context);
  add_property(role, {name, path.span, path});
}

KafkaConf KafkaSettings::make_conf(rd_kafka_type_t role) const {
  KafkaConf conf = default_kafka_conf(role);
  set_valid_property(conf.get(), "bootstrap.servers", brokers.c_str());
  if (log_level) set_valid_property(conf.get(), "log_level", std::to_string(*log_level).c_str());
  for (const auto& [name, value] : properties) {
    set_valid_property(conf.get(), name.c_str(), value.c_str());
  }
  // The brokers would give it their own number of partitions.
  if (partition_count) set_valid_property(conf.get(), "allow.auto.create.topics", "false");
  return conf;
}

std::string kafka_property(const rd_kafka_conf_t* conf, const char* name) {
  std::array<char, 512> value{};
  size_t size = value.size();
  rd_kafka_conf_get(conf, name, value.data(), &size);
  return value.data();
}

std::chrono::milliseconds kafka_duration(const rd_kafka_conf_t* conf, const char* name) {
  return std::chrono::milliseconds(std::stol(kafka_property(conf, name)));
}

std::vector<std::string> kafka_property_names() {
  // A dump leaves out second names, and strings that have no default.
  std::vector<std::string> names = {"acks",          "compression.type", "group.id",
                                    "linger.ms",     "sasl.mechanism",   "sasl.username",
                                    "sasl.password", "ssl.key.password"};
  size_t count = 0;
  const KafkaConf conf(rd_kafka_conf_new());
  const char** dump = rd_kafka_conf_dump(conf.get(), &count);
  add_dumped_names(dump, count, names);
  const KafkaHandle<rd_kafka_topic_conf_t, rd_kafka_topic_conf_destroy> topic_conf(
      rd_kafka_topic_conf_new());
  dump = rd_kafka_topic_conf_dump(topic_conf.get(), &count);
  add_dumped_names(dump, count, names);
  return names;
}

std::string read_kafka_brokers(const ConfigNode& node) {
  const std::string& brokers = node.as_string();
  if (brokers.empty()) node.fail("at least one host:port");
  if (brokers.find('@') != std::string::npos) {
    throw DiagnosticError(node.span, "the address of a broker cannot hold credentials",
                          "use sasl.username and sasl.password");
  }
  return brokers;
}

std::string read_kafka_topic(const ConfigNode& node) {
  constexpr size_t kLongestName = 249;
  const auto is_legal = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '_' || c == '-';
  };
  const std::string& name = node.as_string();
  if (name.empty() || name.size() > kLongestName || !std::ranges::all_of(name, is_legal)) {
    node.fail("the name of one topic", "a name is 1 to 249 letters, digits, '.', '_' and '-'");
  }
  return name;
}

}  // namespace frun
