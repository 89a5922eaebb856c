#include <algorithm>

#include "core/plan/rewrite/expressions.hpp"
#include "core/plan/rewrite/passes.hpp"
#include "core/plan/rewrite/traverse.hpp"

namespace frun {
namespace {

/// All that decides a node's rows, as lists that can be hashed and compared.
struct NodeSignature {
  std::vector<size_t> numbers;
  std::vector<ExprPtr> exprs;
  std::vector<std::string> functions;
  std::vector<WindowCall> window_calls;
  std::optional<TimeNode> time;

  explicit NodeSignature(const Node& node) : numbers{node.op.index(), node.inputs.size()} {
    for (const NodePtr& input : node.inputs)
      numbers.push_back(reinterpret_cast<size_t>(input.get()));
    std::visit([&](const auto& op) { add(op, node.schema); }, node.op);
  }

  bool operator==(const NodeSignature& other) const {
    const auto same = [](const ExprPtr& a, const ExprPtr& b) { return same_expr(*a, *b); };
    return numbers == other.numbers && functions == other.functions &&
           window_calls == other.window_calls && time == other.time &&
           std::ranges::equal(exprs, other.exprs, same);
  }

  struct Hash {
    size_t operator()(const NodeSignature& signature) const {
      size_t hash = 0;
      for (const size_t number : signature.numbers) hash = combine_hashes(hash, number);
      for (const ExprPtr& expr : signature.exprs) hash = combine_hashes(hash, expr_hash(*expr));
      return hash;
    }
  };

 private:
  void add_list(const std::vector<size_t>& list) {
    numbers.push_back(list.size());
    numbers.insert(numbers.end(), list.begin(), list.end());
  }

  void add(const ScanNode& scan, const Schema&) {
    numbers.push_back(scan.table);
    add_list(scan.columns);
  }

  void add(const ValuesNode& values, const Schema& schema) {
    for (const Field& field : schema) exprs.push_back(make_constant(field.type, {}));
    for (const WeightedRow& row : values.rows) {
      numbers.push_back(static_cast<size_t>(row.weight));
      for (size_t i = 0; i < schema.size(); ++i) {
        exprs.push_back(make_constant(schema[i].type, row.values[i]));
      }
    }
  }

  void add(const FilterNode& filter, const Schema&) { exprs = filter.conjuncts; }
  void add(const ProjectNode& project, const Schema&) { exprs = project.exprs; }

  void add(const JoinNode& join, const Schema&) {
    numbers.push_back(static_cast<size_t>(join.kind));
    add_list(join.columns);
    for (const JoinKey& key : join.keys) add_list({key.left, key.right, key.nulls_match});
    exprs = join.conjuncts;
  }

  void add(const AggregateNode& aggregate, const Schema&) {
    add_list(aggregate.keys);
    for (const AggregateCall& call : aggregate.calls) {
      functions.push_back(call.function.name);
      add_list(call.args);
      add_list({call.distinct, call.filter ? *call.filter + 1 : 0});
    }
  }

  void add_window(const WindowOrder& window) {
    add_list(window.partition);
    for (const SortKey& key : window.order) add_list({key.column, key.descending, key.nulls_first});
  }

  void add(const WindowNode& window, const Schema&) {
    add_window(window.window);
    window_calls = window.calls;
  }

  void add(const TopNNode& top, const Schema&) {
    add_list({top.limit.has_value(), top.limit.value_or(0), top.offset,
              static_cast<size_t>(top.ranking), top.with_rank});
    add_window(top.window);
  }

  void add(const UnnestNode& unnest, const Schema&) {
    add_list({unnest.column, unnest.with_ordinality, unnest.keeps_empty});
  }

  void add(const JoinIndexNode& index, const Schema&) { add_list(index.keys); }
  void add(const TimeNode& node, const Schema&) { time = node; }
  void add(const RepartitionNode&, const Schema&) { FRUN_UNREACHABLE(); }
  void add(const OuterRowNode&, const Schema&) { FRUN_UNREACHABLE(); }
  void add(const UnionNode&, const Schema&) {}
  void add(const SetNode& set, const Schema&) { numbers.push_back(static_cast<size_t>(set.kind)); }
  void add(const FeedbackNode& feedback, const Schema&) { numbers.push_back(feedback.recursion); }
  void add(const RecursionNode& recursion, const Schema&) { numbers.push_back(recursion.id); }
};

}  // namespace

Roots share_subplans(const Roots& roots) {
  std::unordered_map<NodeSignature, NodePtr, NodeSignature::Hash> known;
  return rewrite_up(roots, [&](const NodePtr& node, const NodeSet&) {
    return known.try_emplace(NodeSignature(*node), node).first->second;
  });
}

}  // namespace frun
