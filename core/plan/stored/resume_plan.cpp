#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/plan/build.hpp"
#include "core/plan/planning_steps.hpp"
#include "core/plan/stored/added_views.hpp"
#include "core/plan/stored/plan_reader.hpp"
#include "core/plan/stored/stored_plan.hpp"

namespace frun {
namespace {

void refuse_differences(const std::vector<std::string>& lines) {
  if (!lines.empty()) throw ProgramChanged(absl::StrJoin(lines, "\n"));
}

/// Builds the part of a stored plan that a program still wants.
class PlanResumption {
 public:
  PlanResumption(const stored::PlanReader& reader, const Program& program, const Plan& fresh)
      : reader_(reader), program_(program), outlines_(reader.node_outlines()) {
    plan_.request = fresh.request;
    plan_.optional_views = fresh.optional_views;
    plan_.tables.resize(program.tables.size());
    plan_.views.resize(program.views.size());
  }

  Plan resume() && {
    take_tables();
    if (plan_.request.split) refuse_differences(changed_views());
    take_views();
    refuse_differences(plan_added_views(program_, plan_));
    number_added_nodes();
    plan_time_and_order(program_, plan_);
    return std::move(plan_);
  }

 private:
  template <class Relation>
  static std::unordered_map<std::string, size_t> by_name(const std::vector<Relation>& relations) {
    std::unordered_map<std::string, size_t> numbers;
    for (size_t i = 0; i < relations.size(); ++i) numbers.emplace(relations[i].name, i);
    return numbers;
  }

  /// Only the table behind ERROR_VIEW can come or go.
  void take_tables() {
    const auto numbers = by_name(program_.tables);
    for (stored::TableEntry& table : reader_.tables()) {
      const auto found = numbers.find(table.name);
      table_numbers_.push_back(found == numbers.end() ? 0 : found->second);
      if (found != numbers.end()) plan_.tables[found->second] = std::move(table.plan);
    }
  }

  /// Replicas must all go on with the same plan, whichever of them starts again.
  std::vector<std::string> changed_views() const {
    std::set<std::string> added;
    for (size_t view = 0; view < program_.views.size(); ++view) {
      if (plan_.request.wanted_views[view]) added.insert(program_.views[view].name);
    }
    std::vector<std::string> lines;
    const auto refuse = [&](const std::string& view, std::string_view change) {
      lines.push_back(fmt::format("view \"{}\" {}, which replicas do not allow", view, change));
    };
    for (const stored::ViewEntry& view : reader_.views()) {
      if (added.erase(view.name) == 0) refuse(view.name, "no longer has an output");
    }
    for (const std::string& view : added) refuse(view, "has got an output");
    return lines;
  }

  void take_views() {
    const auto numbers = by_name(program_.views);
    std::vector<stored::ViewEntry> views = reader_.views();
    std::erase_if(views, [&](const stored::ViewEntry& view) {
      return !numbers.contains(view.name) || !plan_.request.wanted_views[numbers.at(view.name)];
    });
    std::vector<bool> needed(outlines_.size());
    for (const stored::ViewEntry& view : views) needed.at(view.root) = true;
    for (size_t place = needed.size(); place-- > 0;) {
      for (const size_t input : outlines_[place].inputs)
        needed[input] = needed[input] || needed[place];
    }
    std::vector<NodePtr> nodes(needed.size());
    for (size_t place = 0; place < needed.size(); ++place) {
      if (needed[place]) nodes[place] = take_node(place, nodes);
    }
    for (const stored::ViewEntry& view : views) {
      plan_.views[numbers.at(view.name)] = {.root = nodes[view.root],
                                            .key = view.key,
                                            .is_stored = view.is_stored,
                                            .is_resumed = true};
    }
  }

  NodePtr take_node(size_t place, const std::vector<NodePtr>& earlier) {
    Node node = reader_.node(place);
    node.inputs = pick(earlier, outlines_[place].inputs);
    if (auto* scan = std::get_if<ScanNode>(&node.op)) scan->table = table_numbers_.at(scan->table);
    if (auto* feedback = std::get_if<FeedbackNode>(&node.op))
      renumber_recursion(feedback->recursion);
    if (auto* recursion = std::get_if<RecursionNode>(&node.op)) renumber_recursion(recursion->id);
    plan_.node_ids.push_back(outlines_[place].id);
    return plan_.nodes.emplace_back(share_node(std::move(node)));
  }

  /// These count down, so that they differ from those of added views.
  void renumber_recursion(size_t& id) {
    id = recursion_ids_.try_emplace(id, ~recursion_ids_.size()).first->second;
  }

  /// No id is used again, since the snapshot still has the state of removed nodes.
  void number_added_nodes() {
    size_t next_id = 0;
    for (const stored::NodeEntry& node : outlines_) next_id = std::max(next_id, node.id + 1);
    NodeSet resumed;
    for (const NodePtr& node : plan_.nodes) resumed.insert(node.get());
    Roots roots;
    for (const ViewPlan& view : plan_.views) {
      if (view.root) roots.push_back(view.root);
    }
    for (const NodePtr& node : topological_order(roots)) {
      if (resumed.contains(node.get())) continue;
      plan_.nodes.push_back(node);
      plan_.node_ids.push_back(next_id++);
    }
  }

  const stored::PlanReader& reader_;
  const Program& program_;
  std::vector<stored::NodeEntry> outlines_;
  /// For each stored table: its number in the program.
  std::vector<size_t> table_numbers_;
  std::unordered_map<size_t, size_t> recursion_ids_;
  Plan plan_;
};

}  // namespace

Plan resume_plan(std::string_view stored, const Program& program, const Plan& fresh) {
  const ProgramStatements statements(program);
  const stored::PlanReader reader(stored, program, statements);
  std::vector<std::string> differences = statements.differences_from(reader.statements());
  if (reader.is_ordered() != fresh.request.ordered) {
    differences.emplace_back(reader.is_ordered() ? "it ran with --final"
                                                 : "it ran without --final");
  }
  refuse_differences(differences);
  return PlanResumption(reader, program, fresh).resume();
}

}  // namespace frun
