#include <algorithm>
#include <map>

#include "core/plan/build.hpp"
#include "core/plan/rewrite/passes.hpp"
#include "core/plan/rewrite/traverse.hpp"

// SELECT k, COUNT(*), SUM(DISTINCT x), COUNT(DISTINCT x) FILTER (WHERE f) FROM t GROUP BY k
//
// becomes, with a branch for each list of DISTINCT arguments and one for the plain calls,
//
// SELECT k, COUNT(*) FILTER (WHERE plain), SUM(x), COUNT(x) FILTER (WHERE any_f)
// FROM (SELECT k, x, BOOL_OR(f) AS any_f, NULL AS plain FROM t GROUP BY k, x
//       UNION ALL
//       SELECT k, NULL, NULL, TRUE FROM t)
// GROUP BY k
//
// A call ignores the other branches' rows, because its arguments or its filter are NULL there.
// Every branch has a row for a group exactly when the input has one.

namespace frun {
namespace {

/// Rows for some of the final aggregate's calls.
struct CallBranch {
  NodePtr node;
  /// The columns of `node` that hold the group's keys.
  std::vector<size_t> keys;
  /// Over the columns of `node`, by their number among the original calls.
  std::map<size_t, AggregateCall> calls;
};

AggregateCall call_on_column(std::string_view function, size_t column, const Schema& schema,
                             const Span& span) {
  const DataType type = schema[column].type;
  return {
      .function = resolve_aggregate(function, {&type, 1}, span), .args = {column}, .span = span};
}

/// The place of `column` in `columns`, to which it is added if it is not there.
size_t place_or_append(std::vector<size_t>& columns, size_t column) {
  const auto place = static_cast<size_t>(std::ranges::find(columns, column) - columns.begin());
  if (place == columns.size()) columns.push_back(column);
  return place;
}

/// Groups a branch whose calls are DISTINCT over the same arguments, which makes them plain.
void group_by_arguments(CallBranch& branch) {
  std::vector<size_t> keys;
  for (size_t& key : branch.keys) key = place_or_append(keys, key);
  std::vector<size_t> filters;
  std::vector<AggregateCall> any_passes;
  for (auto& [number, call] : branch.calls) {
    call.distinct = false;
    for (size_t& arg : call.args) arg = place_or_append(keys, arg);
    if (!call.filter) continue;
    const size_t place = place_or_append(filters, *call.filter);
    if (place == any_passes.size()) {
      any_passes.push_back(call_on_column("bool_or", *call.filter, branch.node->schema, call.span));
    }
    call.filter = keys.size() + place;
  }
  branch.node = make_aggregate(branch.node, std::move(keys), std::move(any_passes));
}

/// Computes the plain calls within their branch, and leaves the final aggregate one row of each
/// group to copy.
void aggregate_early(CallBranch& branch) {
  std::vector<AggregateCall> calls;
  calls.reserve(branch.calls.size());
  for (const auto& [number, call] : branch.calls) calls.push_back(call);
  branch.node = make_aggregate(branch.node, branch.keys, std::move(calls));
  branch.keys = first_columns(branch.keys.size());
  size_t column = branch.keys.size();
  for (auto& [number, call] : branch.calls) {
    // Both copy a single value, but SUM needs no set of values for it.
    const std::string_view copy = call.function.type.id == TypeId::BigInt ? "sum" : "max";
    call = call_on_column(copy, column++, branch.node->schema, call.span);
  }
}

std::vector<CallBranch> split_into_branches(const NodePtr& input, const AggregateNode& aggregate) {
  const CallBranch empty{input, aggregate.keys};
  CallBranch plain = empty;
  std::map<std::vector<size_t>, CallBranch> by_arguments;
  bool keeps_values = false;
  for (size_t number = 0; number < aggregate.calls.size(); ++number) {
    const AggregateCall& call = aggregate.calls[number];
    CallBranch& branch =
        call.distinct ? by_arguments.try_emplace(call.args, empty).first->second : plain;
    branch.calls.emplace(number, call);
    keeps_values |=
        !call.distinct && call.function.keeps_values && !call.function.always_keeps_values;
  }
  std::vector<CallBranch> branches;
  bool append_only = true;
  for (auto& [arguments, branch] : by_arguments) {
    group_by_arguments(branch);
    append_only &= branch.node->properties.append_only;
    branches.push_back(std::move(branch));
  }
  // Behind branches that delete, MIN and MAX would keep every value of an append-only input.
  if (keeps_values && input->properties.append_only && !append_only) aggregate_early(plain);
  if (!plain.calls.empty()) branches.push_back(std::move(plain));
  return branches;
}

/// The union of the branches: the keys, then columns that each belong to one branch.
class BranchUnion {
 public:
  explicit BranchUnion(const std::vector<CallBranch>& branches)
      : branches_(branches), names_(branches[0].keys.size()) {}

  /// The union's column for a column of a branch, or without one, for TRUE in the branch's rows.
  size_t column_for(size_t branch, std::optional<size_t> column) {
    const auto [entry, is_new] = columns_.try_emplace({branch, column}, names_.size());
    if (is_new) names_.push_back(column ? branches_[branch].node->schema[*column].name : "counted");
    return entry->second;
  }

  NodePtr build() const {
    std::vector<NodePtr> inputs;
    for (size_t branch = 0; branch < branches_.size(); ++branch) inputs.push_back(padded(branch));
    return inputs.size() == 1 ? inputs[0] : make_union(std::move(inputs));
  }

 private:
  NodePtr padded(size_t number) const {
    const CallBranch& branch = branches_[number];
    std::vector<ExprPtr> exprs = columns_of(branch.node->schema, branch.keys);
    exprs.resize(names_.size());
    for (const auto& [source, place] : columns_) {
      const auto& [owner, column] = source;
      const ExprPtr value = column ? column_of(branches_[owner].node->schema, *column)
                                   : make_constant({TypeId::Boolean}, true);
      exprs[place] = owner == number ? value : make_constant(value->type, {});
    }
    return make_project(branch.node, std::move(exprs), names_);
  }

  const std::vector<CallBranch>& branches_;
  std::map<std::pair<size_t, std::optional<size_t>>, size_t> columns_;
  std::vector<std::string> names_;
};

NodePtr expand_aggregate(const NodePtr& input, const AggregateNode& aggregate) {
  const std::vector<CallBranch> branches = split_into_branches(input, aggregate);
  BranchUnion rows(branches);
  std::vector<AggregateCall> calls(aggregate.calls.size());
  for (size_t branch = 0; branch < branches.size(); ++branch) {
    for (auto [number, call] : branches[branch].calls) {
      for (size_t& arg : call.args) arg = rows.column_for(branch, arg);
      if (call.filter || call.args.empty()) call.filter = rows.column_for(branch, call.filter);
      calls[number] = std::move(call);
    }
  }
  return make_aggregate(rows.build(), first_columns(aggregate.keys.size()), std::move(calls));
}

}  // namespace

Roots expand_distinct_calls(const Roots& roots) {
  return rewrite_up(roots, [](const NodePtr& node, const NodeSet&) {
    const auto* aggregate = std::get_if<AggregateNode>(&node->op);
    if (!aggregate || std::ranges::none_of(aggregate->calls, &AggregateCall::distinct)) return node;
    return expand_aggregate(node->inputs[0], *aggregate);
  });
}

}  // namespace frun
