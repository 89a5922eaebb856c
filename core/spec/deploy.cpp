#include "core/spec/deploy.hpp"

#include <re2/re2.h>
#include "core/connector/replica.hpp"

namespace frun {
namespace {

/// A parser that keeps a text that matches `pattern` and is no zero.
auto deploy_quantity(std::string DeploySection::*member, const char* pattern,
                     const char* expected) {
  return [=](DeploySection& deploy, const ConfigNode& node) {
    const std::string& text = node.as_string();
    if (!RE2::FullMatch(text, pattern) || text.find_first_of("123456789") == text.npos) {
      node.fail(expected);
    }
    deploy.*member = text;
  };
}

auto deploy_size(std::string DeploySection::*member) {
  return deploy_quantity(member, R"(\d{1,9}(\.\d{1,3})?[MGTP]i?)", "a size such as 512Mi or 20Gi");
}

}  // namespace

const ConnectorSpec<DeploySection>& deploy_section() {
  using S = DeploySection;
  static const auto spec =
      ConnectorSpec<S>("Deploy",
                       "The keys of `deploy`, which [`export`](kubernetes.md) reads. They do not "
                       "change a run.")
          .optional("image", &S::image, "The container image.")
          .choice("pull_policy", &S::pull_policy, "When Kubernetes pulls it.",
                  {{"Always", "Always"}, {"IfNotPresent", "IfNotPresent"}, {"Never", "Never"}})
          .optional("pull_secret", &S::pull_secret, "The Secret with the registry's credentials.")
          .optional("replicas", &S::replicas, "How many processes to start.",
                    between(1, kMaxReplicas))
          .optional("secret", &S::secret,
                    "The Secret with a Job's variables and private files. Default: the Job's name.")
          .custom("storage", "string", "The size of a Job's volume. Default: `10Gi`.",
                  deploy_size(&S::storage))
          .optional("storage_class", &S::storage_class,
                    "That volume's storage class. Default: the cluster's.")
          .custom("cpu", "string", "The cores of each of a Job's pods, such as `2` or `500m`.",
                  deploy_quantity(&S::cpu, R"(\d{1,6}(m|\.\d{1,3})?)", "cores, such as 2 or 500m"))
          .custom("memory", "string", "The memory of each, such as `4Gi`.", deploy_size(&S::memory))
          .optional("uid", &S::uid,
                    "A Transformer's unique id, so that several may have one name.");
  return spec;
}

}  // namespace frun
