#pragma once

#include <string>

#include "core/connector/options.hpp"
#include "core/connector/retry.hpp"

namespace frun {

/// The options of both directions.
struct KineticaSettings {
  std::string url;
  std::string table_name;
  std::string collection;
  std::string username;
  std::string password;
  int32_t stall_timeout_secs = 120;
  int32_t retry_timeout_secs = 30;

  /// `table_name`, within `collection`.
  std::string table() const;
};

/// For the `validate` hook. Takes JDBC's settings and a last slash off the URL.
void check_kinetica_settings(KineticaSettings& settings, const OptionCheck& check);

template <class Options>
ConnectorSpec<Options> kinetica_spec(std::string name, std::string summary) {
  using Settings = KineticaSettings;
  ConnectorSpec<Options> spec(std::move(name), std::move(summary));
  spec.required("url", &Settings::url,
                "The server, such as `http://localhost:9191`. JDBC's settings after a `;` are "
                "ignored.")
      .secret()
      .required("table_name", &Settings::table_name, "The Kinetica table, or `schema.table`.")
      .optional("collection", &Settings::collection, "The schema that holds the table.")
      .alias("collection_name")
      .optional("username", &Settings::username, "For Basic authentication.")
      .optional("password", &Settings::password, "That user's password.")
      .secret()
      .optional("stall_timeout_secs", &Settings::stall_timeout_secs,
                "Try a request again after waiting this long for its next byte.",
                between(1, kLongestTimeoutSecs))
      .optional("retry_timeout_secs", &Settings::retry_timeout_secs,
                "Under `--once`, fail after retrying this long without progress.",
                between(0, kLongestTimeoutSecs));
  return spec;
}

}  // namespace frun
