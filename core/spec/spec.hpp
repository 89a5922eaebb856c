#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/connector/registry.hpp"
#include "core/spec/deploy.hpp"
#include "core/spec/pipeline.hpp"
#include "core/spec/test_case.hpp"

namespace frun {

class RemoteValues;

/// What the command line says. It wins over the spec's `runtime`.
struct Flags {
  std::map<std::string, std::string> set;
  std::optional<size_t> workers;
  /// I/N, or N.
  std::optional<std::string> replica;
  std::optional<bool> once;
  std::optional<bool> final_contents;
  std::optional<bool> quiet;
  std::optional<LogFormat> log_format;
  std::vector<std::string> print;
  std::filesystem::path rejects;
  std::filesystem::path state_dir;
  std::optional<bool> no_state;
  std::optional<bool> fresh;
  /// HOST:PORT, or "none".
  std::optional<std::string> listen;
  std::filesystem::path token_file;
  std::filesystem::path tls_certificate;
  std::filesystem::path tls_key;
};

/// A loaded spec. Unless it is free of faults, it holds only what could be understood.
struct Spec {
  Pipeline pipeline;
  std::vector<TestCase> tests;
  DeploySection deploy;
  /// The names that --set may give.
  std::vector<std::string> parameters;
  /// The spec's own file, its SQL file, and those that its references read.
  std::vector<std::filesystem::path> files;
  /// The text of the spec's own file and of its SQL file.
  std::vector<SourceText::Ptr> sources;
  /// The program, wherever it is written; null if it could not be read.
  SourceText::Ptr sql;
  /// Where the values of secret options and parameters are written.
  std::vector<Span> secret_spans;
  Diagnostics faults;
  /// No fault is in the SQL or in an input, so a plan can show further ones.
  bool plannable = false;
};

inline constexpr const char* kSecretsFolder = "/etc/feldera-secrets";

struct LoadContext {
  /// Null leaves out `connectors`, `deploy` and WITH clauses, with the references in them. Only
  /// the `key` of inputs is still read.
  const ConnectorRegistry* registry = nullptr;
  std::filesystem::path secrets_folder = kSecretsFolder;
  /// Given for a spec that is to run on another machine.
  RemoteValues* remote = nullptr;
  /// False leaves out `tests`, so that a stale one does not keep a pipeline from starting.
  bool reads_tests = true;
};

/// Reads a `.json`, a `.sql` or else a YAML file, and collects every fault in it. Touches no
/// connector. Throws a DiagnosticError only if the file cannot be read or parsed.
Spec load_spec(const std::filesystem::path& path, const Flags& flags, const LoadContext& context);

/// Reports each name given to --set that is none of `parameters`.
void check_assignments(const Flags& flags, const std::vector<std::string>& parameters,
                       Diagnostics& faults);

}  // namespace frun
