#pragma once

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>

#include "core/connector/config.hpp"

namespace frun {

struct ParameterSection;

/// In expanded text: a value that only the machine that runs the spec has. No UTF-8 holds it.
inline constexpr char kRemoteValue = '\xff';

inline bool has_remote_value(std::string_view text) {
  return text.find(kRemoteValue) != std::string_view::npos;
}

/// `text` with, for each remote value, one that passes for a name, a number or a boolean.
inline std::string with_stand_ins(std::string text) {
  std::ranges::replace(text, kRemoteValue, '1');
  return text;
}

/// Follows the loading of a spec that is to run on another machine. References then read neither
/// the environment nor files: each gives its default, or else kRemoteValue.
class RemoteValues {
 public:
  virtual ~RemoteValues() = default;

  /// `assigned` is what --set gives.
  virtual void declare(const std::string& name, const ParameterSection& section,
                       const std::optional<std::string>& assigned) = 0;
  /// Whether the variable `name` is sure to be set there, so that no default counts.
  virtual bool provides(const std::string& name) const = 0;
  /// A reference reads the variable `name`.
  virtual void read_variable(const std::string& name, bool has_default) = 0;
  /// A reference reads a file. A relative `path` starts at the spec's folder.
  virtual void read_file(const std::filesystem::path& path, const Span& span) = 0;
  /// Sees the value of the top-level key `section` before and after its references are replaced,
  /// and must take each kRemoteValue out of `expanded`. A WITH clause counts as `connectors`.
  virtual void settle(const std::string& section, const ConfigNode& written,
                      ConfigNode& expanded) = 0;
};

}  // namespace frun
