#include "core/connector/config.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <numeric>

#include "core/sql/characters.hpp"
#include "core/sql/credentials.hpp"

namespace frun {
namespace {

constexpr size_t kMaxDescribedBytes = 60;

std::string describe_integers(int64_t min, int64_t max) {
  if (max != std::numeric_limits<int64_t>::max()) {
    return fmt::format("an integer from {} to {}", min, max);
  }
  if (min == std::numeric_limits<int64_t>::min()) return "an integer";
  return fmt::format("an integer of at least {}", min);
}

}  // namespace

void check_config_depth(size_t depth, const Span& span) {
  if (depth < kMaxConfigDepth) return;
  throw DiagnosticError(span,
                        fmt::format("maps and lists nest more than {} deep", kMaxConfigDepth));
}

const ConfigEntry* ConfigNode::find(std::string_view key) const {
  for (const ConfigEntry& entry : entries) {
    if (entry.key == key) return &entry;
  }
  return nullptr;
}

const std::string& ConfigNode::as_string() const {
  if (!is_scalar()) fail("a string");
  return text;
}

bool ConfigNode::as_bool() const {
  if (text == "true" || text == "True" || text == "TRUE") return true;
  if (text == "false" || text == "False" || text == "FALSE") return false;
  fail("true or false");
}

int64_t ConfigNode::as_integer(int64_t min, int64_t max) const {
  int64_t value = 0;
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, value);
  if (error != std::errc() || end != last || value < min || value > max) {
    fail(describe_integers(min, max));
  }
  return value;
}

size_t ConfigNode::as_choice(const std::vector<std::string>& names) const {
  std::string expected;
  for (size_t i = 0; i < names.size(); ++i) {
    if (is_scalar() && names[i] == text) return i;
    if (i > 0) expected += i + 1 == names.size() ? " or " : ", ";
    expected += names[i];
  }
  fail(expected, is_scalar() && !secret ? did_you_mean(text, names) : "");
}

const std::vector<ConfigNode>& ConfigNode::as_list() const {
  if (!is_list() && !is_null()) fail("a list");
  return items;
}

const std::vector<ConfigEntry>& ConfigNode::as_map() const {
  if (!is_map() && !is_null()) fail("a map");
  return entries;
}

std::string ConfigNode::describe() const {
  if (is_null()) return "null";
  if (is_list()) return "a list";
  if (is_map()) return "a map";
  if (secret || std::ranges::count(find_credentials(text), true) > 0) return "a secret value";
  size_t size = std::min({text.size(), text.find('\n'), kMaxDescribedBytes});
  while (size > 0 && continues_character(text[size])) --size;
  return fmt::format("\"{}{}\"", text.substr(0, size), size < text.size() ? "..." : "");
}

void ConfigNode::fail(std::string_view expected, std::string hint) const {
  throw DiagnosticError(span, fmt::format("expected {}, found {}", expected, describe()),
                        std::move(hint));
}

void ConfigBuilder::add(ConfigNode node) {
  if (levels_.empty()) {
    root_ = std::move(node);
    return;
  }
  Level& level = levels_.back();
  if (level.node.is_list()) {
    level.node.items.push_back(std::move(node));
    return;
  }
  if (level.awaits_value) {
    ConfigEntry& entry = level.node.entries.back();
    // An omitted value has no place of its own.
    if (node.is_null()) node.span = entry.key_span;
    entry.value = std::move(node);
  } else {
    if (!node.is_scalar()) node.fail("a key", "put the key in quotes");
    level.node.entries.push_back({std::move(node.text), std::move(node.span), {}});
  }
  level.awaits_value = !level.awaits_value;
}

void ConfigBuilder::open(ConfigNode::Kind kind, Span span) {
  check_config_depth(levels_.size(), span);
  levels_.push_back({{.kind = kind, .span = std::move(span)}});
}

ConfigNode ConfigBuilder::close() {
  ConfigNode node = std::move(levels_.back().node);
  levels_.pop_back();
  if (node.entries.size() > 1) drop_repeated_keys(node.entries);
  return node;
}

void ConfigBuilder::drop_repeated_keys(std::vector<ConfigEntry>& entries) {
  std::vector<size_t> order(entries.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](size_t a, size_t b) {
    const int comparison = entries[a].key.compare(entries[b].key);
    return comparison != 0 ? comparison < 0 : a < b;
  });
  std::vector<bool> repeated(entries.size());
  for (size_t i = 1; i < order.size(); ++i) {
    repeated[order[i]] = entries[order[i]].key == entries[order[i - 1]].key;
  }
  size_t kept = 0;
  for (size_t i = 0; i < entries.size(); ++i) {
    if (repeated[i]) {
      diagnostics_.push_back({entries[i].key_span,
                              fmt::format("key \"{}\" is given twice", entries[i].key),
                              "remove one, or merge their values"});
    } else if (kept++ != i) {
      entries[kept - 1] = std::move(entries[i]);
    }
  }
  entries.resize(kept);
}

}  // namespace frun
