#pragma once

#include <span>

#include "core/connector/options.hpp"
#include "core/connector/sink.hpp"
#include "core/connector/source.hpp"

namespace frun {

/// A connector's `transport` or `format`, as it is written.
struct Component {
  ConfigNode name;
  ConfigNode config;
};

/// Asks a transport for the topic through which replicas exchange rows.
struct TopicRequest {
  /// The spec's `runtime.repartition`, or null.
  const ConfigNode* given;
  /// Those of the spec's connectors, of which one may say how to reach the brokers.
  std::span<const Component> transports;
  const std::string& pipeline_name;
  Replica replica;
  bool once;
  const OptionContext& context;
};

/// The topic has a partition for each replica. `inbox` reads the replica's own, from its end.
struct TopicEnds {
  std::unique_ptr<Source> inbox;
  std::unique_ptr<Sink> outbox;
};

}  // namespace frun
