#pragma once

#include "core/connector/options.hpp"
#include "core/connector/retry.hpp"

namespace frun {

/// How every PostgreSQL connector reaches its server.
struct PostgresOptions {
  std::string uri;
  std::optional<std::string> ssl_ca_pem;
  std::optional<std::filesystem::path> ssl_ca_location;
  std::optional<std::string> ssl_client_pem;
  std::optional<std::filesystem::path> ssl_client_location;
  std::optional<std::string> ssl_client_key;
  std::optional<std::filesystem::path> ssl_client_key_location;
  std::optional<std::filesystem::path> ssl_certificate_chain_location;
  bool verify_hostname = true;
  int64_t retry_timeout_secs = 60;
};

/// Throws a DiagnosticError, which shows no part of it, unless libpq can take `node` as it is
/// meant.
void check_postgres_uri(const ConfigNode& node);

template <class Options>
ConnectorSpec<Options> postgres_spec(std::string name, std::string summary) {
  ConnectorSpec<Options> spec(std::move(name), std::move(summary));
  spec.custom("uri", "string", "The server and the database, as a URI or as libpq's keywords.",
              [](Options& options, const ConfigNode& node) {
                check_postgres_uri(node);
                options.uri = node.as_string();
              })
      .required()
      .secret();
  return spec;
}

template <class Options>
ConnectorSpec<Options> with_postgres_connection(ConnectorSpec<Options> spec) {
  using Base = PostgresOptions;
  spec.optional("ssl_ca_pem", &Base::ssl_ca_pem,
                "Certificates of authorities, as PEM. With them, TLS is required and verified.")
      .optional("ssl_ca_location", &Base::ssl_ca_location, "A file in place of `ssl_ca_pem`.")
      .optional("ssl_client_pem", &Base::ssl_client_pem, "The client's certificate, as PEM.")
      .optional("ssl_client_location", &Base::ssl_client_location,
                "A file in place of `ssl_client_pem`.")
      .optional("ssl_certificate_chain_location", &Base::ssl_certificate_chain_location,
                "A file with the client's certificate and then its issuers. It comes before both.")
      .optional("ssl_client_key", &Base::ssl_client_key, "The client's key, as PEM.")
      .secret()
      .optional("ssl_client_key_location", &Base::ssl_client_key_location,
                "A file in place of `ssl_client_key`.")
      .optional("verify_hostname", &Base::verify_hostname,
                "Whether the server's certificate must name the host.")
      .optional("retry_timeout_secs", &Base::retry_timeout_secs,
                "Under `--once`, and when an output first connects, fail after retrying this long.",
                between(0, kLongestTimeoutSecs));
  return spec;
}

}  // namespace frun
