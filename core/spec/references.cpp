#include "core/spec/references.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "core/spec/text_file.hpp"

namespace frun {
namespace {

constexpr size_t kMaxReferenceDepth = 8;
constexpr const char* kReferenceForms =
    "write ${NAME}, ${NAME:-default}, ${env:NAME}, ${file:PATH} or ${secret:kubernetes:NAME/KEY}; "
    "$${ stands for ${";

std::optional<std::string> environment_variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());  // NOLINT(concurrency-mt-unsafe): never set.
  return value ? std::optional<std::string>(value) : std::nullopt;
}

/// Takes `prefix` off `text`, unless its colon is that of a default, as in `${file:-a.csv}`.
bool take_scheme(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix) || text.substr(prefix.size()).starts_with('-')) return false;
  text.remove_prefix(prefix.size());
  return true;
}

size_t closing_brace(std::string_view text, size_t open) {
  size_t depth = 0;
  for (size_t at = open; at < text.size(); ++at) {
    if (text[at] == '{') ++depth;
    if (text[at] == '}' && --depth == 0) return at;
  }
  return std::string_view::npos;
}

bool is_kubernetes_name(std::string_view name) {
  const auto allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.';
  };
  return !name.empty() && name != "." && !name.starts_with("..") &&
         std::ranges::all_of(name, allowed);
}

/// Where `kubernetes:NAME/KEY` is mounted, within the folder of secrets.
std::filesystem::path mounted_secret(std::string_view secret, const Span& span) {
  const bool known_provider = take_scheme(secret, "kubernetes:");
  const size_t slash = secret.find('/');
  if (!known_provider || slash == std::string_view::npos ||
      !is_kubernetes_name(secret.substr(0, slash)) ||
      !is_kubernetes_name(secret.substr(slash + 1))) {
    throw DiagnosticError(span, "malformed secret reference",
                          "write ${secret:kubernetes:NAME/KEY}");
  }
  return std::filesystem::path("kubernetes") / secret;
}

}  // namespace

