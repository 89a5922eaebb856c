#pragma once

#include <optional>
#include <string>

#include "core/connector/options.hpp"

namespace frun {

/// A spec's `deploy`. A string is empty where its key is not given.
struct DeploySection {
  std::string image;
  std::string pull_policy;
  std::string pull_secret;
  size_t replicas = 1;
  std::string secret;
  std::string storage_class;
  /// This, `cpu` and `memory` are quantities, as Kubernetes writes them.
  std::string storage = "10Gi";
  std::string cpu;
  std::string memory;
  std::string uid;
};
const ConnectorSpec<DeploySection>& deploy_section();

}  // namespace frun
