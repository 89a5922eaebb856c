#include "cli/export/survey.hpp"

#include <absl/strings/match.h>
#include <fmt/core.h>

#include <array>

#include "cli/planned_spec.hpp"
#include "core/spec/sections.hpp"

namespace frun {
namespace {

/// For a whole value. They are tried after `with_stand_ins`, and before leaving the option out.
constexpr std::array kWholeStandIns{"http://remote.invalid", "redis://remote.invalid",
                                    "postgresql://remote.invalid"};
constexpr size_t kNoStandIn = kWholeStandIns.size() + 1;

/// Whether what is exported depends on the setting's value.
bool shapes_the_export(const Setting& setting) {
  static const std::set<std::string> run_shape{"once", "final", "listen", "no_state", "fresh"};
  if (setting.section == "runtime") return run_shape.contains(setting.option);
  return setting.section != "connectors" && setting.section != "tests";
}

/// Kafka's headers are written as `{key: NAME, value: TEXT}`.
std::string key_of_entry(const ConfigNode& map, const ConfigEntry& entry) {
  const ConfigEntry* name = entry.key == "value" ? map.find("key") : nullptr;
  return name != nullptr ? name->value.text : entry.key;
}

}  // namespace

Survey::Survey(const Arguments& arguments, std::set<std::string> provided)
    : provided_(std::move(provided)) {
  load(arguments);
  while (advance_refused_stand_ins()) load(arguments);
  refuse_unknown_values();
  check_assignments(arguments.flags, spec.parameters, spec.faults);
  spec.deploy.image = arguments.image.value_or(spec.deploy.image);
  spec.deploy.replicas = arguments.replicas.value_or(spec.deploy.replicas);
}

void Survey::load(const Arguments& arguments) {
  settings.clear();
  variables.clear();
  variable_positions_.clear();
  referenced_files.clear();
  spec = load_spec(arguments.specs.front(), arguments.flags,
                   {.registry = &full_registry(), .remote = this});
}

const Setting* Survey::find(std::string_view section, std::string_view option) const {
  const auto found = std::ranges::find_if(settings, [&](const Setting& setting) {
    return setting.section == section && setting.option == option;
  });
  return found == settings.end() ? nullptr : &*found;
}

std::vector<const Setting*> Survey::beside(const Setting& other, std::string_view option) const {
  std::vector<const Setting*> found;
  for (const Setting& setting : settings) {
    if (setting.component_number == other.component_number && setting.option == option) {
      found.push_back(&setting);
    }
  }
  return found;
}

std::string Survey::description() const {
  const Setting* setting = find("description");
  return setting != nullptr ? setting->text : "";
}

void Survey::refuse(Span span, std::string message, std::string hint) {
  spec.faults.push_back({std::move(span), std::move(message), std::move(hint)});
}

SpecVariable& Survey::variable(const std::string& name) {
  const auto [position, is_new] = variable_positions_.emplace(name, variables.size());
  if (is_new) variables.push_back({.name = name});
  return variables[position->second];
}

void Survey::declare(const std::string& name, const ParameterSection& section,
                     const std::optional<std::string>& assigned) {
  SpecVariable& parameter = variable(name);
  parameter.is_parameter = true;
  parameter.is_secret = section.secret;
  parameter.description = section.description;
  parameter.assigned = assigned;
  if (section.fallback == nullptr) return;
  parameter.fallback = *section.fallback;
  // A secret's written default can only be one for trying the spec out.
  const std::string& text = section.fallback->text;
  parameter.is_required = section.secret && !text.empty() && !absl::StrContains(text, "${");
}

void Survey::read_variable(const std::string& name, bool has_default) {
  SpecVariable& read = variable(name);
  read.is_read = true;
  read.is_required |= !has_default;
}

void Survey::read_file(const std::filesystem::path& path, const Span& span) {
  referenced_files.push_back({path, span});
}

void Survey::settle(const std::string& section, const ConfigNode& written, ConfigNode& expanded) {
  visit({.section = section}, written, expanded);
}

void Survey::visit(const Setting& place, const ConfigNode& written, ConfigNode& expanded) {
  if (expanded.is_scalar()) {
    Setting& setting = settings.emplace_back(place);
    setting.written = written.text;
    setting.text = expanded.text;
    setting.span = expanded.span;
    if (has_remote_value(expanded.text)) put_stand_in(expanded);
  }
  for (size_t i = 0; i < expanded.items.size(); ++i) {
    visit(place, written.items[i], expanded.items[i]);
  }
  const bool is_component = place.section == "connectors" && place.component.empty() &&
                            (place.key == "transport" || place.key == "format");
  const ConfigEntry* name = is_component ? expanded.find("name") : nullptr;
  for (size_t i = 0; i < expanded.entries.size(); ++i) {
    ConfigEntry& entry = expanded.entries[i];
    Setting inner = place;
    inner.key = key_of_entry(expanded, entry);
    if (name != nullptr && entry.key == "config") {
      inner.component = name->value.text;
      inner.component_number = ++components_;
      inner.option.clear();
    } else if (place.option.empty()) {
      inner.option = entry.key;
      inner.option_spans = {entry.key_span, entry.value.span};
    }
    visit(inner, written.entries[i].value, entry.value);
  }
}

void Survey::put_stand_in(ConfigNode& scalar) {
  const size_t choice = stand_ins_[settings.size() - 1];
  if (choice == kNoStandIn) {
    scalar = {.span = scalar.span};
  } else {
    scalar.text = choice == 0 ? with_stand_ins(scalar.text) : kWholeStandIns[choice - 1];
  }
}

bool Survey::advance_refused_stand_ins() {
  std::set<std::pair<const SourceText*, uint32_t>> places;
  for (const Diagnostic& fault : spec.faults) {
    // No value mends a misspelled key, and leaving the option out would hide it.
    if (absl::StrContains(fault.message, " has no option ")) continue;
    places.emplace(fault.span.source.get(), fault.span.begin);
  }
  const auto is_faulty = [&](const Span& span) {
    return span.source && places.contains({span.source.get(), span.begin});
  };
  bool advanced = false;
  for (auto& [position, choice] : stand_ins_) {
    if (position >= settings.size() || choice == kNoStandIn) continue;
    const Setting& setting = settings[position];
    if (!is_faulty(setting.span) && std::ranges::none_of(setting.option_spans, is_faulty)) continue;
    ++choice;
    advanced = true;
  }
  return advanced;
}

void Survey::refuse_unknown_values() {
  const bool has_faults = !spec.faults.empty();
  for (const auto& [position, choice] : stand_ins_) {
    if (position >= settings.size()) continue;
    const Setting& setting = settings[position];
    const char* hint = "take it from a parameter that is not secret, with a default or --set";
    if (shapes_the_export(setting)) {
      refuse(setting.span, "export needs this value, but only the pod will have it", hint);
    } else if (has_faults && choice == kNoStandIn) {
      refuse(setting.span, "export left this value out of its check, as only the pod will have it",
             fmt::format("if that caused another fault, {}", hint));
    }
  }
}

}  // namespace frun
