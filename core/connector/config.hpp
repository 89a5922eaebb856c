#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/sql/diagnostic.hpp"

namespace frun {

/// Maps and lists nest no deeper.
inline constexpr size_t kMaxConfigDepth = 64;

/// Throws a DiagnosticError if a map or a list may not stand inside `depth` others.
void check_config_depth(size_t depth, const Span& span);

struct ConfigEntry;

/// A piece of a spec, whether it was written as YAML or as JSON.
///
/// Scalars have no type of their own: whoever reads one says what it must be, so `"${N}"` can
/// stand for a number. The `as_` functions throw a DiagnosticError that points at the node.
struct ConfigNode {
  enum class Kind : uint8_t { Null, Scalar, List, Map };

  Kind kind = Kind::Null;
  /// The text is a credential, or holds one.
  bool secret = false;
  std::string text;
  std::vector<ConfigNode> items;
  /// In written order; no two have the same key.
  std::vector<ConfigEntry> entries;
  /// A scalar as written, with its quotes. Of a list or a map, only the start.
  Span span;

  bool is_null() const { return kind == Kind::Null; }
  bool is_scalar() const { return kind == Kind::Scalar; }
  bool is_list() const { return kind == Kind::List; }
  bool is_map() const { return kind == Kind::Map; }

  /// Null if there is no such key, or this is no map.
  const ConfigEntry* find(std::string_view key) const;

  const std::string& as_string() const;
  bool as_bool() const;
  int64_t as_integer(int64_t min, int64_t max) const;
  /// The position of the text among `names`.
  size_t as_choice(const std::vector<std::string>& names) const;
  /// Null reads as an empty list.
  const std::vector<ConfigNode>& as_list() const;
  /// Null reads as an empty map.
  const std::vector<ConfigEntry>& as_map() const;

  /// For messages: a scalar in quotes, unless it is secret; else "a list", "a map" or "null".
  std::string describe() const;
  /// Throws "expected `expected`, found ...".
  [[noreturn]] void fail(std::string_view expected, std::string hint = {}) const;
};

struct ConfigEntry {
  std::string key;
  Span key_span;
  ConfigNode value;
};

/// Builds a tree from a parser's events. Reports and drops a repeated key, and throws a
/// DiagnosticError past kMaxConfigDepth.
class ConfigBuilder {
 public:
  explicit ConfigBuilder(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  /// Adds a whole node: the root, a list's next item, or a map's next key or value.
  void add(ConfigNode node);
  /// Starts a list or a map, which takes all that is added until `close`.
  void open(ConfigNode::Kind kind, Span span);
  /// Ends the innermost list or map, and returns it for `add`.
  ConfigNode close();
  ConfigNode take_root() { return std::move(root_); }

 private:
  struct Level {
    ConfigNode node;
    bool awaits_value = false;
  };

  void drop_repeated_keys(std::vector<ConfigEntry>& entries);

  Diagnostics& diagnostics_;
  std::vector<Level> levels_;
  ConfigNode root_;
};

/// Reads JSON `text`, whose offsets are those of `source`. Throws a DiagnosticError for bad
/// syntax, and appends lesser faults.
ConfigNode parse_json_config(std::string_view text, const SourceText::Ptr& source,
                             Diagnostics& diagnostics);

/// For examples and tests. Throws a DiagnosticError for any fault.
ConfigNode parse_json_config(std::string text);

}  // namespace frun
