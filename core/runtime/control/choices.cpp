#include "core/runtime/control/choices.hpp"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace frun {
namespace {

std::string with_hint(const std::string& message, const std::string& hint) {
  return hint.empty() ? message : message + "; " + hint;
}

/// A parser's errors may quote its input, so other files must not pass for schemas.
bool is_schema_in_folder(const std::string& text) {
  constexpr auto kExtensions =
      std::to_array<std::string_view>({".avsc", ".binpb", ".desc", ".pb", ".proto", ".protoset"});
  const std::filesystem::path path = text;
  return std::ranges::count(kExtensions, path.extension().string()) != 0 && path.is_relative() &&
         !text.starts_with("file:") && std::find(path.begin(), path.end(), "..") == path.end();
}

ConfigNode requested_option(const OptionSet& set, const std::string& key, const std::string& text) {
  const OptionSet::Option* option = set.find(key);
  ConfigNode scalar{.kind = ConfigNode::Kind::Scalar, .text = text};
  if (option == nullptr) return scalar;
  if (option->spec_only) {
    throw DiagnosticError({}, fmt::format("only a connector may have the option \"{}\"", key));
  }
  if (option->type == "path" && !is_schema_in_folder(text)) {
    throw DiagnosticError(
        {}, fmt::format("\"{}\" must name a schema file within the spec's folder", key),
        "such as a .proto or a .desc file");
  }
  const bool is_nested = (option->type.starts_with("list") && text.starts_with('[')) ||
                         (option->type.starts_with("map") && text.starts_with('{'));
  return is_nested ? parse_json_config(text) : scalar;
}

}  // namespace

Choices::Choices(const Program& program, const std::filesystem::path& folder,
                 const ConnectorRegistry& registry)
    : program_(program),
      folder_(folder),
      registry_(registry),
      tables_(program.tables),
      views_(program.views) {}

size_t Choices::table(const std::string& name) const {
  const std::optional<size_t> table = tables_.find(name);
  if (table && table != program_.error_table) return *table;
  if (views_.find(name)) {
    throw Refusal(Refusal::Kind::Unknown, fmt::format("\"{}\" is a view, not a table", name));
  }
  throw Refusal(Refusal::Kind::Unknown,
                with_hint(fmt::format("there is no table \"{}\"", name), tables_.hint(name)));
}

RelationId Choices::relation(const std::string& name) const {
  if (const std::optional<RelationId> exact = find_relation(program_, name)) return *exact;
  if (const auto view = views_.find(name)) return {RelationId::Kind::View, *view};
  if (tables_.find(name)) return {RelationId::Kind::Table, table(name)};
  throw Refusal(
      Refusal::Kind::Unknown,
      with_hint(fmt::format("there is no view or table \"{}\"", name), views_.hint(name)));
}

template <class Format>
std::unique_ptr<Format> Choices::make_format(const Catalog<Format>& catalog,
                                             const FormatChoice& choice) const {
  const auto* entry = catalog.find(choice.name);
  if (entry == nullptr) {
    throw Refusal(Refusal::Kind::Invalid,
                  fmt::format("there is no format \"{}\"; use one of: {}", choice.name,
                              absl::StrJoin(catalog.names(), ", ")));
  }
  Diagnostics faults;
  const OptionContext context{folder_, faults};
  std::unique_ptr<Format> format;
  context.attempt([&] {
    ConfigNode config{.kind = ConfigNode::Kind::Map};
    for (const auto& [key, text] : choice.options) {
      config.entries.push_back({key, {}, requested_option(entry->options, key, text)});
    }
    format =
        entry->make(entry->options, config, fmt::format("format \"{}\"", choice.name), {}, context);
  });
  if (format) return format;
  throw Refusal(Refusal::Kind::Invalid, with_hint(faults.front().message, faults.front().hint));
}

std::unique_ptr<InputFormat> Choices::input_format(const FormatChoice& choice) const {
  return make_format(registry_.input_formats, choice);
}

std::unique_ptr<OutputFormat> Choices::output_format(const FormatChoice& choice) const {
  return make_format(registry_.output_formats, choice);
}

}  // namespace frun
