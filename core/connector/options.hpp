#pragma once

#include <concepts>
#include <filesystem>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/connector/config.hpp"

// Options are declared once, as members of a struct. Reading, did-you-mean and the reference page
// all walk that declaration.

namespace frun {

/// Bounds on an integer option, within those of its type.
struct Bounds {
  int64_t min = std::numeric_limits<int64_t>::min();
  int64_t max = std::numeric_limits<int64_t>::max();
};
inline Bounds at_least(int64_t min) { return {.min = min}; }
inline Bounds between(int64_t min, int64_t max) { return {min, max}; }

/// Where options are read.
struct OptionContext {
  /// Relative paths start here.
  std::filesystem::path folder;
  Diagnostics& diagnostics;
  /// If given, learns where the values of secret options are written.
  std::vector<Span>* secret_spans = nullptr;

  /// Calls `action`, and keeps the faults of a DiagnosticError that it throws. False if it threw.
  bool attempt(const std::function<void()>& action) const;
};

/// Lets a validation hook see what was written, and point at it.
class OptionCheck {
 public:
  struct Given {
    std::string_view name;
    const ConfigEntry* entry;
  };

  OptionCheck(const std::vector<Given>& given, const Span& owner, Diagnostics& diagnostics)
      : given_(given), owner_(owner), diagnostics_(diagnostics) {}

  /// What was written for an option (under its name or an alias) or another key; null if nothing.
  const ConfigEntry* given(std::string_view name) const;
  /// Reports a fault at the option `name`, or at the options' owner if it was not given.
  void fail(std::string_view name, std::string message, std::string hint = {}) const;

 private:
  const std::vector<Given>& given_;
  const Span& owner_;
  Diagnostics& diagnostics_;
};

/// The declared keys of one map, without the type of the struct that they fill.
struct OptionSet {
  struct Option {
    std::string name;
    std::string description;
    /// For the reference, such as "string".
    std::string type;
    /// Empty where the option has no default to show.
    std::string default_text;
    /// Throws a DiagnosticError for a bad value.
    std::function<void(void* options, const ConfigNode&, const OptionContext&)> read;
    std::vector<std::string> aliases;
    bool required = false;
    bool secret = false;
    bool tuning = false;
    bool spec_only = false;
  };
  struct Example {
    std::string title;
    std::string json;
  };
  struct Refused {
    std::string name;
    std::string hint;
  };

  std::string name;
  std::string summary;
  std::vector<Option> options;
  std::vector<Example> examples;
  std::vector<Refused> refused;
  std::string other_keys_description;
  std::function<bool(void* options, const ConfigEntry&)> read_other_key;
  std::function<std::vector<std::string>()> other_key_names;
  std::function<void(void* options, const OptionCheck&)> validate;

  /// By its name or an alias; null if there is none.
  const Option* find(std::string_view key) const;

  /// Fills `target`, the struct that the set was declared for, from a map or from null, and
  /// reports every fault. Messages call the map's owner `subject` (`transport "file_input"`),
  /// and point at `owner` for what is missing. False if there was a fault.
  bool read(void* target, const ConfigNode& map, std::string_view subject, const Span& owner,
            const OptionContext& context) const;
};

/// How a member of type T is read and shown.
template <class T>
struct OptionType;

#define FRUN_DECLARE_OPTION_TYPE(T)                                 \
  template <>                                                       \
  struct OptionType<T> {                                            \
    static std::string name(Bounds bounds);                         \
    static T read(const ConfigNode&, Bounds, const OptionContext&); \
    static std::string show(const T& value);                        \
  }
FRUN_DECLARE_OPTION_TYPE(bool);
FRUN_DECLARE_OPTION_TYPE(int64_t);
/// One ASCII character. The two characters `\t` also stand for a tab.
FRUN_DECLARE_OPTION_TYPE(char);
FRUN_DECLARE_OPTION_TYPE(std::string);
/// Not empty. May be a `file://` URL. A relative one is joined to the spec's folder.
FRUN_DECLARE_OPTION_TYPE(std::filesystem::path);
/// A single string reads as a list of one.
FRUN_DECLARE_OPTION_TYPE(std::vector<std::string>);
#undef FRUN_DECLARE_OPTION_TYPE

template <std::integral T>
struct OptionType<T> {
  using Wide = OptionType<int64_t>;
  using Limits = std::numeric_limits<T>;

  static std::string name(Bounds bounds) { return Wide::name(bounds); }
  static T read(const ConfigNode& node, Bounds bounds, const OptionContext& context) {
    if (std::cmp_less(bounds.min, Limits::min())) bounds.min = static_cast<int64_t>(Limits::min());
    if (std::cmp_less(Limits::max(), bounds.max)) bounds.max = static_cast<int64_t>(Limits::max());
    return static_cast<T>(Wide::read(node, bounds, context));
  }
  static std::string show(T value) { return std::to_string(value); }
};

template <class T>
struct OptionType<std::optional<T>> : OptionType<T> {
  static std::string show(const std::optional<T>& value) {
    return value ? OptionType<T>::show(*value) : std::string();
  }
};

/// Declares the options of a transport, a format or a section of the spec. Types and defaults
/// come from the members of `Options`: bool, integers, char, std::string, std::filesystem::path,
/// std::vector<std::string>, and std::optional of those. A null value counts as not given.
template <class Options>
class ConnectorSpec {
 public:
  ConnectorSpec(std::string name, std::string summary) {
    set_.name = std::move(name);
    set_.summary = std::move(summary);
  }

