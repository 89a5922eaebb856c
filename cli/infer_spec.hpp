#pragma once

#include <string>
#include <vector>

#include "core/connector/inference.hpp"

namespace frun {

/// A transport or a format, as a spec names it.
struct SpecComponent {
  struct Option {
    std::string key;
    std::string value;
    bool is_secret = false;

    /// The value is JSON, as in `["NA", "-"]`.
    bool is_list() const {
      return key != "schema" && value.starts_with('[') && value.ends_with(']');
    }
  };

  std::string name;
  std::vector<Option> options;
};

/// `text` as a lower-case SQL name that needs no quotes.
std::string plain_sql_name(std::string_view text);

/// Whether a URL has a user, or a query that may hold a token.
bool has_credentials(std::string_view url);

/// Whether an option's name says that it holds a credential.
bool names_credential(std::string_view key);

/// The parameter that takes the place of a secret option.
std::string parameter_for(const SpecComponent::Option& option);

/// A spec that reads `table`, which it calls `name`, and writes it to standard output. Whatever the
/// input's names hold stays text, and a parameter stands for each secret.
std::string inferred_spec(const std::string& name, const InferredTable& table,
                          const SpecComponent& transport, const SpecComponent& format);

}  // namespace frun
