#pragma once

#include <functional>
#include <map>
#include <string>

#include "core/functions/expr.hpp"
#include "core/sql/ast.hpp"

struct frun_function;

namespace frun::binder {

/// The types and functions that a program has created so far.
class Definitions {
 public:
  struct Function {
    Schema parameters;
    /// Makes a call of arguments that have the parameters' types. Empty if the definition is
    /// faulty.
    std::function<ExprPtr(std::vector<ExprPtr> args, const Span& span)> make;
    /// While its body is bound.
    bool is_being_defined = false;
  };

  /// Whether `name` is that of a user's function, or of a record type, which is its constructor.
  /// Such a name hides a built-in function.
  bool has_function(const ast::Name& name) const { return functions_.contains(name.text); }
  /// Converts and checks the arguments of such a function, and calls it. Throws DiagnosticError.
  ExprPtr call(const ast::Name& name, std::vector<ExprPtr> args, const Span& span) const;

  /// Null if there is no such type. Throws if its definition is faulty.
  const DataType* find_type(const std::string& name) const;
  std::vector<std::string> type_names() const;

  /// These throw if the name is taken. What they give is faulty until the caller fills it in.
  std::optional<DataType>& add_type(const ast::Name& name);
  Function& add_function(const ast::Name& name);

  std::map<std::string, const frun_function*, std::less<>> native_functions;

 private:
  std::map<std::string, std::optional<DataType>> types_;
  std::map<std::string, Function> functions_;
};

}  // namespace frun::binder
