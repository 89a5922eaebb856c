#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/connector/options.hpp"
#include "core/data/types.hpp"

namespace frun {

class Phrase;
struct NamedFieldSettings;

enum class Strategy : uint8_t { Increment, Uniform, Zipf, Phrase };

/// How to generate a column or a part of one, as it was written. What it means depends on the type.
struct FieldSettings {
  Strategy strategy = Strategy::Increment;
  /// Only for Strategy::Phrase.
  const Phrase* phrase = nullptr;
  /// A list of two scalars.
  std::optional<ConfigNode> range;
  /// A list that is not empty.
  std::optional<ConfigNode> values;
  int64_t scale = 1;
  double exponent = 1;
  uint32_t null_percentage = 0;
  std::vector<NamedFieldSettings> fields;
  std::shared_ptr<const FieldSettings> key;
  std::shared_ptr<const FieldSettings> value;

  /// Where they start, and where each is written.
  Span span;
  std::vector<std::pair<std::string, Span>> key_spans;

  /// Throws a DiagnosticError that points at the setting `name`, or without one at all of them.
  [[noreturn]] void fail(std::string_view name, std::string message, std::string hint = {}) const;
};

struct NamedFieldSettings {
  std::string name;
  Span name_span;
  FieldSettings settings;
};

const ConnectorSpec<FieldSettings>& field_settings_spec();

/// Reads a map from names to settings.
std::vector<NamedFieldSettings> read_named_settings(const ConfigNode& map,
                                                    const OptionContext& context);

/// The position of the field that `name` names. Throws a DiagnosticError if there is none.
size_t find_named_field(std::span<const Field> fields, const std::string& name, const Span& span);

/// For each of `fields`, its settings. One that has none gets the defaults, placed at `owner`.
std::vector<FieldSettings> match_settings(std::span<const Field> fields,
                                          const std::vector<NamedFieldSettings>& named,
                                          const Span& owner);

}  // namespace frun
