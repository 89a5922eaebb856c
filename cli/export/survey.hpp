#pragma once

#include <array>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "core/spec/remote_values.hpp"

namespace frun {

/// One scalar of a spec or of a WITH clause.
struct Setting {
  /// The top-level key that it stands under.
  std::string section;
  /// The transport or the format whose `config` holds it, and a number that only that one has.
  std::string component;
  size_t component_number = 0;
  /// Its key in that `config`, or else in its section.
  std::string option;
  /// The nearest key around it.
  std::string key;
  std::string written;
  /// With its references replaced, some of them by kRemoteValue.
  std::string text;
  /// The option's key and the start of its value, where a fault of the scalar may also point.
  std::array<Span, 2> option_spans;
  Span span;

  ConfigNode node() const { return {.kind = ConfigNode::Kind::Scalar, .text = text, .span = span}; }
};

/// A parameter, or a variable of the environment that a reference reads.
struct SpecVariable {
  std::string name;
  bool is_parameter = false;
  bool is_secret = false;
  /// The spec gives it no value, so it is looked for in the environment.
  bool is_read = false;
  /// A pod must be given its value.
  bool is_required = false;
  std::string description;
  /// As it is written.
  std::optional<ConfigNode> fallback;
  /// By --set.
  std::optional<std::string> assigned;
};

/// The file of a `${file:}` or a `${secret:}`.
struct ReferencedFile {
  std::filesystem::path path;
  Span span;
};

/// A spec that is to run on another machine, and all that it needs there. It is loaded without this
/// machine's environment and without the files of references, so it holds none of their values.
///
/// An option with such a value is checked with the first stand-in that it accepts.
class Survey final : private RemoteValues {
 public:
  /// `provided` are the variables that the platform sets. Faults go to `spec.faults`.
  Survey(const Arguments& arguments, std::set<std::string> provided);

  /// The first setting of an option that is not a connector's; null if it is not given.
  const Setting* find(std::string_view section, std::string_view option = {}) const;
  /// The settings of `option` in the same transport or format as `other`.
  std::vector<const Setting*> beside(const Setting& other, std::string_view option) const;
  std::string description() const;

  bool provides(const std::string& name) const override { return provided_.contains(name); }
  void refuse(Span span, std::string message, std::string hint);

  /// Its `deploy` has the flags applied over it.
  Spec spec;
  std::vector<Setting> settings;
  /// Parameters first, in written order.
  std::vector<SpecVariable> variables;
  std::vector<ReferencedFile> referenced_files;

 private:
  void declare(const std::string& name, const ParameterSection& section,
               const std::optional<std::string>& assigned) override;
  void read_variable(const std::string& name, bool has_default) override;
  void read_file(const std::filesystem::path& path, const Span& span) override;
  void settle(const std::string& section, const ConfigNode& written, ConfigNode& expanded) override;

  void load(const Arguments& arguments);
  SpecVariable& variable(const std::string& name);
  void visit(const Setting& place, const ConfigNode& written, ConfigNode& expanded);
  void put_stand_in(ConfigNode& scalar);
  bool advance_refused_stand_ins();
  void refuse_unknown_values();

  std::set<std::string> provided_;
  std::map<std::string, size_t> variable_positions_;
  size_t components_ = 0;
  /// For each setting with a remote value, by its position: which stand-in it has.
  std::map<size_t, size_t> stand_ins_;
};

}  // namespace frun
