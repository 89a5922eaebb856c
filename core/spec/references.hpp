#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/connector/config.hpp"
#include "core/spec/remote_values.hpp"
#include "core/spec/secrets.hpp"

namespace frun {

/// Letters, digits and underscores, with no digit first.
bool is_parameter_name(std::string_view name);

/// A spec's parameters, and the `${...}` references that read them, the environment and files.
///
/// What a reference gives is never expanded again. A parameter without a value is a fault only
/// where it is used, so `feldera-run test` needs none that only connectors read.
class References {
 public:
  /// What references may add to a spec, in all.
  static constexpr size_t kMaxExpandedBytes = size_t{64} << 20;

  struct Text {
    std::string text;
    bool secret = false;
  };

  /// Adds to `secrets` each secret value that it reads.
  References(std::filesystem::path folder, std::filesystem::path secrets_folder, Secrets& secrets,
             RemoteValues* remote = nullptr)
      : folder_(std::move(folder)),
        secrets_folder_(std::move(secrets_folder)),
        secrets_(secrets),
        remote_(remote) {}

  /// The parameter's value is `assigned`, else the environment's, else `fallback` (which may be
  /// null) with its references replaced.
  void declare(const std::string& name, std::optional<std::string> assigned,
               const ConfigNode* fallback, bool secret);

  /// A declared parameter's value. Throws a DiagnosticError if there is none.
  const Text& parameter(const std::string& name, const Span& used_at) const;
  bool declares(const std::string& name) const { return parameters_.contains(name); }
  /// Whether a parameter has a value, and that is secret.
  bool is_secret(const std::string& name) const;
  std::vector<std::string> parameter_names() const;

  /// Replaces the references in every scalar under `node`. One with a fault stays as it is.
  void expand(ConfigNode& node);

  /// What `expand` found. Each points at a whole scalar, or at a parameter's default.
  const Diagnostics& faults() const { return faults_; }
  /// The files that references have read.
  std::vector<std::filesystem::path> files() const;

 private:
  struct Parameter {
    std::optional<Text> value;
    /// Why its default could not be expanded.
    Diagnostics faults;
    /// Its value is that of the variable, on the machine that runs the spec.
    bool is_remote = false;
  };

  Text expand_text(std::string_view text, const Span& span, size_t depth);
  Text resolve(std::string_view reference, const Span& span, size_t depth);
  Text resolve_variable(std::string_view reference, bool environment_only, const Span& span,
                        size_t depth);
  Text read_secret(const std::filesystem::path& name, const Span& span);

  std::filesystem::path folder_;
  std::filesystem::path secrets_folder_;
  Secrets& secrets_;
  RemoteValues* remote_;
  std::map<std::string, Parameter> parameters_;
  std::map<std::filesystem::path, std::string> files_;
  Diagnostics faults_;
  size_t expanded_bytes_ = 0;
};

}  // namespace frun
