#include "core/spec/signature.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/connector/fields.hpp"
#include "core/connector/position.hpp"

namespace frun {
namespace {

using Declarations = std::span<const OptionSet* const>;

bool is_tuning_option(std::string_view key, Declarations declarations) {
  return std::ranges::any_of(declarations, [&](const OptionSet* set) {
    const OptionSet::Option* option = set->find(key);
    return option != nullptr && option->tuning;
  });
}

/// Empty for a node that sets nothing.
std::string canonical_config(const ConfigNode& node, Declarations declarations) {
  if (node.is_scalar()) return node.secret ? "?" : '=' + node.text;
  std::map<std::string, std::string> parts;
  for (size_t i = 0; i < node.items.size(); ++i) {
    parts[std::to_string(i)] = canonical_config(node.items[i], declarations);
  }
  for (const ConfigEntry& entry : node.entries) {
    if (is_tuning_option(entry.key, declarations)) continue;
    std::string value = canonical_config(entry.value, declarations);
    if (!value.empty()) parts[entry.key] = std::move(value);
  }
  return parts.empty() ? "" : pack_fields(parts);
}

}  // namespace

std::string component_signature(const Component& component, Declarations declarations) {
  const std::string& name = component.name.text;
  const std::string options = canonical_config(component.config, declarations);
  if (options.empty()) return name;
  return fmt::format("{} (options {:016x})", name, Fingerprint::of(options).hash);
}

}  // namespace frun
