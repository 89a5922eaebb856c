#include <algorithm>

#include "core/plan/build.hpp"
#include "core/plan/rewrite/conjuncts.hpp"
#include "core/plan/rewrite/expressions.hpp"
#include "core/plan/rewrite/passes.hpp"
#include "core/plan/rewrite/traverse.hpp"

namespace frun {
namespace {

/// `conjunct` as an equality of an operand over the left input and one over the right.
std::optional<Equality> as_join_key(const Expr& conjunct, size_t left_width) {
  std::optional<Equality> equality = as_equality(conjunct);
  if (!equality) return std::nullopt;
  const auto first = join_side(*equality->operands[0], left_width);
  const auto second = join_side(*equality->operands[1], left_width);
  if (!first || !second || first == second) return std::nullopt;
  if (first == 1) std::swap(equality->operands[0], equality->operands[1]);
  return equality;
}

/// Takes the keys out of a join's condition. A key is computed for rows that match nothing, so one
/// that can fail is taken only to save the join from comparing all pairs.
std::vector<Equality> take_join_keys(std::vector<ExprPtr>& conjuncts, size_t left_width) {
  std::vector<Equality> keys;
  for (const bool failing : {false, true}) {
    std::vector<ExprPtr> rest;
    for (ExprPtr& conjunct : conjuncts) {
      const auto key = as_join_key(*conjunct, left_width);
      if (key && (failing ? keys.empty() : !key->can_fail())) {
        keys.push_back(*key);
      } else {
        rest.push_back(std::move(conjunct));
      }
    }
    conjuncts = std::move(rest);
  }
  return keys;
}

/// `operand`, or NULL for the rows that the conjuncts over its own input exclude.
ExprPtr guarded_operand(const ExprPtr& operand, const std::vector<ExprPtr>& conjuncts,
                        size_t left_width) {
  if (!operand->can_fail) return operand;
  std::vector<ExprPtr> guards;
  for (const ExprPtr& conjunct : conjuncts) {
    if (join_side(*conjunct, left_width) == join_side(*operand, left_width)) {
      // AND would not let a NULL guard decide over one that fails.
      guards.push_back(make_call("is_true", {conjunct}, conjunct->span));
    }
  }
  return guards.empty() ? operand : only_if(make_and(std::move(guards)), operand);
}

/// An input of a join, with a further column for each key that must be computed.
class KeyedInput {
 public:
  /// `offset` is the join's number for the input's first column.
  KeyedInput(NodePtr input, size_t offset) : input_(std::move(input)), offset_(offset) {}

  size_t add_key(const ExprPtr& operand) {
    const ExprPtr key =
        renumber_columns(operand, input_->schema, [&](size_t column) { return column - offset_; });
    if (key->kind == ExprKind::Column) return key->column;
    return input_->schema.size() + computed_.add(key);
  }

  NodePtr build() const { return append_columns(input_, computed_.exprs()); }

 private:
  NodePtr input_;
  size_t offset_;
  ExprList computed_;
};

NodePtr with_join_keys(const NodePtr& node, JoinNode join) {
  const size_t left_width = node->inputs[0]->schema.size();
  const std::vector<Equality> equalities = take_join_keys(join.conjuncts, left_width);
  if (equalities.empty()) return node;

  KeyedInput inputs[] = {{node->inputs[0], 0}, {node->inputs[1], left_width}};
  for (const Equality& equality : equalities) {
    const auto key_column = [&](size_t side) {
      return inputs[side].add_key(
          guarded_operand(equality.operands[side], join.conjuncts, left_width));
    };
    const JoinKey key{key_column(0), key_column(1), equality.nulls_match};
    if (std::ranges::find(join.keys, key) == join.keys.end()) join.keys.push_back(key);
  }

  NodePtr left = inputs[0].build();
  NodePtr right = inputs[1].build();
  const auto renumber = [&](size_t column) {
    return column < left_width ? column : column - left_width + left->schema.size();
  };
  const Schema schema = join_input_schema(*left, *right);
  for (ExprPtr& conjunct : join.conjuncts) conjunct = renumber_columns(conjunct, schema, renumber);
  for (size_t& column : join.columns) column = renumber(column);
  return make_join(std::move(join), std::move(left), std::move(right));
}

}  // namespace

Roots extract_join_keys(const Roots& roots) {
  return rewrite_up(roots, [](const NodePtr& node, const NodeSet&) {
    const auto* join = std::get_if<JoinNode>(&node->op);
    return join ? with_join_keys(node, *join) : node;
  });
}

}  // namespace frun
