#include "core/spec/signature.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "core/connector/fields.hpp"
#include "core/connector/position.hpp"

namespace frun {
namespace {

bool is_tuning_option(std::string_view key) {
  constexpr auto kTuning = std::to_array<std::string_view>(
      {"buffer_size_records", "rate", "worker_chunk_size", "workers"});
  return key.starts_with("registry_") || std::ranges::count(kTuning, key) != 0;
}

/// Empty for a node that sets nothing.
std::string canonical_config(const ConfigNode& node) {
  if (node.is_scalar()) return node.secret ? "?" : '=' + node.text;
  std::map<std::string, std::string> parts;
  for (size_t i = 0; i < node.items.size(); ++i) {
    parts[std::to_string(i)] = canonical_config(node.items[i]);
  }
  for (const ConfigEntry& entry : node.entries) {
    std::string value = is_tuning_option(entry.key) ? "" : canonical_config(entry.value);
    if (!value.empty()) parts[entry.key] = std::move(value);
  }
  return parts.empty() ? "" : pack_fields(parts);
}

}  // namespace

std::string component_signature(const std::string& name, const ConfigNode& config) {
  const std::string options = canonical_config(config);
  if (options.empty()) return name;
  return fmt::format("{} (options {:016x})", name, Fingerprint::of(options).hash);
}

}  // namespace frun
