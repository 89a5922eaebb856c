#include "core/spec/replicas/replica_settings.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <cstdlib>
#include <set>

namespace frun {
namespace {

/// Paths are left out, since they may differ between machines.
std::string describe_connectors(const Pipeline& pipeline) {
  std::set<std::string> lines;
  for (const InputConnector& input : pipeline.inputs) {
    const bool is_log = input.source->info(pipeline.settings.once).is_partitioned;
    lines.insert(fmt::format("{} {} {}", input.name, input.signature,
                             is_log ? input.source->identity() : ""));
  }
  for (const OutputConnector& output : pipeline.outputs) {
    const SinkInfo info = output.sink->info();
    if (!info.is_standard_output)
      lines.insert(fmt::format("{} {} {}", output.name, output.signature, info.topic));
  }
  return absl::StrJoin(lines, "\n");
}

}  // namespace

Replica choose_replica(const Flags& flags, const RuntimeSection& runtime) {
  if (!flags.replica && runtime.replica == nullptr) return {};
  const ConfigNode given =
      flags.replica ? ConfigNode{.kind = ConfigNode::Kind::Scalar, .text = *flags.replica}
                    : *runtime.replica;
  const size_t slash = given.text.find('/');
  Replica replica;
  const bool has_count = absl::SimpleAtoi(given.text.substr(slash + 1), &replica.count) &&
                         replica.count >= 1 && replica.count <= kMaxReplicas;
  const auto is_index = [&](const std::string& text) {
    return absl::SimpleAtoi(text, &replica.index) && replica.index < replica.count;
  };
  if (!has_count || (slash != std::string::npos && !is_index(given.text.substr(0, slash)))) {
    given.fail(
        fmt::format("a replica as I/N, with I from 0 to N - 1, and N up to {}", kMaxReplicas),
        "the first of three is 0/3");
  }
  if (slash != std::string::npos || replica.is_alone()) return replica;
  const char* index = std::getenv(kIndexVariable);
  if (index != nullptr && is_index(index)) return replica;
  throw DiagnosticError(given.span,
                        fmt::format("{} does not say which of the {} replicas this is",
                                    kIndexVariable, replica.count),
                        fmt::format("run it in an indexed Job, or write I/{}", replica.count));
}

std::optional<RepartitionTopic> make_repartition_topic(const Pipeline& pipeline,
                                                       const RuntimeSection& runtime,
                                                       std::span<const Component> transports,
                                                       const ConnectorRegistry& registry,
                                                       const OptionContext& context) {
  const RunSettings& settings = pipeline.settings;
  if (runtime.repartition == nullptr && settings.replica.is_alone()) return std::nullopt;
  std::optional<TopicEnds> ends = registry.make_topic(
      registry,
      {runtime.repartition, transports, pipeline.name, settings.replica, settings.once, context});
  if (!ends) return std::nullopt;
  RepartitionTopic topic{.inbox = std::move(ends->inbox),
                         .outbox = {.name = "repartition", .sink = std::move(ends->outbox)}};
  topic.name = topic.outbox.sink->info().topic;
  topic.connectors = describe_connectors(pipeline);
  topic.is_own = runtime.repartition == nullptr || runtime.repartition->find("topic") == nullptr;
  if (const char* job_id = std::getenv(kJobVariable)) topic.job_id = job_id;
  return topic;
}

}  // namespace frun
