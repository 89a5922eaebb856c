#pragma once

#include <deque>
#include <map>

#include "core/functions/call_builder.hpp"
#include "core/functions/coercion.hpp"

namespace frun {

class LambdaCall;

/// What a parameter accepts as it is. Other arguments are converted, where SQL does so implicitly.
enum class Takes : uint8_t {
  Any,
  Boolean,
  Integer,  ///< Of any width, but BIGINT UNSIGNED is converted.
  Exact,    ///< An integer or a DECIMAL.
  Float,    ///< REAL or DOUBLE.
  Double,
  Text,
  Binary,
  Date,
  Time,
  Timestamp,  ///< With a time zone or without.
  ShortInterval,
  LongInterval,
  Array,
  Map,
  Row,
  Variant,
  Keyword,  ///< A string constant, such as a time unit.
  More,     ///< Last in a list: any number more of the parameter before.
};

/// A function's entry in the manual.
struct FunctionInfo {
  /// SQL text, and the text of its value. Runs as a test.
  struct Example {
    std::string_view sql;
    std::string_view result;
  };

  /// In lower case, then any synonyms.
  std::vector<std::string_view> names;
  std::string_view usage;
  std::string_view summary;
  Example example;
};

/// The scalar functions and operators.
///
/// A call goes to the overload, among all entries of its name, that needs the least conversion of
/// its arguments; of equals, to the first.
class FunctionRegistry {
 public:
  /// Gets the arguments converted as its parameters ask.
  using Binder = std::function<ExprPtr(CallBuilder&)>;

  struct Overload {
    std::vector<Takes> parameters;
    Binder bind;
  };

  /// The form `name(subject, lambda)`.
  struct LambdaOverload {
    Takes subject;
    std::vector<DataType> (*parameters)(const DataType& subject);
    ExprPtr (*bind)(LambdaCall&);
  };

  struct Entry {
    std::string_view family;
    FunctionInfo info;
    std::vector<Overload> overloads;
    std::optional<LambdaOverload> lambda;

    Entry& overload(std::initializer_list<Takes> parameters, Binder bind);
    /// An overload that is just a function of one row.
    template <class Fn>
    Entry& strict(std::initializer_list<Takes> parameters, const DataType& result, Fn fn) {
      return overload(parameters, [=](CallBuilder& call) { return call.strict(result, fn); });
    }
  };

  /// Names the section of the manual for the entries that follow.
  void begin_family(std::string_view title) { family_ = title; }
  Entry& add(FunctionInfo info);

  /// Throws DiagnosticError.
  ExprPtr bind(std::string_view name, std::vector<ExprPtr> args, Span span) const;
  /// The function `name` that takes a lambda. Converts `subject` for it. Throws DiagnosticError.
  const LambdaOverload& match_lambda(std::string_view name, ExprPtr& subject,
                                     const Span& span) const;
  const std::deque<Entry>& entries() const { return entries_; }

 private:
  [[noreturn]] void refuse_name(std::string_view name, const Span& span) const;

  std::string_view family_;
  std::deque<Entry> entries_;
  std::map<std::string_view, std::vector<const Entry*>> by_name_;
};

const FunctionRegistry& builtin_functions();

}  // namespace frun
