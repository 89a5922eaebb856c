// The members of Circuit through which the changes and the contents of relations leave it.

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include "core/operators/change_buffer.hpp"
#include "core/operators/final_contents.hpp"
#include "core/operators/indexed_rows.hpp"
#include "core/operators/key_guard.hpp"
#include "core/operators/stateless.hpp"
#include "core/plan/properties.hpp"
#include "core/runtime/circuit.hpp"

namespace frun {

Circuit::Changes Circuit::changes_of(RelationId relation) const {
  if (relation.is_table()) {
    const Table& table = program_.tables[relation.index];
    return {
        tables_[relation.index].last, table.schema, {table.primary_key}, table.primary_key.empty()};
  }
  const ViewPlan& view = plan_.views[relation.index];
  return {node_stages_.at(view.root.get()), view.root->schema, {view.key}, view.keeps_input_order};
}

void Circuit::watch(const Changes& changes, Operator& consumer) {
  if (changes.keep_order) return stages_[changes.stage].op->add_consumer(consumer, 0);
  const auto [entry, is_new] = consolidations_.try_emplace({changes.stage, changes.order});
  auto& [stage, watchers] = entry->second;
  if (is_new) {
    stage = add_stage(std::make_unique<Consolidate>(changes.schema, changes.order, partitions_),
                      {changes.stage});
  } else if (watchers == 0) {
    stages_[changes.stage].op->add_consumer(stages_[stage].entrance(), 0);
  }
  ++watchers;
  stages_[stage].op->add_consumer(consumer, 0);
}

ChangeBuffer* Circuit::watch_changes(size_t view, const Outlet& outlet, Operator& consumer) {
  Changes changes = changes_of({RelationId::Kind::View, view});
  changes.order = outlet.order;
  // A buffer is there to let changes cancel, which only inserts cannot.
  const bool cancels = outlet.has_buffer && !plan_.views[view].root->properties.append_only;
  if (cancels || outlet.order.pairs_of) changes.keep_order = false;
  if (outlet.order.pairs_of) guard_key(view, outlet.order.key);
  ChangeBuffer* buffer = nullptr;
  if (outlet.has_buffer || outlet.start != Outlet::Start::Continues) {
    std::unique_ptr<Operator> entrance = std::make_unique<Relay>();
    if (outlet.has_buffer) {
      auto made = std::make_unique<ChangeBuffer>(changes.schema, changes.keep_order, partitions_);
      buffer = made.get();
      entrance = std::move(made);
    }
    changes.stage = outlets_[outlet.name] = add_stage(std::move(entrance), {changes.stage});
    Stage& stage = stages_.back();
    stage.name = fmt::format("output {} of {}", outlet.name, program_.views[view].name);
    if (outlet.start == Outlet::Start::Joins) stage.life = Life::Idle;
    if (outlet.start == Outlet::Start::Admitted) stage.life = Life::Admitted;
  }
  watch(changes, consumer);
  return buffer;
}

void Circuit::guard_key(size_t view, const std::vector<size_t>& key) {
  const ViewPlan& planned = plan_.views[view];
  const Node& root = *planned.root;
  if (root.properties.append_only || is_unique_on(root, key)) return;
  // A view that passes its input on may be given a record twice, and LATENESS must bound the state.
  if (planned.keeps_input_order || std::ranges::any_of(plan_.tables, &TablePlan::has_lanes)) return;
  const std::string& owner = program_.views[view].name;
  std::string name = fmt::format("key {} of {}", absl::StrJoin(key, " "), owner);
  if (std::ranges::count(stages_, name, &Stage::name) != 0) return;
  add_stage(std::make_unique<KeyGuard>(owner, root.schema, key, partitions_),
            {node_stages_.at(&root)});
  stages_.back().name = std::move(name);
}

std::vector<std::string> Circuit::admitted_outlets() const {
  std::vector<std::string> names;
  for (const auto& [name, stage] : outlets_) {
    if (stages_[stage].life == Life::Admitted) names.push_back(name);
  }
  return names;
}

void Circuit::subscribe(RelationId relation, Operator& consumer) {
  watch(changes_of(relation), consumer);
}

void Circuit::unsubscribe(RelationId relation, const Operator& consumer) {
  const Changes changes = changes_of(relation);
  Operator& producer = *stages_[changes.stage].op;
  if (changes.keep_order) return producer.remove_consumer(consumer);
  auto& [stage, watchers] = consolidations_.at({changes.stage, changes.order});
  stages_[stage].op->remove_consumer(consumer);
  if (--watchers == 0) producer.remove_consumer(stages_[stage].entrance());
}

void Circuit::watch_contents(size_t view, Operator& consumer) {
  const ViewPlan& planned = plan_.views[view];
  const View& declared = program_.views[view];
  if (planned.keeps_input_order && planned.root->properties.append_only &&
      declared.order_by.empty()) {
    return watch(changes_of({RelationId::Kind::View, view}), consumer);
  }
  std::vector<ColumnOrder> order;
  for (const SortKey& key : declared.order_by) {
    order.push_back({key.column, key.descending, key.nulls_first});
  }
  for (const size_t column : planned.key) order.push_back({column});
  const auto [entry, is_new] = final_stages_.try_emplace(view);
  if (is_new) {
    entry->second =
        add_stage(std::make_unique<FinalContents>(planned.root->schema, declared.schema.size(),
                                                  std::move(order), partitions_),
                  {node_stages_.at(planned.root.get())});
    stages_.back().name = "final " + declared.name;
  }
  stages_[entry->second].op->add_consumer(consumer, 0);
}

const Contents& Circuit::contents(RelationId relation) const {
  const auto* stored = dynamic_cast<const Contents*>(stages_[changes_of(relation).stage].contents);
  FRUN_ASSERT(stored != nullptr);
  return *stored;
}

void Circuit::store_rows(RelationId relation, bool append_only) {
  const Changes changes = changes_of(relation);
  if (stages_[changes.stage].contents != nullptr) return;
  std::unique_ptr<Operator> rows;
  if (plan_.request.serves) {
    rows = std::make_unique<IndexedRows>(changes.schema, lookup_key(program_, plan_, relation),
                                         append_only, partitions_);
  } else {
    rows = std::make_unique<StoredRows>(changes.schema, partitions_);
  }
  Stage& store = stages_[add_stage(std::move(rows), {changes.stage})];
  store.name = "rows of " + stages_[changes.stage].name;
  stages_[changes.stage].contents = store.op.get();
}

}  // namespace frun
