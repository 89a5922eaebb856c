#include "core/plan/bind/grouping_sets.hpp"

#include <algorithm>

#include "core/plan/bind/expressions.hpp"
#include "core/plan/build.hpp"

namespace frun::binder {
namespace {

class SetExpander {
 public:
  using Set = std::vector<size_t>;
  using Sets = std::vector<Set>;

  SetExpander(std::vector<ExprPtr>& keys, const std::function<ExprPtr(const ast::Expr&)>& bind_key)
      : keys_(keys), bind_key_(bind_key) {}

  /// Each set of `left` with each of `right`.
  Sets product(const Sets& left, const Sets& right, const Span& span) const {
    check_size(left.size() * right.size(), span);
    Sets sets;
    for (const Set& first : left) {
      for (const Set& second : right) {
        std::ranges::set_union(first, second, std::back_inserter(sets.emplace_back()));
      }
    }
    return sets;
  }

  Sets expand(const ast::Expr& item) {
    using enum ast::Constructor::Kind;
    const auto* list = std::get_if<ast::Constructor>(&item.node);
    if (!list || list->kind == Array || list->kind == Map || list->kind == Row)
      return {plain(item)};
    Sets sets = list->kind == GroupingSets ? Sets() : Sets{{}};
    for (const ast::Expr* part : list->items) {
      if (list->kind == Cube) {
        sets = product(sets, {plain(*part), {}}, item.span);
      } else {
        Sets more = list->kind == Rollup ? product({sets.back()}, {plain(*part)}, item.span)
                                         : expand(*part);
        check_size(sets.size() + more.size(), item.span);
        std::ranges::move(more, std::back_inserter(sets));
      }
    }
    return sets;
  }

 private:
  void check_size(size_t sets, const Span& span) const {
    Limits::check_branches(sets, keys_.size(), "grouping sets", span);
  }

  Set plain(const ast::Expr& item) {
    Set set;
    for (const ast::Expr* key : items_of(item)) {
      Limits::check_width(keys_.size(), key->span);
      set.push_back(intern(keys_, bind_key_(*key)));
    }
    return sorted_set(std::move(set));
  }

  std::vector<ExprPtr>& keys_;
  const std::function<ExprPtr(const ast::Expr&)>& bind_key_;
};

}  // namespace

void Grouping::add_key(const ExprPtr& key) {
  const size_t count = keys.size();
  if (intern(keys, key) < count) return;
  for (std::vector<size_t>& set : sets) set.push_back(count);
}

Grouping bind_grouping(const ast::GroupBy& group_by,
                       const std::function<ExprPtr(const ast::Expr&)>& bind_key) {
  Grouping grouping;
  auto& sets = grouping.sets;
  SetExpander expander(grouping.keys, bind_key);
  for (const ast::Expr* item : group_by.items) {
    sets = expander.product(sets, expander.expand(*item), item->span);
  }
  if (group_by.distinct) {
    std::ranges::sort(sets);
    sets.erase(std::unique(sets.begin(), sets.end()), sets.end());
  }
  return grouping;
}

}  // namespace frun::binder
