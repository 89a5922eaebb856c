#include "core/plan/bind/definitions.hpp"

#include <fmt/core.h>

#include "core/functions/coercion.hpp"
#include "core/functions/user_calls.hpp"
#include "core/plan/bind/faults.hpp"

namespace frun::binder {
namespace {

template <class Entry>
Entry& add_definition(std::map<std::string, Entry>& entries, std::string_view kind,
                      const ast::Name& name) {
  const auto [entry, added] = entries.try_emplace(name.text);
  if (!added) {
    throw DiagnosticError(name.span, fmt::format("{} \"{}\" is defined twice", kind, name.text));
  }
  return entry->second;
}

std::string parameter_list(const Schema& parameters) {
  std::string text;
  for (const Field& parameter : parameters) {
    text += (text.empty() ? "" : ", ") + parameter.name + " " + parameter.type.to_string();
  }
  return text;
}

}  // namespace

ExprPtr Definitions::call(const ast::Name& name, std::vector<ExprPtr> args,
                          const Span& span) const {
  const auto& [parameters, make, is_being_defined] = functions_.at(name.text);
  if (is_being_defined) refuse(span, "a function that calls itself");
  if (!make) abandon();
  const auto reject = [&](const std::string& message, const Schema& takes) {
    throw DiagnosticError(
        span, message, fmt::format("it is declared as {}({})", name.text, parameter_list(takes)));
  };
  if (args.size() != parameters.size()) {
    reject(fmt::format("{} takes {} argument{}, not {}", name.text, parameters.size(),
                       parameters.size() == 1 ? "" : "s", args.size()),
           parameters);
  }
  for (size_t i = 0; i < args.size(); ++i) {
    try {
      args[i] = implicit_cast(args[i], parameters[i].type);
    } catch (const DiagnosticError& error) {
      reject(fmt::format("argument {} of {}: {}", i + 1, name.text, error.diagnostics()[0].message),
             parameters);
    }
    if (parameters[i].nullable) continue;
    args[i] = require_not_null(args[i], fmt::format("argument {} of {}", i + 1, name.text), span);
  }
  return make(std::move(args), span);
}

const DataType* Definitions::find_type(const std::string& name) const {
  const auto found = types_.find(name);
  if (found == types_.end()) return nullptr;
  if (!found->second) abandon();
  return &*found->second;
}

std::vector<std::string> Definitions::type_names() const {
  std::vector<std::string> names;
  names.reserve(types_.size());
  for (const auto& entry : types_) names.push_back(entry.first);
  return names;
}

std::optional<DataType>& Definitions::add_type(const ast::Name& name) {
  return add_definition(types_, "type", name);
}

Definitions::Function& Definitions::add_function(const ast::Name& name) {
  return add_definition(functions_, "function", name);
}

}  // namespace frun::binder
