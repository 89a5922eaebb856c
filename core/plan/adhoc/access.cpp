#include "core/plan/adhoc/access.hpp"

#include <algorithm>
#include <set>

#include "core/functions/coercion.hpp"
#include "core/plan/graph.hpp"
#include "core/plan/rewrite/expressions.hpp"

namespace frun {
namespace {

/// With more, the product of a few short lists could take longer than a scan.
constexpr size_t kMaxNeededKeys = 100'000;

using AllowedValues = std::optional<std::set<Value>>;
using KeySet = std::set<std::vector<Value>>;

/// Whether a cast keeps different values apart. Inputs do not enforce a string's length.
bool is_one_to_one(const DataType& from, const DataType& to) {
  if (is_exact(from) && is_exact(to)) return from.scale <= to.scale;
  return from.id == TypeId::Varchar && to == kVarcharType;
}

/// The values of `column` for which `operand` can equal one of `items`.
AllowedValues values_equal_to(const Expr& operand, std::span<const ExprPtr> items, size_t column) {
  const bool converts =
      is_call(operand, "cast") && is_one_to_one(operand.args[0]->type, operand.type);
  const Expr& read = converts ? *operand.args[0] : operand;
  // NaN has no place in a set.
  if (read.kind != ExprKind::Column || read.column != column || read.type.is_float()) return {};
  std::set<Value> values;
  for (const ExprPtr& item : items) {
    if (item->type != operand.type) return {};
    const ExprPtr value =
        converts && is_exact(read.type) ? make_cast(item, read.type, {}, true) : item;
    if (value->kind != ExprKind::Constant) return {};
    if (!is_null(value->value)) values.insert(value->value);
  }
  return values;
}

AllowedValues values_allowed_by(const Expr& condition, size_t column);

AllowedValues values_allowed_by_all(std::span<const ExprPtr> conditions, size_t column) {
  AllowedValues fewest;
  for (const ExprPtr& condition : conditions) {
    AllowedValues values = values_allowed_by(*condition, column);
    if (values && (!fewest || values->size() < fewest->size())) fewest = std::move(values);
  }
  return fewest;
}

AllowedValues values_allowed_by(const Expr& condition, size_t column) {
  const std::span<const ExprPtr> args = condition.args;
  if (condition.kind == ExprKind::And) return values_allowed_by_all(args, column);
  if (condition.kind == ExprKind::Or) {
    std::set<Value> all;
    for (const ExprPtr& branch : args) {
      AllowedValues values = values_allowed_by(*branch, column);
      if (!values) return {};
      all.merge(*values);
    }
    return all;
  }
  if (is_call(condition, "=") && args[0]->kind == ExprKind::Constant) {
    return values_equal_to(*args[1], args.first(1), column);
  }
  if (!is_call(condition, "=") && !is_call(condition, "in")) return {};
  return values_equal_to(*args[0], args.subspan(1), column);
}

std::optional<KeySet> keys_allowed_by(const FilterNode& filter, const ScanNode& scan,
                                      std::span<const size_t> key) {
  KeySet keys{{}};
  for (const size_t column : key) {
    const auto place = std::ranges::find(scan.columns, column);
    if (place == scan.columns.end()) return {};
    const AllowedValues values =
        values_allowed_by_all(filter.conjuncts, place - scan.columns.begin());
    if (!values || keys.size() * values->size() > kMaxNeededKeys) return {};
    for (std::vector<Value> start : std::exchange(keys, {})) {
      start.emplace_back();
      for (const Value& value : *values) {
        start.back() = value;
        keys.insert(start);
      }
    }
  }
  return keys;
}

const Node& below_projections(const Node& top) {
  const Node* node = &top;
  while (is_any_of<ProjectNode>(*node)) node = node->inputs[0].get();
  return *node;
}

}  // namespace

std::optional<std::vector<WeightedRow>> needed_keys(const Plan& plan, size_t table,
                                                    std::span<const size_t> key) {
  if (is_any_of<ScanNode>(*plan.views[0].root)) return {};
  KeySet keys;
  for (const NodePtr& node : plan.nodes) {
    for (const NodePtr& input : node->inputs) {
      const auto* scan = std::get_if<ScanNode>(&input->op);
      if (scan == nullptr || scan->table != table) continue;
      const auto* filter = std::get_if<FilterNode>(&node->op);
      std::optional<KeySet> allowed = filter ? keys_allowed_by(*filter, *scan, key) : std::nullopt;
      if (!allowed || keys.size() + allowed->size() > kMaxNeededKeys) return {};
      keys.merge(*allowed);
    }
  }
  std::vector<WeightedRow> rows;
  for (const std::vector<Value>& values : keys) rows.push_back({values});
  return rows;
}

std::optional<uint64_t> needed_rows(const Plan& plan) {
  const Node& node = below_projections(*plan.views[0].root);
  const auto* top = std::get_if<TopNNode>(&node.op);
  const bool takes_any = top != nullptr && top->window == WindowOrder() && top->offset == 0 &&
                         top->ranking == WindowKind::RowNumber;
  if (!takes_any || !is_any_of<ScanNode>(below_projections(*node.inputs[0]))) return {};
  return top->limit;
}

}  // namespace frun
