#include "core/plan/bind/user_definitions.hpp"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include "core/functions/native/native_call.hpp"
#include "core/functions/user_calls.hpp"
#include "core/plan/bind/expressions.hpp"
#include "core/plan/bind/faults.hpp"
#include "core/plan/bind/types.hpp"

namespace frun::binder {
namespace {

using CallMaker = decltype(Definitions::Function::make);

/// Each call copies the body, in which other functions are already written out.
constexpr size_t kMaxFunctionParts = 10'000;

/// Feldera supplies the body of a function whose name starts so.
constexpr std::string_view kJsonDecoderPrefix = "jsonstring_as_";

/// Counts no further than just past `limit`.
size_t count_parts(const Expr& expr, size_t limit) {
  size_t parts = 1 + (expr.lambda ? count_parts(*expr.lambda, limit) : 0);
  for (const ExprPtr& arg : expr.args) {
    if (parts <= limit) parts += count_parts(*arg, limit - parts);
  }
  return parts;
}

void refuse_recursive_type(const ast::Type& definition, const std::string& name) {
  for (std::vector<const ast::Type*> pending{&definition}; !pending.empty();) {
    const ast::Type& type = *pending.back();
    pending.pop_back();
    if (type.name == name) refuse(type.span, "a type that contains itself");
    pending.insert(pending.end(), type.elements.begin(), type.elements.end());
    for (const ast::Field& field : type.fields) pending.push_back(field.type);
  }
}

Definitions::Function record_constructor(const DataType& type) {
  Definitions::Function constructor;
  std::vector<std::string> names;
  for (const Field& field : type.fields()) {
    constructor.parameters.push_back({field.name, field.type});
    names.push_back(field.name);
  }
  constructor.make = [names](std::vector<ExprPtr> args, const Span& span) {
    return make_row(std::move(args), names, span);
  };
  return constructor;
}

Field bind_declared(const Context& context, const ast::Field& field) {
  return {field.name.text, bind_type(context, *field.type), field.nullable.value_or(true)};
}

CallMaker sql_function(const Context& context, const ast::Expr& text, const ast::Names& names,
                       const Schema& parameters, const Field& result) {
  const Scope scope(nullptr, names);
  ExprPtr body = ExprBinder(context, scope, parameters).bind(text, {"a function's body"});
  if (count_parts(*body, kMaxFunctionParts) > kMaxFunctionParts) {
    throw DiagnosticError(text.span,
                          fmt::format("the body has more than {} parts once the functions that it "
                                      "calls are written out",
                                      kMaxFunctionParts),
                          "an argument counts each time that its parameter is used");
  }
  body = make_cast(std::move(body), result.type, text.span);
  return [body](const std::vector<ExprPtr>& args, const Span& span) {
    return inline_call(body, args, span);
  };
}

CallMaker bodiless_function(const ast::Name& name, const Schema& parameters, const DataType& result,
                            const NativeLibraries& libraries, Definitions& definitions) {
  if (name.text.starts_with(kJsonDecoderPrefix)) {
    if (parameters.size() != 1 || !parameters[0].type.is_text() || result.id != TypeId::Row) {
      throw DiagnosticError(
          name.span, fmt::format("{} must take one string and return a record type", name.text));
    }
    return [result](const std::vector<ExprPtr>& args, const Span& span) {
      return make_json_decoding(args[0], result, span);
    };
  }
  const frun_function& function = libraries.find(name.text, parameters, result, name.span);
  definitions.native_functions.emplace(name.text, &function);
  return [&function, result, name = name.text](std::vector<ExprPtr> args, const Span& span) {
    return make_native_call(name, function, std::move(args), result, span);
  };
}

}  // namespace

void define_type(const Context& context, const ast::Name& name, const ast::CreateType& definition,
                 Definitions& definitions) {
  if (is_builtin_type(name.text)) {
    throw DiagnosticError(name.span,
                          fmt::format("\"{}\" is the name of a built-in type", name.text));
  }
  std::optional<DataType>& type = definitions.add_type(name);
  const ast::Type& text = *definition.type;
  Definitions::Function* constructor =
      text.fields.empty() ? nullptr : &definitions.add_function(name);
  refuse_recursive_type(text, name.text);
  type = constructor ? bind_record_type(context, text, name.text) : bind_type(context, text);
  if (type->id != TypeId::Row) return;
  (constructor ? *constructor : definitions.add_function(name)) = record_constructor(*type);
}

void define_function(const Context& context, const ast::Name& name,
                     const ast::CreateFunction& definition, const NativeLibraries& libraries,
                     Definitions& definitions) {
  Definitions::Function& function = definitions.add_function(name);
  if (definition.kind != ast::CreateFunction::Kind::Scalar) {
    refuse(name.span, "CREATE AGGREGATE", "apply a function to the result of ARRAY_AGG");
  }
  ast::Names names;
  for (const ast::Field& parameter : definition.parameters) {
    names.push_back(parameter.name);
    function.parameters.push_back(bind_declared(context, parameter));
  }
  require_distinct(names, fmt::format("the parameters of \"{}\"", name.text));
  const Field result = bind_declared(context, definition.result);

  function.is_being_defined = true;
  const absl::Cleanup end_definition = [&] { function.is_being_defined = false; };
  const CallMaker make =
      definition.body
          ? sql_function(context, *definition.body, names, function.parameters, result)
          : bodiless_function(name, function.parameters, result.type, libraries, definitions);
  function.make = [make, result](std::vector<ExprPtr> args, const Span& span) {
    ExprPtr call = make(std::move(args), span);
    return result.nullable ? call : require_not_null(call, "the result of " + result.name, span);
  };
}

}  // namespace frun::binder
