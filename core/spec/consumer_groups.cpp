#include "core/spec/consumer_groups.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/plan/replicas/distribute.hpp"

namespace frun {
namespace {

const InputConnector* first_group_member(const Pipeline& pipeline) {
  const auto found = std::ranges::find_if(pipeline.inputs, [&](const InputConnector& input) {
    return !input.source->info(pipeline.settings.once).group.empty();
  });
  return found == pipeline.inputs.end() ? nullptr : &*found;
}

/// In words, all whose result depends on more than one record.
std::vector<std::string> stateful_parts(const Program& program, const Plan& plan) {
  std::vector<std::string> parts;
  for (size_t i = 0; i < plan.tables.size(); ++i) {
    const Table& table = program.tables[i];
    if (plan.tables[i].state == TableState::Keyed) {
      parts.push_back(fmt::format("table {} has a key", table.name));
    } else if (plan.tables[i].has_lanes) {
      parts.push_back(fmt::format("LATENESS judges the rows of table {}", table.name));
    } else if (plan.tables[i].is_stored) {
      parts.push_back(fmt::format("table {} is materialized", table.name));
    }
  }
  for (size_t i = 0; i < plan.views.size(); ++i) {
    if (!plan.views[i].is_stored) continue;
    parts.push_back(fmt::format("view {} is materialized", program.views[i].name));
  }
  for (const NodePtr& node : plan.nodes) {
    const auto* time = std::get_if<TimeNode>(&node->op);
    const bool drops_late = time != nullptr && time->as<TimeNode::DropLate>() != nullptr;
    if (!drops_late && explain_node(program, plan, *node).state.empty()) continue;
    parts.push_back(fmt::format("this keeps state: {}", describe_node(program, plan, *node)));
  }
  return parts;
}

void check_group_inputs(const Pipeline& pipeline, Diagnostics& faults) {
  std::set<std::pair<std::string, std::string>> subscriptions;
  for (const InputConnector& input : pipeline.inputs) {
    const SourceInfo info = input.source->info(pipeline.settings.once);
    if (info.group.empty()) {
      faults.push_back(
          {input.span,
           fmt::format("input \"{}\" joins no group, so every member would read all of it",
                       input.name),
           "give every input join_group and a group.id, or none"});
    } else if (!subscriptions.emplace(info.group, info.topic).second) {
      faults.push_back(
          {input.span,
           fmt::format("input \"{}\" would share topic \"{}\" with another input in its group",
                       input.name, info.topic),
           "give it a group.id of its own"});
    }
  }
}

bool is_overwritten(const std::optional<std::filesystem::path>& file) {
  std::error_code error;
  return file && !std::filesystem::is_other(*file, error);
}

void check_group_outputs(const Pipeline& pipeline, Diagnostics& faults) {
  for (const OutputConnector& output : pipeline.outputs) {
    const SinkInfo info = output.sink->info();
    if (output.has_buffer()) {
      faults.push_back(
          {output.span,
           fmt::format("output \"{}\" holds changes back, which a member of a consumer "
                       "group would lose in a crash",
                       output.name),
           "give it neither enable_output_buffer nor paused"});
    }
    if (!pipeline.settings.state_folder && !info.is_standard_output && is_overwritten(info.file)) {
      faults.push_back({output.span,
                        fmt::format("each run would overwrite the file of output \"{}\", though "
                                    "the consumer group gives no message again",
                                    output.name),
                        "pass --state-dir, and it is appended to"});
    }
  }
}

}  // namespace

bool joins_group(const Pipeline& pipeline) { return first_group_member(pipeline) != nullptr; }

void check_group_members(const Pipeline& pipeline, const Plan& plan, Diagnostics& faults) {
  const InputConnector* member = first_group_member(pipeline);
  if (member == nullptr) return;
  std::vector<std::string> parts = stateful_parts(pipeline.program, plan);
  if (pipeline.settings.final_contents) parts.emplace_back("--final keeps every row");
  for (const std::string& part : parts) {
    faults.push_back({member->span,
                      fmt::format("input \"{}\" joins a consumer group, so the pipeline must be "
                                  "stateless, but {}",
                                  member->name, part),
                      "remove join_group, and run one process, or several with --replica"});
  }
  if (parts.empty() && stage_count(plan) > 1) {
    faults.push_back({member->span,
                      fmt::format("input \"{}\" joins a consumer group, which would commit rows "
                                  "that are still on their way between replicas",
                                  member->name),
                      "remove join_group, or --replica"});
  }
  check_group_inputs(pipeline, faults);
  check_group_outputs(pipeline, faults);
}

}  // namespace frun
