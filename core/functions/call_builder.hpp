#pragma once

#include <vector>

#include "core/functions/vectorize.hpp"

namespace frun {

/// A call that is being bound. Its function looks at the arguments, and makes the expression with
/// one of `strict`, `custom` and `composed`, or gives another expression that means the same.
///
/// Binding a call again with the arguments it ended up with, or with constants in their place,
/// must give the same type.
class CallBuilder {
 public:
  std::string_view name;
  std::vector<ExprPtr> args;
  Span span;

  const DataType& type(size_t index) const { return args[index]->type; }
  /// The argument's value, if it is a constant that is not NULL.
  std::optional<std::string_view> text_constant(size_t index) const;
  std::optional<int128> exact_constant(size_t index) const;

  /// Throws a DiagnosticError.
  [[noreturn]] void refuse(std::string message, std::string hint = {}) const;

  /// Applies `fn` to each row whose arguments are not NULL, as vectorize.hpp describes. `fn` takes
  /// the last arguments; any before them are constants that it knows already.
  template <class Fn, class Loop = Vectorized<Fn>>
  ExprPtr strict(const DataType& result, Fn fn, bool can_fail = Loop::kCanFail) const {
    return make_strict(
        result,
        {Loop::kTakes, row_function::physical_of<typename Loop::Out>(), Loop::kBorrows,
         Loop::kNullable, can_fail},
        [fn](std::span<const Column> columns, RowOutput& out) { Loop::run(fn, columns, out); });
  }

  /// Computes whole columns, NULLs included.
  ExprPtr custom(const DataType& result, bool nullable, bool can_fail, Kernel::Body body) const;

  enum class OnFault : uint8_t { Fail, Null };
  using Composition = std::function<ExprPtr(const std::vector<ExprPtr>& parameters)>;
  /// Evaluates each argument once, and then the expression that `compose` makes of them.
  ExprPtr composed(const Composition& compose, OnFault on_fault = OnFault::Fail) const;

 private:
  struct LoopShape {
    std::span<const Physical> takes;
    Physical gives;
    bool borrows;
    bool nullable;
    bool can_fail;
  };
  using LoopBody = std::function<void(std::span<const Column>, RowOutput&)>;

  ExprPtr make_strict(const DataType& result, const LoopShape& shape, LoopBody body) const;
};

}  // namespace frun