  template <class T, class Owner>
  ConnectorSpec& optional(std::string name, T Owner::*member, std::string description,
                          Bounds bounds = {}) {
    return add(std::move(name), std::move(description), OptionType<T>::name(bounds),
               OptionType<T>::show(defaults_.*member),
               [member, bounds](void* options, const ConfigNode& node, const OptionContext& at) {
                 cast(options).*member = OptionType<T>::read(node, bounds, at);
               });
  }

  template <class T, class Owner>
  ConnectorSpec& required(std::string name, T Owner::*member, std::string description,
                          Bounds bounds = {}) {
    return optional(std::move(name), member, std::move(description), bounds).required();
  }

  /// One of named values: `.choice("mode", &Options::mode, "...", {{"blob", Mode::Blob}, ...})`.
  /// The member may be a std::optional.
  template <class T, class Owner>
  ConnectorSpec& choice(std::string name, T Owner::*member, std::string description,
                        std::vector<std::pair<const char*, std::type_identity_t<T>>> choices) {
    std::vector<std::string> names;
    std::string type;
    std::string default_text;
    for (const auto& [text, value] : choices) {
      names.emplace_back(text);
      type += (type.empty() ? "`" : ", `") + names.back() + '`';
      if (default_text.empty() && value == defaults_.*member) default_text = text;
    }
    return add(std::move(name), std::move(description), std::move(type), std::move(default_text),
               [member, choices, names](void* options, const ConfigNode& node,
                                        const OptionContext& /*context*/) {
                 cast(options).*member = choices[node.as_choice(names)].second;
               });
  }

  /// An option of any shape. `parse(Options&, const ConfigNode&)` throws a DiagnosticError for a
  /// fault, as ConfigNode's `as_` functions do. It may take the OptionContext as a third argument.
  /// `type` is for the reference.
  template <class Parse>
  ConnectorSpec& custom(std::string name, std::string type, std::string description, Parse parse) {
    return add(std::move(name), std::move(description), std::move(type), {},
               [parse](void* options, const ConfigNode& node, const OptionContext& context) {
                 if constexpr (std::is_invocable_v<Parse, Options&, const ConfigNode&>) {
                   parse(cast(options), node);
                 } else {
                   parse(cast(options), node, context);
                 }
               });
  }

  /// The option declared last must be given.
  ConnectorSpec& required() {
    set_.options.back().required = true;
    set_.options.back().default_text.clear();
    return *this;
  }
  /// Another name for the option declared last.
  ConnectorSpec& alias(std::string name) {
    set_.options.back().aliases.push_back(std::move(name));
    return *this;
  }
  /// The option declared last holds credentials, which no message may show.
  ConnectorSpec& secret() {
    set_.options.back().secret = true;
    return *this;
  }
  /// The option declared last has no say in the rows, so it may change while state is kept. Only
  /// the options of formats and generators are compared.
  ConnectorSpec& tuning() {
    set_.options.back().tuning = true;
    return *this;
  }
  /// The option declared last leads to other servers or folders, so no request may give it.
  ConnectorSpec& spec_only() {
    set_.options.back().spec_only = true;
    return *this;
  }

  /// Keys that are refused as "not supported", not as unknown.
  ConnectorSpec& unsupported(std::initializer_list<const char*> names, const char* hint = "") {
    for (const char* name : names) set_.refused.push_back({name, hint});
    return *this;
  }

  /// Takes each key that is not declared. `read(Options&, const ConfigEntry&)` returns false for
  /// one that it does not know either, and throws a DiagnosticError for a bad value. `names` adds
  /// candidates for did-you-mean.
  template <class Read>
  ConnectorSpec& other_keys(std::string description, Read read,
                            std::function<std::vector<std::string>()> names = {}) {
    set_.other_keys_description = std::move(description);
    set_.read_other_key = [read](void* options, const ConfigEntry& entry) -> bool {
      return read(cast(options), entry);
    };
    set_.other_key_names = std::move(names);
    return *this;
  }

  /// `hook(Options&, const OptionCheck&)` runs once all options have been read without a fault.
  template <class Hook>
  ConnectorSpec& validate(Hook hook) {
    set_.validate = [hook](void* options, const OptionCheck& check) { hook(cast(options), check); };
    return *this;
  }

  /// Appears in the reference, and is validated by a test.
  ConnectorSpec& example(std::string title, std::string json) {
    set_.examples.push_back({std::move(title), std::move(json)});
    return *this;
  }

  const OptionSet& options() const { return set_; }

  /// As OptionSet::read.
  bool read(Options& target, const ConfigNode& map, std::string_view subject, const Span& owner,
            const OptionContext& context) const {
    return set_.read(&target, map, subject, owner, context);
  }

 private:
  static Options& cast(void* options) { return *static_cast<Options*>(options); }

  ConnectorSpec& add(std::string name, std::string description, std::string type,
                     std::string default_text, decltype(OptionSet::Option::read) read) {
    set_.options.push_back({std::move(name), std::move(description), std::move(type),
                            std::move(default_text), std::move(read)});
    return *this;
  }

  OptionSet set_;
  Options defaults_{};
};

}  // namespace frun
