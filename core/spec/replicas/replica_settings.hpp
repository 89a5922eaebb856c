#pragma once

#include "core/spec/sections.hpp"
#include "core/spec/spec.hpp"

namespace frun {

inline constexpr const char* kIndexVariable = "JOB_COMPLETION_INDEX";
inline constexpr const char* kJobVariable = "FELDERA_RUN_JOB";

/// From --replica or `runtime.replica`, and Kubernetes' completion index. Throws DiagnosticError.
Replica choose_replica(const Flags& flags, const RuntimeSection& runtime);

/// From `runtime.repartition` and the connectors' `transports`. Nothing if neither names any
/// brokers, or after a fault. Touches nothing.
std::optional<RepartitionTopic> make_repartition_topic(const Pipeline& pipeline,
                                                       const RuntimeSection& runtime,
                                                       std::span<const Component> transports,
                                                       const ConnectorRegistry& registry,
                                                       const OptionContext& context);

}  // namespace frun
