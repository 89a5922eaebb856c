#pragma once

#include "core/functions/item_function.hpp"

namespace frun {

/// A call's lambda, as the function of one row sees it.
///
/// The body is evaluated on batches of applications, drawn from all rows. So the function runs
/// twice over the rows: first `apply` notes its arguments and gives NULL, and then it gives the
/// results. The function must make the same applications whatever they give.
class Lambda {
 public:
  Lambda(const KernelCall& call, std::span<const DataType> parameters)
      : call_(call), parameters_(parameters), arguments_(parameters.size()) {}

  /// An application whose result is not `wanted` cannot fail the row.
  Item apply(std::initializer_list<Item> arguments, bool wanted = true);

  /// Runs `fn(ItemWriter&, Item subject, Lambda&)` for each row whose subject is not NULL. It gives
  /// an Item, perhaps as Checked.
  template <class Fn>
  Column run(Fn fn) {
    const Column& subjects = call_.args[0];
    const RowMask rows = call_.active & subjects.valid();
    ItemOutput out(call_, rows);
    for (const bool has_results : {false, true}) {
      if (has_results) start_replay();
      rows.for_each([&](size_t row) {
        row_ = static_cast<RowIndex>(row);
        fault_.reset();
        const auto result = fn(out.fresh_writer(), item_at(subjects, row), *this);
        if (has_results) fault_ ? out.fail(row, *fault_) : out.store(row, result);
      });
    }
    return out.finish(false);
  }

 private:
  void evaluate_waiting();
  void start_replay();

  const KernelCall& call_;
  std::span<const DataType> parameters_;
  RowIndex row_ = 0;
  std::optional<Fault> fault_;

  // The applications that wait: the row of each, and a list of arguments for each parameter.
  std::vector<RowIndex> waiting_;
  std::vector<ItemWriter> arguments_;

  // The outcomes of all applications so far.
  ItemWriter results_;
  std::vector<std::optional<Fault>> faults_;
  std::optional<ItemReader> replay_;
  size_t replayed_ = 0;
};

/// A call with a lambda that is being bound. `args` are the subject, and what the body captures.
class LambdaCall : public CallBuilder {
 public:
  std::vector<DataType> parameters;
  /// Over the parameters and the captures. The function may convert it.
  ExprPtr body;

  /// `fn` is as for Lambda::run.
  template <class Fn>
  ExprPtr applying(const DataType& result, bool gives_null, Fn fn) const {
    using Outcome = row_function::Result<std::invoke_result_t<Fn&, ItemWriter&, Item, Lambda&>>;
    return finish(
        result, gives_null, Outcome::kCanFail,
        [fn, types = parameters](const KernelCall& batch) { return Lambda(batch, types).run(fn); });
  }

 private:
  ExprPtr finish(const DataType& result, bool gives_null, bool can_fail, Kernel::Body kernel) const;
};

/// The call of `name` on the subject `args[0]`, where `body` is already as in Expr::lambda.
ExprPtr bind_lambda_body(std::string_view name, std::vector<ExprPtr> args, ExprPtr body, Span span);

}  // namespace frun
