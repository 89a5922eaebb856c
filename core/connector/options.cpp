#include "core/connector/options.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace frun {
namespace {

std::string unknown_key_hint(const OptionSet& set, std::string_view key) {
  std::vector<std::string> names;
  std::string listed;
  for (const OptionSet::Option& option : set.options) {
    names.push_back(option.name);
    listed += (listed.empty() ? "known: " : ", ") + option.name;
  }
  if (set.other_key_names) {
    for (std::string& name : set.other_key_names()) names.push_back(std::move(name));
  }
  const std::string nearest = did_you_mean(key, names);
  return nearest.empty() ? listed : nearest;
}

void mark_secret(ConfigNode& node, const OptionContext& context) {
  node.secret = true;
  if (node.is_scalar() && context.secret_spans) context.secret_spans->push_back(node.span);
  for (ConfigNode& item : node.items) mark_secret(item, context);
  for (ConfigEntry& entry : node.entries) mark_secret(entry.value, context);
}

void read_declared_option(const OptionSet::Option& option, void* target, const ConfigNode& value,
                          const OptionContext& context) {
  if (!option.secret) {
    option.read(target, value, context);
    return;
  }
  ConfigNode hidden = value;
  mark_secret(hidden, context);
  option.read(target, hidden, context);
}

void read_undeclared_key(const OptionSet& set, void* target, const ConfigEntry& entry,
                         std::string_view subject) {
  for (const OptionSet::Refused& refused : set.refused) {
    if (refused.name != entry.key) continue;
    if (entry.value.is_null()) return;
    throw DiagnosticError(entry.key_span,
                          fmt::format("option \"{}\" of {} is not supported", entry.key, subject),
                          refused.hint);
  }
  if (set.read_other_key && set.read_other_key(target, entry)) return;
  throw DiagnosticError(entry.key_span, fmt::format("{} has no option \"{}\"", subject, entry.key),
                        unknown_key_hint(set, entry.key));
}

}  // namespace

bool OptionContext::attempt(const std::function<void()>& action) const {
  try {
    action();
    return true;
  } catch (const DiagnosticError& error) {
    diagnostics.insert(diagnostics.end(), error.diagnostics().begin(), error.diagnostics().end());
    return false;
  }
}

const ConfigEntry* OptionCheck::given(std::string_view name) const {
  const auto found = std::ranges::find(given_, name, &Given::name);
  return found == given_.end() ? nullptr : found->entry;
}

void OptionCheck::fail(std::string_view name, std::string message, std::string hint) const {
  const ConfigEntry* entry = given(name);
  // A reference that failed is still in the value, and its own fault there replaces this one.
  const bool has_reference = entry && entry->value.text.find("${") != std::string::npos;
  const Span& span = has_reference ? entry->value.span : entry ? entry->key_span : owner_;
  diagnostics_.push_back({span, std::move(message), std::move(hint)});
}

const OptionSet::Option* OptionSet::find(std::string_view key) const {
  for (const Option& option : options) {
    if (option.name == key || std::ranges::count(option.aliases, key) > 0) return &option;
  }
  return nullptr;
}

bool OptionSet::read(void* target, const ConfigNode& map, std::string_view subject,
                     const Span& owner, const OptionContext& context) const {
  const size_t faults_before = context.diagnostics.size();
  if (!context.attempt([&] { map.as_map(); })) return false;

  std::vector<OptionCheck::Given> given;
  const OptionCheck check(given, owner, context.diagnostics);
  for (const ConfigEntry& entry : map.entries) {
    const Option* option = find(entry.key);
    if (option == nullptr) {
      given.push_back({entry.key, &entry});
      context.attempt([&] { read_undeclared_key(*this, target, entry, subject); });
    } else if (const ConfigEntry* earlier = check.given(option->name)) {
      context.diagnostics.push_back(
          {entry.key_span,
           fmt::format(R"("{}" and "{}" are the same option)", earlier->key, entry.key),
           "keep one of them"});
    } else if (!entry.value.is_null()) {
      given.push_back({option->name, &entry});
      context.attempt([&] { read_declared_option(*option, target, entry.value, context); });
    }
  }
  for (const Option& option : options) {
    if (!option.required || check.given(option.name)) continue;
    check.fail(option.name, fmt::format("{} needs \"{}\"", subject, option.name),
               fmt::format("{}: {}", option.name, option.description));
  }
  if (validate && context.diagnostics.size() == faults_before) {
    context.attempt([&] { validate(target, check); });
  }
  return context.diagnostics.size() == faults_before;
}

std::string OptionType<bool>::name(Bounds /*bounds*/) { return "boolean"; }
bool OptionType<bool>::read(const ConfigNode& node, Bounds /*bounds*/,
                            const OptionContext& /*context*/) {
  return node.as_bool();
}
std::string OptionType<bool>::show(const bool& value) { return value ? "true" : "false"; }

std::string OptionType<int64_t>::name(Bounds bounds) {
  if (bounds.max != Bounds().max) return fmt::format("integer, {} to {}", bounds.min, bounds.max);
  if (bounds.min != Bounds().min) return fmt::format("integer, at least {}", bounds.min);
  return "integer";
}
int64_t OptionType<int64_t>::read(const ConfigNode& node, Bounds bounds,
                                  const OptionContext& /*context*/) {
  return node.as_integer(bounds.min, bounds.max);
}
std::string OptionType<int64_t>::show(const int64_t& value) { return std::to_string(value); }

std::string OptionType<char>::name(Bounds /*bounds*/) { return "character"; }
char OptionType<char>::read(const ConfigNode& node, Bounds /*bounds*/,
                            const OptionContext& /*context*/) {
  if (node.text == "\\t") return '\t';
  if (node.text.size() != 1) node.fail("one ASCII character");
  return node.text.front();
}
std::string OptionType<char>::show(const char& value) {
  if (value == '\t') return "\\t";
  return value == '\0' ? std::string() : std::string(1, value);
}

std::string OptionType<std::string>::name(Bounds /*bounds*/) { return "string"; }
std::string OptionType<std::string>::read(const ConfigNode& node, Bounds /*bounds*/,
                                          const OptionContext& /*context*/) {
  return node.as_string();
}
std::string OptionType<std::string>::show(const std::string& value) { return value; }

std::string OptionType<std::filesystem::path>::name(Bounds /*bounds*/) { return "path"; }
std::filesystem::path OptionType<std::filesystem::path>::read(const ConfigNode& node,
                                                              Bounds /*bounds*/,
                                                              const OptionContext& context) {
  constexpr std::string_view kScheme = "file://";
  std::string_view text = node.text;
  if (text.starts_with(kScheme)) text.remove_prefix(kScheme.size());
  if (text.empty() || text.find('\0') != std::string_view::npos) node.fail("a path");
  return context.folder / text;
}
std::string OptionType<std::filesystem::path>::show(const std::filesystem::path& value) {
  return value.string();
}

std::string OptionType<std::vector<std::string>>::name(Bounds /*bounds*/) {
  return "list of strings";
}
std::vector<std::string> OptionType<std::vector<std::string>>::read(
    const ConfigNode& node, Bounds /*bounds*/, const OptionContext& /*context*/) {
  if (node.is_scalar()) return {node.text};
  std::vector<std::string> values;
  for (const ConfigNode& item : node.as_list()) values.push_back(item.as_string());
  return values;
}
std::string OptionType<std::vector<std::string>>::show(const std::vector<std::string>& value) {
  std::string text;
  for (const std::string& item : value) text += (text.empty() ? "" : ", ") + item;
  return text;
}

}  // namespace frun
