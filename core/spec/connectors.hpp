#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/connector/generator.hpp"
#include "core/connector/registry.hpp"
#include "core/spec/names.hpp"
#include "core/spec/pipeline.hpp"
#include "core/spec/sections.hpp"

namespace frun {

/// Builds a pipeline's connectors from their maps in the spec and in WITH clauses. It reports
/// every fault, and leaves out a connector that has one.
class ConnectorReader {
 public:
  /// `names` is null if the SQL could not be read; connectors are then only checked.
  ConnectorReader(const ConnectorRegistry& registry, const RelationNames* names, Pipeline& pipeline,
                  const OptionContext& context)
      : registry_(registry), names_(names), pipeline_(pipeline), context_(context) {}

  /// An item of the spec's `connectors`.
  void read_listed(const ConfigNode& connector);
  /// `table` and `view` are those of the WITH clause, if the connector is in one.
  void read_input(const ConfigNode& written, std::optional<size_t> table);
  void read_output(const ConfigNode& written, std::optional<size_t> view);

  /// Writes `view` to standard output in the default format, unless a connector does that already.
  void print(size_t view, const Span& asked_at);

  /// Gives each connector a name that no other has. Called last.
  void assign_names();

  /// Those of the connectors, in the order of reading.
  std::span<const Component> transports() const { return transports_; }
  bool has_all_inputs() const { return pipeline_.inputs.size() == inputs_seen_; }

 private:
  struct Naming {
    std::string relation;
    /// Its `name` attribute, or without one its transport's name.
    ConfigNode name;
    bool given = false;
  };

  std::optional<Component> read_component(const ConfigNode* node, std::string_view role) const;
  /// Its `format`, or else the one of `catalog` that its path suggests.
  template <class Format>
  std::optional<Component> format_of(const ConnectorSection& section,
                                     const std::optional<Component>& transport,
                                     const Catalog<Format>& catalog) const;
  template <class Product, class Opposite>
  std::unique_ptr<Product> build(const std::optional<Component>& component, std::string_view role,
                                 const Catalog<Product>& catalog,
                                 const Catalog<Opposite>& opposite) const;
  void bind_generator(Generator& generator, const Table& table, const Span& span);
  std::optional<size_t> resolve_relation(const ConnectorSection& section, bool is_table,
                                         std::optional<size_t> enclosing) const;

  const ConnectorRegistry& registry_;
  const RelationNames* names_;
  Pipeline& pipeline_;
  const OptionContext& context_;
  std::vector<Naming> input_names_;
  std::vector<Naming> output_names_;
  std::vector<Generator*> generators_;
  std::set<size_t> printed_views_;
  std::vector<Component> transports_;
  size_t inputs_seen_ = 0;
};

}  // namespace frun