bool is_parameter_name(std::string_view name) {
  return !name.empty() && !absl::ascii_isdigit(name.front()) &&
         std::ranges::all_of(name, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
}

void References::declare(const std::string& name, std::optional<std::string> assigned,
                         const ConfigNode* fallback, bool secret) {
  Parameter parameter;
  if (!assigned && !remote_) assigned = environment_variable(name);
  try {
    if (assigned) {
      parameter.value = {std::move(*assigned)};
    } else if (fallback != nullptr && !(remote_ && remote_->provides(name))) {
      parameter.value = expand_text(fallback->text, fallback->span, 0);
    } else if (remote_) {
      parameter = {.value = Text{{kRemoteValue}}, .is_remote = true};
    }
  } catch (const DiagnosticError& error) {
    parameter.faults = error.diagnostics();
  }
  if (parameter.value && secret) {
    parameter.value->secret = true;
    secrets_.add(parameter.value->text);
  }
  parameters_[name] = std::move(parameter);
}

const References::Text& References::parameter(const std::string& name, const Span& used_at) const {
  const auto found = parameters_.find(name);
  if (found == parameters_.end()) {
    const std::string nearest = did_you_mean(name, parameter_names());
    throw DiagnosticError(used_at, fmt::format("there is no parameter \"{}\"", name),
                          nearest.empty() ? "declare it under \"parameters\"" : nearest);
  }
  const Parameter& parameter = found->second;
  if (parameter.is_remote) remote_->read_variable(name, false);
  if (parameter.value) return *parameter.value;
  Diagnostics faults{{used_at, fmt::format("parameter \"{}\" has no value", name),
                      fmt::format("pass --set {0}=VALUE, or set {0} in the environment", name)}};
  // Of a chain of defaults that failed, the last is the cause.
  if (!parameter.faults.empty()) faults.push_back(parameter.faults.back());
  throw DiagnosticError(std::move(faults));
}

bool References::is_secret(const std::string& name) const {
  const auto found = parameters_.find(name);
  return found != parameters_.end() && found->second.value && found->second.value->secret;
}

std::vector<std::string> References::parameter_names() const {
  std::vector<std::string> names;
  for (const auto& [name, parameter] : parameters_) names.push_back(name);
  return names;
}

std::vector<std::filesystem::path> References::files() const {
  std::vector<std::filesystem::path> paths;
  for (const auto& [path, text] : files_) paths.push_back(path);
  return paths;
}

void References::expand(ConfigNode& node) {
  for (ConfigNode& item : node.items) expand(item);
  for (ConfigEntry& entry : node.entries) expand(entry.value);
  if (node.text.find("${") == std::string::npos) return;
  try {
    Text expanded = expand_text(node.text, node.span, 0);
    node.text = std::move(expanded.text);
    node.secret = expanded.secret;
  } catch (const DiagnosticError& error) {
    faults_.insert(faults_.end(), error.diagnostics().begin(), error.diagnostics().end());
  }
}

References::Text References::expand_text(std::string_view text, const Span& span, size_t depth) {
  if (depth > kMaxReferenceDepth) {
    throw DiagnosticError(span,
                          fmt::format("references nest more than {} deep", kMaxReferenceDepth));
  }
  Text result;
  for (size_t start = 0; (start = text.find("${")) != std::string_view::npos;) {
    result.text += text.substr(0, start);
    if (start > 0 && text[start - 1] == '$') {
      result.text += '{';
      text.remove_prefix(start + 2);
      continue;
    }
    const size_t end = closing_brace(text, start + 1);
    if (end == std::string_view::npos) {
      throw DiagnosticError(span, "a reference has no closing \"}\"", kReferenceForms);
    }
    const Text value = resolve(text.substr(start + 2, end - start - 2), span, depth);
    expanded_bytes_ += value.text.size();
    if (expanded_bytes_ > kMaxExpandedBytes) {
      throw DiagnosticError(
          span, fmt::format("references expand to more than {} MiB", kMaxExpandedBytes >> 20));
    }
    result.text += value.text;
    result.secret |= value.secret;
    text.remove_prefix(end + 1);
  }
  result.text += text;
  return result;
}

References::Text References::resolve(std::string_view reference, const Span& span, size_t depth) {
  if (take_scheme(reference, "file:")) {
    return read_secret(expand_text(reference, span, depth + 1).text, span);
  }
  if (take_scheme(reference, "secret:")) {
    const Text secret = expand_text(reference, span, depth + 1);
    if (remote_ && has_remote_value(secret.text)) {
      throw DiagnosticError(span, "export needs the name and the key of this Secret",
                            "take them from parameters with a default or --set");
    }
    return read_secret(absolute(secrets_folder_) / mounted_secret(secret.text, span), span);
  }
  const bool environment_only = take_scheme(reference, "env:");
  return resolve_variable(reference, environment_only, span, depth);
}

References::Text References::resolve_variable(std::string_view reference, bool environment_only,
                                              const Span& span, size_t depth) {
  const size_t default_at = reference.find(":-");
  const std::string name(reference.substr(0, default_at));
  if (!is_parameter_name(name)) throw DiagnosticError(span, "malformed reference", kReferenceForms);

  const bool has_default = default_at != std::string_view::npos;
  const bool is_parameter = !environment_only && declares(name);
  std::optional<Text> value;
  if (remote_ && (!is_parameter || parameters_.at(name).is_remote)) {
    remote_->read_variable(name, has_default);
    if (!has_default || remote_->provides(name))
      value = {{kRemoteValue}, is_parameter && is_secret(name)};
  } else if (is_parameter) {
    value = parameters_.at(name).value;
  } else if (auto variable = environment_variable(name)) {
    value = {std::move(*variable)};
  }
  if (has_default && (!value || value->text.empty())) {
    return expand_text(reference.substr(default_at + 2), span, depth + 1);
  }
  if (value) return *value;
  if (!environment_only) return parameter(name, span);
  throw DiagnosticError(span, fmt::format("environment variable \"{}\" is not set", name));
}

References::Text References::read_secret(const std::filesystem::path& name, const Span& span) {
  if (remote_) {
    remote_->read_file(name, span);
    return {{kRemoteValue}, true};
  }
  const std::filesystem::path path = folder_ / name;
  auto found = files_.find(path);
  if (found == files_.end()) {
    std::string text = read_text_file(path, span);
    if (text.ends_with('\n')) text.pop_back();
    secrets_.add(text);
    found = files_.emplace(path, std::move(text)).first;
  }
  return {found->second, true};
}

}  // namespace frun
