#include "core/spec/start_order.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace frun {
namespace {

using InputsByLabel = std::map<std::string, std::set<size_t>>;

InputsByLabel inputs_by_label(std::span<const InputConnector> inputs) {
  InputsByLabel labelled;
  for (size_t input = 0; input < inputs.size(); ++input) {
    for (const std::string& label : inputs[input].start.labels) labelled[label].insert(input);
  }
  return labelled;
}

size_t start_level(const InputConnector& input) {
  constexpr size_t kPriorities = static_cast<size_t>(Priority::Low) + 1;
  return static_cast<size_t>(input.start.priority) +
         (input.type == InputType::GlobalTable ? 0 : kPriorities);
}

/// One input that another waits for, and the label that says so.
struct AwaitedInput {
  size_t input;
  const ConfigNode* label;
};

std::vector<AwaitedInput> awaited_inputs(const InputConnector& waiter,
                                         const InputsByLabel& labelled) {
  std::vector<AwaitedInput> awaited;
  for (const ConfigNode& label : waiter.start.after) {
    const auto found = labelled.find(label.text);
    if (found == labelled.end()) continue;
    for (const size_t input : found->second) awaited.push_back({input, &label});
  }
  return awaited;
}

void check_labels(const InputConnector& input, const InputsByLabel& labelled,
                  Diagnostics& diagnostics) {
  for (const ConfigNode& label : input.start.after) {
    if (labelled.contains(label.text)) continue;
    std::vector<std::string> known;
    for (const auto& entry : labelled) known.push_back(entry.first);
    const std::string nearest = did_you_mean(label.text, known);
    diagnostics.push_back(
        {label.span, fmt::format("no input has the label {}", label.describe()),
         nearest.empty() ? R"(add it to the "labels" of the inputs that come first)" : nearest});
  }
}

void check_levels(const InputConnector& input, std::span<const InputConnector> inputs,
                  const InputsByLabel& labelled, Diagnostics& diagnostics) {
  for (const auto& [number, label] : awaited_inputs(input, labelled)) {
    const InputConnector& other = inputs[number];
    if (start_level(other) <= start_level(input)) continue;
    const bool by_type = input.type == InputType::GlobalTable && other.type != input.type;
    diagnostics.push_back(
        {label->span,
         fmt::format(R"(the start order has a cycle: "{}" waits for "{}", which {})", input.name,
                     other.name,
                     by_type ? "starts after every global_table" : "has a lower priority"),
         fmt::format("give both the same {}", by_type ? "input_type" : "priority")});
    return;
  }
}

void check_cycles(std::span<const InputConnector> inputs, const InputsByLabel& labelled,
                  Diagnostics& diagnostics) {
  std::vector<bool> stuck(inputs.size(), true);
  for (const StartTurn& turn : start_turns(inputs)) stuck[turn.input] = false;
  std::vector<bool> seen(inputs.size());
  for (size_t first = 0; first < inputs.size(); ++first) {
    // Each stuck input waits for a stuck one, so a walk along them comes to one that it has seen.
    std::vector<AwaitedInput> walk;
    size_t at = first;
    while (stuck[at] && !seen[at]) {
      seen[at] = true;
      const std::vector<AwaitedInput> awaited = awaited_inputs(inputs[at], labelled);
      const auto next = std::ranges::find_if(
          awaited, [&](const AwaitedInput& other) -> bool { return stuck[other.input]; });
      walk.push_back({at, next->label});
      at = next->input;
    }
    const auto start = std::ranges::find(walk, at, &AwaitedInput::input);
    if (start == walk.end()) continue;
    std::string text = fmt::format("\"{}\" waits for ", inputs[at].name);
    for (auto step = start + 1; step != walk.end(); ++step) {
      text += fmt::format("\"{}\", which waits for ", inputs[step->input].name);
    }
    text += start + 1 == walk.end() ? "itself" : '"' + inputs[at].name + '"';
    diagnostics.push_back({start->label->span, "the start order has a cycle: " + text});
  }
}

}  // namespace

std::vector<StartTurn> start_turns(std::span<const InputConnector> inputs) {
  const InputsByLabel labelled = inputs_by_label(inputs);
  std::vector<StartTurn> turns;
  std::vector<std::vector<size_t>> followers(inputs.size());
  std::vector<size_t> unmet;
  std::set<std::pair<size_t, size_t>> free;
  for (size_t input = 0; input < inputs.size(); ++input) {
    StartTurn& turn = turns.emplace_back(StartTurn{
        .input = input, .level = start_level(inputs[input]), .on_demand = inputs[input].paused});
    for (const AwaitedInput& awaited : awaited_inputs(inputs[input], labelled)) {
      turn.after.push_back(awaited.input);
      followers[awaited.input].push_back(input);
    }
    unmet.push_back(turn.after.size());
    if (turn.after.empty()) free.emplace(turn.level, input);
  }

  std::vector<StartTurn> ordered;
  while (!free.empty()) {
    const size_t input = free.extract(free.begin()).value().second;
    const StartTurn& turn = ordered.emplace_back(std::move(turns[input]));
    for (const size_t follower : followers[input]) {
      turns[follower].on_demand |= turn.on_demand;
      if (--unmet[follower] == 0) free.emplace(turns[follower].level, follower);
    }
  }
  return ordered;
}

void check_start_order(std::span<const InputConnector> inputs, Diagnostics& diagnostics) {
  const InputsByLabel labelled = inputs_by_label(inputs);
  for (const InputConnector& input : inputs) {
    check_labels(input, labelled, diagnostics);
    check_levels(input, inputs, labelled, diagnostics);
  }
  check_cycles(inputs, labelled, diagnostics);
}

}  // namespace frun
