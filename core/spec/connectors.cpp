#include "core/spec/connectors.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "core/connector/decompressor.hpp"
#include "core/spec/attributes.hpp"
#include "core/spec/signature.hpp"

namespace frun {
namespace {

/// Transports and formats that users of Feldera may expect, and that are therefore no typos.
constexpr auto kUnsupportedComponents = std::to_array<std::string_view>(
    {"clock_input", "delta_table_input", "delta_table_output", "dynamodb_output", "empty_input",
     "http_input", "http_output", "iceberg_input", "nats_input", "parquet", "pub_sub_input"});

ConfigNode scalar_node(std::string text, Span span) {
  return {.kind = ConfigNode::Kind::Scalar, .text = std::move(text), .span = std::move(span)};
}

/// In lower case, and before that of any compression. Also for a URL with a query.
std::string suffix_of_path(const std::string& path) {
  const bool is_url = absl::StrContains(path, "://");
  const std::string name = is_url ? path.substr(0, path.find_first_of("?#")) : path;
  const std::string plain_name(without_compression_suffix(name));
  const size_t dot = plain_name.rfind('.');
  return dot == std::string::npos ? "" : absl::AsciiStrToLower(plain_name.substr(dot + 1));
}

Component written_as(const FormatChoice& choice, const Span& span) {
  Component format{scalar_node(choice.name, span), {.kind = ConfigNode::Kind::Map, .span = span}};
  for (const auto& [key, text] : choice.options) {
    format.config.entries.push_back({key, span, scalar_node(text, span)});
  }
  return format;
}

std::string spelled_out(const FormatChoice& choice) {
  std::string options;
  for (const auto& [key, text] : choice.options) {
    options += fmt::format("{}{}: \"{}\"", options.empty() ? "" : ", ", key, text);
  }
  return fmt::format("{{name: {}, config: {{{}}}}}", choice.name, options);
}

Diagnostic unknown_component(const ConfigNode& name, std::string_view role,
                             const std::vector<std::string>& known, bool has_other_direction) {
  const std::string listed = "use one of: " + absl::StrJoin(known, ", ");
  if (has_other_direction) {
    return {name.span,
            fmt::format("{} {} goes the wrong way: a table takes inputs, and a view outputs", role,
                        name.describe()),
            listed};
  }
  if (std::ranges::count(kUnsupportedComponents, name.text) > 0) {
    return {name.span, fmt::format("{} {} is not supported", role, name.describe()), listed};
  }
  const auto longer = std::ranges::find_if(
      known, [&](const std::string& other) { return other.starts_with(name.text + '_'); });
  const std::string nearest = longer != known.end() ? fmt::format("did you mean \"{}\"?", *longer)
                                                    : did_you_mean(name.text, known);
  return {name.span, fmt::format("there is no {} {}", role, name.describe()),
          nearest.empty() ? listed : nearest};
}

Diagnostic needless_format(const ConfigNode& transport, const ConfigNode& format) {
  return {format.span, fmt::format("transport {} takes no format", transport.describe()),
          "remove \"format\""};
}

std::vector<size_t> index_columns(const View& view, const ConfigNode& name) {
  const NameIndex indexes(view.indexes);
  if (const auto found = indexes.find(name.text)) return view.indexes[*found].columns;
  throw DiagnosticError(
      name.span, fmt::format("view \"{}\" has no index {}", view.name, name.describe()),
      view.indexes.empty() ? fmt::format("add CREATE INDEX ... ON {} (COLUMNS)", view.name)
                           : indexes.hint(name.text));
}

void refuse_local_view(const View& view, const Span& span) {
  if (!view.local) return;
  throw DiagnosticError(span, fmt::format("view \"{}\" is LOCAL, so it has no output", view.name),
                        "remove LOCAL from its CREATE VIEW");
}

}  // namespace

void ConnectorReader::read_listed(const ConfigNode& connector) {
  const auto given = [&](std::string_view key) {
    const ConfigEntry* entry = connector.find(key);
    return entry != nullptr && !entry->value.is_null();
  };
  context_.attempt([&] {
    if (!connector.is_map()) connector.fail("a connector, which is a map");
    if (given("table") == given("view")) {
      throw DiagnosticError(connector.span, R"(a connector needs one of "table" and "view")",
                            R"(an input has "table: NAME", and an output "view: NAME")");
    }
    given("table") ? read_input(connector, {}) : read_output(connector, {});
  });
}

void ConnectorReader::read_input(const ConfigNode& written, std::optional<size_t> table) {
  const ConfigNode connector = without_feldera_defaults(written);
  ++inputs_seen_;
  ConnectorSection section;
  input_section().read(section, connector, "an input", connector.span, context_);
  table = resolve_relation(section, true, table);
  const auto transport = read_component(section.transport, "transport");
  const auto format = format_of(section, transport, registry_.input_formats);
  auto source = build(transport, "transport", registry_.inputs, registry_.outputs);
  auto* generator = dynamic_cast<Generator*>(source.get());
  auto own_format = source ? source->own_format(registry_) : nullptr;
  const bool takes_format = !own_format;
  if (!takes_format && section.format != nullptr && format &&
      (generator == nullptr || format->name.text != generator->ignored_format())) {
    context_.diagnostics.push_back(needless_format(transport->name, format->name));
  }
  InputConnector input{.source = std::move(source),
                       .format = takes_format ? build(format, "format", registry_.input_formats,
                                                      registry_.output_formats)
                                              : std::move(own_format)};
  if (!table || !input.format || !format) return;

  const Table& target = pipeline_.program.tables[*table];
  const std::string misfit = target.schema.empty() ? "" : input.format->check(target.schema);
  if (!misfit.empty()) {
    context_.diagnostics.push_back(
        {format->name.span, fmt::format("cannot read table \"{}\": {}", target.name, misfit)});
  }
  if (!input.source) return;
  if (generator != nullptr) bind_generator(*generator, target, transport->name.span);
  if (input.format->needs_history()) input.source->prefer_beginning();
  input.table = *table;
  input.signature =
      generator != nullptr
          ? component_signature(*transport, registry_.inputs)
          : transport->name.text + ", " + component_signature(*format, registry_.input_formats);
  apply_input_attributes(section, connector, target, pipeline_.settings, input,
                         context_.diagnostics);
  input.span = transport->name.span;
  input_names_.push_back(
      {target.name, section.name ? *section.name : transport->name, section.name != nullptr});
  input.local_name = input_names_.back().name.text;
  input.transport = transport->name.text;
  transports_.push_back(*transport);
  pipeline_.inputs.push_back(std::move(input));
}

void ConnectorReader::bind_generator(Generator& generator, const Table& table, const Span& span) {
  // A table without columns has a fault of its own.
  if (table.schema.empty()) return;
  context_.attempt([&] {
    generator.bind(
        {table.name, table.schema, pipeline_.settings.once, span, generators_, context_});
  });
  generators_.push_back(&generator);
}

void ConnectorReader::read_output(const ConfigNode& written, std::optional<size_t> view) {
  const ConfigNode connector = without_feldera_defaults(written);
  ConnectorSection section;
  output_section().read(section, connector, "an output", connector.span, context_);
  view = resolve_relation(section, false, view);
  const auto transport = read_component(section.transport, "transport");
  const auto format = format_of(section, transport, registry_.output_formats);
  OutputConnector output{.sink =
                             build(transport, "transport", registry_.outputs, registry_.inputs)};
  if (output.sink) output.format = output.sink->own_format(registry_);
  if (!output.format) {
    output.format = build(format, "format", registry_.output_formats, registry_.input_formats);
    if (output.sink && output.format) {
      output.format = output.sink->wrap_format(std::move(output.format));
    }
  } else if (section.format != nullptr && format) {
    context_.diagnostics.push_back(needless_format(transport->name, format->name));
  }
  if (!view) return;

  const View& source = pipeline_.program.views[*view];
  if (section.index != nullptr && !source.schema.empty()) {
    context_.attempt([&] { output.index = index_columns(source, *section.index); });
  }
  apply_output_attributes(section, connector, source, output, context_.diagnostics);
  const Span& named_at = section.relation ? section.relation->span : connector.span;
  context_.attempt([&] { refuse_local_view(source, named_at); });
  if (!output.sink || !output.format || !format) return;

  if (output.index.empty()) output.index = output.format->key_columns(source.schema);
  if (!pipeline_.settings.replica.is_alone()) output.sink->share(pipeline_.settings.replica);
  const SinkInfo info = output.sink->info();
  if (info.discards) output.format.reset();
  if (info.is_standard_output && format->name.text == registry_.default_format)
    printed_views_.insert(*view);
  output.view = *view;
  output.signature =
      transport->name.text + ", " + component_signature(*format, registry_.output_formats);
  output.span = transport->name.span;
  output.format_span = format->name.span;
  output_names_.push_back(
      {source.name, section.name ? *section.name : transport->name, section.name != nullptr});
  output.local_name = output_names_.back().name.text;
  output.transport = transport->name.text;
  transports_.push_back(*transport);
  pipeline_.outputs.push_back(std::move(output));
}

void ConnectorReader::print(size_t view, const Span& asked_at) {
  if (printed_views_.contains(view)) return;
  refuse_local_view(pipeline_.program.views[view], asked_at);
  ConfigNode connector{.kind = ConfigNode::Kind::Map, .span = asked_at};
  connector.entries.push_back(
      {"transport", asked_at, scalar_node(registry_.standard_output, asked_at)});
  read_output(connector, view);
}

void ConnectorReader::assign_names() {
  std::vector<std::pair<const Naming*, std::string*>> all;
  for (size_t i = 0; i < input_names_.size(); ++i) {
    all.emplace_back(&input_names_[i], &pipeline_.inputs[i].name);
  }
  for (size_t i = 0; i < output_names_.size(); ++i) {
    all.emplace_back(&output_names_[i], &pipeline_.outputs[i].name);
  }
  std::ranges::stable_partition(all, [](const auto& item) { return item.first->given; });

  // As in Feldera, a given name need only be unique within its table or view.
  std::map<std::string, std::set<std::string>> relations_by_name;
  for (const auto& [naming, name] : all) {
    if (!naming->given || relations_by_name[naming->name.text].insert(naming->relation).second) {
      continue;
    }
    context_.diagnostics.push_back(
        {naming->name.span, fmt::format("\"{}\" has two connectors named {}", naming->relation,
                                        naming->name.describe())});
  }
  std::map<std::string, size_t> uses;
  for (const auto& [naming, name] : all) {
    const std::string& text = naming->name.text;
    const bool stands_alone = naming->given && relations_by_name[text].size() == 1;
    const std::string base = stands_alone ? text : naming->relation + '.' + text;
    for (*name = base; uses[*name]++ > 0;) *name = fmt::format("{}-{}", base, uses[base]);
  }
}

std::optional<Component> ConnectorReader::read_component(const ConfigNode* node,
                                                         std::string_view role) const {
  if (node == nullptr) return std::nullopt;
  if (node->is_scalar()) return Component{*node, {}};
  ComponentSection section;
  const size_t faults_before = context_.diagnostics.size();
  component_section().read(section, *node, fmt::format("a {}", role), node->span, context_);
  if (section.name == nullptr) return std::nullopt;
  if (section.config != nullptr) return Component{*section.name, *section.config};
  if (context_.diagnostics.size() == faults_before) return Component{*section.name, {}};
  context_.diagnostics.back().hint = "options go under \"config\"";
  return std::nullopt;
}

template <class Format>
std::optional<Component> ConnectorReader::format_of(const ConnectorSection& section,
                                                    const std::optional<Component>& transport,
                                                    const Catalog<Format>& catalog) const {
  if (section.format != nullptr) return read_component(section.format, "format");
  if (!transport) return std::nullopt;
  const ConfigEntry* path = transport->config.find("path");
  if (path == nullptr) path = transport->config.find("key");
  const auto& by_suffix = registry_.formats_by_suffix;
  const auto suggested = by_suffix.find(suffix_of_path(path != nullptr ? path->value.text : ""));
  const bool fits = suggested != by_suffix.end() && catalog.find(suggested->second.name) != nullptr;
  return written_as(fits ? suggested->second : FormatChoice{registry_.default_format},
                    transport->name.span);
}

template <class Product, class Opposite>
std::unique_ptr<Product> ConnectorReader::build(const std::optional<Component>& component,
                                                std::string_view role,
                                                const Catalog<Product>& catalog,
                                                const Catalog<Opposite>& opposite) const {
  if (!component) return nullptr;
  const ConfigNode& name = component->name;
  if (const auto* entry = catalog.find(name.text)) {
    return entry->make(entry->options, component->config, fmt::format("{} \"{}\"", role, name.text),
                       name.span, context_);
  }
  Diagnostic& fault = context_.diagnostics.emplace_back(
      unknown_component(name, role, catalog.names(), opposite.find(name.text) != nullptr));
  if (const auto preset = registry_.formats_by_suffix.find(name.text);
      preset != registry_.formats_by_suffix.end() && catalog.find(preset->second.name) != nullptr) {
    fault.hint = "write " + spelled_out(preset->second);
  }
  return nullptr;
}

std::optional<size_t> ConnectorReader::resolve_relation(const ConnectorSection& section,
                                                        bool is_table,
                                                        std::optional<size_t> enclosing) const {
  if (section.relation == nullptr || names_ == nullptr) return enclosing;
  const ConfigNode& name = *section.relation;
  std::optional<size_t> named;
  context_.attempt([&] {
    named = is_table ? names_->table(name.text, name.span) : names_->view(name.text, name.span);
    if (!enclosing || named == enclosing) return;
    throw DiagnosticError(name.span,
                          fmt::format("this WITH clause does not belong to {}", name.describe()),
                          "remove the key, or move the connector");
  });
  return enclosing ? enclosing : named;
}

}  // namespace frun
