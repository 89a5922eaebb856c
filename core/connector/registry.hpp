#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/connector/format_choice.hpp"
#include "core/connector/input_format.hpp"
#include "core/connector/options.hpp"
#include "core/connector/output_format.hpp"
#include "core/connector/repartition.hpp"
#include "core/connector/sink.hpp"
#include "core/connector/source.hpp"

namespace frun {

/// The registered kinds of one Product: Source, Sink, InputFormat or OutputFormat.
template <class Product>
class Catalog {
 public:
  struct Entry {
    OptionSet options;
    /// Takes the arguments of OptionSet::read. Null if the options have a fault.
    std::unique_ptr<Product> (*make)(const OptionSet&, const ConfigNode&, std::string_view subject,
                                     const Span& owner, const OptionContext&);
    /// The keys of the maps that its options hold, for the reference.
    std::vector<const OptionSet*> nested;
  };

  template <class T, class Options>
  void add(const ConnectorSpec<Options>& spec, std::vector<const OptionSet*> nested = {}) {
    entries_.push_back({spec.options(), &make<T, Options>, std::move(nested)});
  }

  /// In the order of registration.
  const std::vector<Entry>& entries() const { return entries_; }

  std::vector<std::string> names() const {
    std::vector<std::string> all;
    for (const Entry& entry : entries_) all.push_back(entry.options.name);
    return all;
  }

  /// Null for an unknown name.
  const Entry* find(std::string_view name) const {
    for (const Entry& entry : entries_) {
      if (entry.options.name == name) return &entry;
    }
    return nullptr;
  }

  /// Builds `name` from options in JSON, or throws a DiagnosticError.
  std::unique_ptr<Product> create(std::string_view name, std::string json = "{}") const {
    const Entry* entry = find(name);
    if (entry == nullptr) throw DiagnosticError({}, std::string(name) + " is not registered");
    const ConfigNode config = parse_json_config(std::move(json));
    Diagnostics faults;
    auto product = entry->make(entry->options, config, name, config.span, {{}, faults});
    if (!product) throw DiagnosticError(std::move(faults));
    return product;
  }

 private:
  template <class T, class Options>
  static std::unique_ptr<Product> make(const OptionSet& set, const ConfigNode& config,
                                       std::string_view subject, const Span& owner,
                                       const OptionContext& context) {
    Options options{};
    if (!set.read(&options, config, subject, owner, context)) return nullptr;
    return std::make_unique<T>(std::move(options));
  }

  std::vector<Entry> entries_;
};

/// Every transport and format, by name. Each T is constructed from its validated Options.
struct ConnectorRegistry {
  Catalog<Source> inputs;
  Catalog<Sink> outputs;
  Catalog<InputFormat> input_formats;
  Catalog<OutputFormat> output_formats;

  // What core needs where a spec names nothing. Formats and transports set these as they register.

  /// For a path with no known suffix, and for --print.
  std::string default_format;
  /// By suffix, in lower case and without the dot.
  std::map<std::string, FormatChoice> formats_by_suffix;
  /// Reads the rows that the output format of its name writes under --final.
  FormatChoice plain_rows;
  /// The transport of --print.
  std::string standard_output;
  /// Nothing if the request names no brokers, or after a fault. Touches nothing.
  std::optional<TopicEnds> (*make_topic)(const ConnectorRegistry&, const TopicRequest&) = nullptr;

  template <class T, class Options>
  void add_input(const ConnectorSpec<Options>& spec, std::vector<const OptionSet*> nested = {}) {
    inputs.add<T>(spec, std::move(nested));
  }
  template <class T, class Options>
  void add_output(const ConnectorSpec<Options>& spec) {
    outputs.add<T>(spec);
  }
  template <class T, class Options>
  void add_input_format(const ConnectorSpec<Options>& spec) {
    input_formats.add<T>(spec);
  }
  template <class T, class Options>
  void add_output_format(const ConnectorSpec<Options>& spec) {
    output_formats.add<T>(spec);
  }
};

}  // namespace frun
