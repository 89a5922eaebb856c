#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/full_registry.hpp"
#include "cli/infer_sample.hpp"
#include "cli/infer_spec.hpp"
#include "core/connector/decompressor.hpp"
#include "core/connector/registry.hpp"
#include "core/connector/text_input.hpp"
#include "core/connector/transcoder.hpp"
#include "core/data/text_scanner.hpp"
#include "core/runtime/warnings.hpp"

namespace frun {
namespace {

constexpr std::string_view kKafkaScheme = "kafka://";

void add_inferred_option(SpecComponent& component, const std::string& key,
                         const std::string& value) {
  if (std::ranges::count(component.options, key, &SpecComponent::Option::key) == 0) {
    component.options.push_back({key, value});
  }
}

struct InferSource {
  SpecComponent transport;
  /// The file's or the topic's, without a suffix of compression.
  std::filesystem::path name;
};

InferSource topic_source(std::string brokers, const std::string& topic) {
  if (brokers.empty() || topic.empty() || absl::StrContains(brokers, '@')) {
    throw DiagnosticError({}, "a topic is written kafka://HOST:PORT/TOPIC",
                          "give credentials with --transport-option");
  }
  return {
      {"kafka_input",
       {{"bootstrap.servers", std::move(brokers)}, {"topic", topic}, {"start_from", "earliest"}}},
      plain_sql_name(topic)};
}

InferSource locate_source(const InferArguments& arguments) {
  const std::string& source = arguments.source;
  if (!arguments.brokers.empty()) return topic_source(arguments.brokers, source);
  if (source.starts_with(kKafkaScheme)) {
    const size_t slash = std::min(source.find('/', kKafkaScheme.size()), source.size());
    return topic_source(source.substr(kKafkaScheme.size(), slash - kKafkaScheme.size()),
                        source.substr(std::min(slash + 1, source.size())));
  }
  if (source == "-") return {{"stdin_input"}, "records"};
  const auto name_of = [](std::string_view path) {
    return std::filesystem::path(without_compression_suffix(path)).filename();
  };
  const size_t scheme = source.find("://");
  if (scheme == std::string::npos || source.starts_with("file://"))
    return {{"file_input", {{"path", source}}}, name_of(source)};
  const std::string address = source.substr(0, source.find_first_of("?#"));
  const size_t path = std::min(address.find('/', scheme + 3), address.size());
  return {{"url_input", {{"path", source}}}, name_of(address.substr(path))};
}

/// By what the bytes start with, and else by the name.
std::string detect_format(const std::filesystem::path& name, std::string_view head) {
  constexpr size_t kHeadSize = 4096;
  const std::string text = to_utf8(head.substr(0, kHeadSize), {});
  if (head.starts_with("Obj\x01") || text.starts_with('\0')) return "avro";
  const std::string suffix = absl::AsciiStrToLower(name.extension().string());
  if (suffix == ".csv" || suffix == ".tsv") return "csv";
  if (suffix == ".avro") return "avro";
  const std::string_view start = trim_ascii_space(without_byte_order_mark(text));
  if (start.starts_with('{') || start.starts_with('[')) return "json";
  if (start.starts_with('<')) return "xml";
  if (suffix == ".json" || suffix == ".jsonl" || suffix == ".ndjson") return "json";
  if (start.starts_with("PK\x03\x04")) {
    throw RunError("the input is a ZIP archive or a spreadsheet; unpack it, or save it as CSV");
  }
  if (start.starts_with("PAR1"))
    throw RunError("the input is Parquet; convert it to CSV, JSON or Avro");
  if (start.find('\0') != std::string_view::npos) {
    throw RunError(
        "the input is binary, in no format that shows at its start; name one with --format");
  }
  return "csv";
}

/// Marks the secrets, and makes paths absolute, since a spec's start at its own folder.
void prepare_inferred_option(SpecComponent::Option& option, const OptionSet& declared) {
  const auto found = std::ranges::find(declared.options, option.key, &OptionSet::Option::name);
  const bool is_url = absl::StrContains(option.value, "://");
  const bool is_declared = found != declared.options.end();
  const bool is_address = option.key == "path" || absl::StrContains(option.key, "url");
  // An address is declared secret for what it may hold, which shows here.
  option.is_secret =
      has_credentials(option.value) ||
      (!(is_url && is_address) && (is_declared ? found->secret : names_credential(option.key)));
  if (!is_url && is_declared && !option.value.empty() &&
      (option.key == "path" || found->type == OptionType<std::filesystem::path>::name({}))) {
    option.value = std::filesystem::absolute(option.value).string();
  }
}

template <class Product>
std::unique_ptr<Product> build_component(const Catalog<Product>& catalog, std::string_view role,
                                         SpecComponent& component) {
  const auto* entry = catalog.find(component.name);
  if (entry == nullptr) {
    std::string known;
    for (const auto& other : catalog.entries())
      known += (known.empty() ? "" : ", ") + other.options.name;
    throw DiagnosticError({}, fmt::format("there is no {} \"{}\"", role, component.name),
                          "use one of: " + known);
  }
  ConfigNode config{.kind = ConfigNode::Kind::Map};
  for (SpecComponent::Option& option : component.options) {
    prepare_inferred_option(option, entry->options);
    ConfigNode value{ConfigNode::Kind::Scalar, option.is_secret, option.value};
    if (option.is_list()) value = parse_json_config(option.value);
    config.entries.push_back({option.key, {}, std::move(value)});
  }
  Diagnostics faults;
  auto product = entry->make(entry->options, config, fmt::format("{} \"{}\"", role, component.name),
                             {}, {{}, faults});
  if (!product) throw DiagnosticError(std::move(faults));
  return product;
}

/// A format's errors name its options as a spec has them.
InferredTable infer_with_hint(InputFormat& format, const Sample& sample) {
  try {
    return format.infer(sample);
  } catch (const RunError& error) {
    if (!absl::StrContains(error.what(), "set `")) throw;
    throw RunError(
        fmt::format("{}\n  hint: an option is given as --option KEY=VALUE", error.what()));
  }
}

InferredTable infer_table(InputFormat& format, SampledBytes bytes, size_t records) {
  Sample sample{
      .is_messages = bytes.is_messages, .is_cut_off = bytes.is_cut_off, .max_records = records};
  const std::optional<std::string> encoding = format.text_encoding();
  for (std::string& piece : bytes.pieces) {
    if (encoding) piece = to_utf8(piece, *encoding);
    piece.append(kChunkPadding, '\0');
    sample.pieces.emplace_back(piece.data(), piece.size() - kChunkPadding);
  }
  format.attach({.warn = [](std::string_view text) { warn(text, {}); }});
  InferredTable table = infer_with_hint(format, sample);
  if (table.columns.empty()) throw RunError("the input's records have no fields");
  if (table.records != 0 && (bytes.has_more || table.records >= records)) {
    for (InferredColumn& column : table.columns) column.field.nullable = true;
    table.notes.push_back(fmt::format(
        "The types fit the first {} record{}, so no column is NOT NULL. --rows reads more.",
        table.records, table.records == 1 ? "" : "s"));
  }
  return table;
}

void settle_day_and_month(InferredTable& table, std::optional<bool> day_first) {
  for (InferredColumn& column : table.columns) {
    if (!column.ambiguous_date) continue;
    const AmbiguousDate& date = *column.ambiguous_date;
    if (day_first) {
      column.field.type = {date.type};
      column.date_format = *day_first ? date.day_first : date.month_first;
      continue;
    }
    table.notes.push_back(fmt::format(
        "Column \"{}\" is left as text, because day and month are ambiguous in \"{}\". Infer with "
        "--dates day-first or --dates month-first, or make it a {} with `date_format` \"{}\" or "
        "\"{}\".",
        excerpt(column.field.name), date.example, DataType{date.type}.to_string(), date.day_first,
        date.month_first));
  }
}

void note_secrets(const SpecComponent& component, InferredTable& table) {
  for (const SpecComponent::Option& option : component.options) {
    if (!option.is_secret) continue;
    table.notes.push_back(fmt::format(
        "The {} may hold credentials, so give it as {}, in the environment or with --set.",
        option.key, parameter_for(option)));
  }
}

}  // namespace

int infer_command(const Arguments& all) {
  const InferArguments& arguments = all.infer;
  const ConnectorRegistry& registry = full_registry();

  auto [transport, name] = locate_source(arguments);
  for (const auto& [key, value] : arguments.transport_options) {
    std::erase_if(transport.options,
                  [&wanted = key](const auto& option) { return option.key == wanted; });
    transport.options.push_back({key, value});
  }
  SpecComponent format{arguments.format};
  for (const auto& [key, value] : arguments.options) {
    if (key == "columns" || key == "date_format") {
      throw DiagnosticError({}, fmt::format("infer finds `{}` itself", key),
                            "use --dates, or edit the spec that it prints");
    }
    format.options.push_back({key, value});
    if (format.name.empty() && (key == "proto_file" || key == "descriptor_file"))
      format.name = "protobuf";
  }

  SampledBytes bytes =
      sample_source(*build_component(registry.inputs, "transport", transport), arguments.rows);
  if (bytes.pieces.empty() || bytes.pieces[0].empty()) throw RunError("the input is empty");
  if (format.name.empty()) format.name = detect_format(name, bytes.pieces[0]);
  InferredTable table = infer_table(*build_component(registry.input_formats, "format", format),
                                    std::move(bytes), arguments.rows);
  for (const auto& [key, value] : table.options) add_inferred_option(format, key, value);
  settle_day_and_month(table, arguments.day_first);
  note_secrets(transport, table);
  note_secrets(format, table);

  const std::string stem = arguments.table.empty() ? name.stem().string() : arguments.table;
  print_result(
      inferred_spec(plain_sql_name(stem.empty() ? "records" : stem), table, transport, format));
  for (const std::string& note : table.notes) inform("note: " + note);
  return kExitDone;
}

}  // namespace frun
