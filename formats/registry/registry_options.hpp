#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/connector/options.hpp"
#include "core/connector/retry.hpp"

namespace frun {

/// How to reach a schema registry. A format's options derive from this.
struct RegistryOptions {
  std::vector<std::string> registry_urls;
  /// Whole lines.
  std::vector<std::string> registry_headers;
  std::optional<std::string> registry_proxy;
  int32_t registry_timeout_secs = 30;
  int32_t registry_retry_timeout_secs = 60;
  std::optional<std::string> registry_username;
  std::optional<std::string> registry_password;
  std::optional<std::string> registry_authorization_token;

  bool has_registry() const { return !registry_urls.empty(); }
};

void read_registry_urls(RegistryOptions& options, const ConfigNode& node,
                        const OptionContext& context);
void read_registry_headers(RegistryOptions& options, const ConfigNode& node);

/// For the format's `validate` hook.
void check_registry_options(const RegistryOptions& options, const OptionCheck& check);

template <class Options>
ConnectorSpec<Options> with_registry(ConnectorSpec<Options> spec) {
  spec.custom("registry_urls", "list of strings",
              "URLs of one schema registry, which are tried in turn.", read_registry_urls)
      .spec_only()
      .tuning()
      .custom("registry_headers", "map of strings", "Headers for every request to the registry.",
              read_registry_headers)
      .secret()
      .tuning()
      .optional("registry_proxy", &RegistryOptions::registry_proxy,
                "The URL of a proxy for the registry.")
      .secret()
      .tuning()
      .optional("registry_timeout_secs", &RegistryOptions::registry_timeout_secs,
                "A request is tried again after this long without a byte.",
                between(1, kLongestTimeoutSecs))
      .tuning()
      .optional("registry_retry_timeout_secs", &RegistryOptions::registry_retry_timeout_secs,
                "An output, or an input under `--once`, fails after an outage this long.",
                between(0, kLongestTimeoutSecs))
      .tuning()
      .optional("registry_username", &RegistryOptions::registry_username,
                "The user, for basic authentication.")
      .tuning()
      .optional("registry_password", &RegistryOptions::registry_password, "That user's password.")
      .secret()
      .tuning()
      .optional("registry_authorization_token", &RegistryOptions::registry_authorization_token,
                "A bearer token, in place of a user.")
      .secret()
      .tuning();
  return spec;
}

/// Under which subject an output registers a schema.
enum class SubjectStrategy : uint8_t { Topic, Record, TopicRecord };

/// Adds `subject_name_strategy`, for a member of type std::optional<SubjectStrategy>.
template <class Options, class Owner>
ConnectorSpec<Options> with_subject_strategy(ConnectorSpec<Options> spec,
                                             std::optional<SubjectStrategy> Owner::*member,
                                             const std::string& when_unset) {
  spec.choice("subject_name_strategy", member,
              "The subject is `TOPIC-value` or `TOPIC-key`, the record's full name, or "
              "`TOPIC-RECORD`. Unset, " +
                  when_unset,
              {{"topic_name", SubjectStrategy::Topic},
               {"record_name", SubjectStrategy::Record},
               {"topic_record_name", SubjectStrategy::TopicRecord}});
  return spec;
}

std::string subject_name(SubjectStrategy strategy, std::string_view topic, std::string_view record,
                         bool is_key = false);

}  // namespace frun
