#pragma once

#include "core/spec/sections.hpp"
#include "core/spec/spec.hpp"

namespace frun {

inline constexpr const char* kIndexVariable = "JOB_COMPLETION_INDEX";

/// From --replica or `runtime.replica`, and Kubernetes' completion index. Throws DiagnosticError.
Replica choose_replica(const Flags& flags, const RuntimeSection& runtime);

/// From `runtime.repartition`, over the way in which `kafka_config` reaches its brokers unless that
/// names others. Nothing if neither names any, or after a fault. Touches nothing.
std::optional<RepartitionTopic> make_repartition_topic(const Pipeline& pipeline,
                                                       const RuntimeSection& runtime,
                                                       const ConfigNode& kafka_config,
                                                       const ConnectorRegistry& registry,
                                                       const OptionContext& context);

}  // namespace frun
