#include "core/runtime/recovery/connector_changes.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace frun {
namespace {

std::string describe_connector_change(std::string_view role, std::string_view name,
                                      std::string_view before, std::string_view now) {
  return fmt::format("{} \"{}\" has changed\n    from {}\n    to   {}", role, name, before, now);
}

std::string destination_of(const Pipeline& pipeline, const OutputConnector& output,
                           const Secrets& secrets) {
  const SinkInfo info = output.sink->info();
  // The file's mark tells whether it is the same one, so its folder may move.
  return fmt::format("view {}: {} {}", pipeline.program.views[output.view].name, output.signature,
                     secrets.redact(info.file ? info.file->filename().string() : info.topic));
}

/// Empty only for a stream of bytes, whose key decides no more than the order within a step.
std::string placement_of(const Pipeline& pipeline, const OutputConnector& output,
                         const Secrets& secrets) {
  const SinkInfo info = output.sink->info();
  if (info.file || info.is_standard_output) return {};
  const Schema& columns = pipeline.program.views[output.view].schema;
  std::string text = output.index.empty() ? "the view's key" : "key";
  for (const size_t column : output.index) text += ' ' + columns[column].name;
  if (!info.placement.empty()) text += ", " + secrets.redact(info.placement);
  return " (" + text + ')';
}

std::string in_words(const Pipeline& pipeline, const InputConnector& input,
                     const Secrets& secrets) {
  return fmt::format("table {}: {} {}", pipeline.program.tables[input.table].name, input.signature,
                     secrets.redact(input.source->identity()));
}

std::string in_words(const Pipeline& pipeline, const OutputConnector& output,
                     const Secrets& secrets) {
  return destination_of(pipeline, output, secrets) + placement_of(pipeline, output, secrets);
}

/// Enough to show a change, and too short to check guesses at a secret against.
std::string short_checksum(std::string_view words) {
  return fmt::format("[{:04x}] ", Fingerprint::of(words).hash & 0xffff);
}

template <class Connector>
std::string sign(const Pipeline& pipeline, const Connector& connector) {
  const std::string plain = in_words(pipeline, connector, {});
  const std::string shown = in_words(pipeline, connector, pipeline.secrets);
  return shown == plain ? plain : short_checksum(plain) + shown;
}

/// Whichever values were secret then, and are now. Early state has no checksum.
template <class Connector>
bool is_signed(const Pipeline& pipeline, const Connector& connector, const std::string& signature) {
  const std::string plain = in_words(pipeline, connector, {});
  return signature == plain || signature.starts_with(short_checksum(plain)) ||
         signature == in_words(pipeline, connector, pipeline.secrets);
}

void compare_inputs(const Checkpoint& checkpoint, const Pipeline& pipeline,
                    std::vector<std::string>& lines) {
  for (const Checkpoint::Input& stored : checkpoint.inputs) {
    const auto input = std::ranges::find(pipeline.inputs, stored.name, &InputConnector::name);
    if (input == pipeline.inputs.end()) {
      lines.push_back(fmt::format("input \"{}\" was removed", stored.name));
    } else if (!is_signed(pipeline, *input, stored.signature)) {
      lines.push_back(describe_connector_change("input", stored.name, stored.signature,
                                                sign(pipeline, *input)));
    }
  }
  for (const InputConnector& input : pipeline.inputs) {
    if (std::ranges::count(checkpoint.inputs, input.name, &Checkpoint::Input::name) != 0) continue;
    lines.push_back(fmt::format("input \"{}\" was added", input.name));
  }
}

void compare_outputs(const Checkpoint& checkpoint, const Pipeline& pipeline, const Plan& plan,
                     std::vector<std::string>& lines) {
  for (const OutputConnector& output : pipeline.outputs) {
    if (!needs_whole_view(output)) continue;
    const ViewPlan& planned = plan.views[output.view];
    const bool has_contents = planned.is_stored || !planned.is_resumed;
    if (output.send_snapshot && has_contents) continue;

    const std::string& view = pipeline.program.views[output.view].name;
    const auto has_view = [&](const auto& entry) { return entry.second.view == view; };
    const auto stored = checkpoint.outputs.find(output.name);
    if (stored != checkpoint.outputs.end()) {
      const std::string& before = stored->second.signature;
      if (is_unchanged(pipeline, output, before)) continue;
      lines.push_back(
          describe_connector_change("output", output.name, before, signature_of(pipeline, output)));
    } else if (!has_contents || std::ranges::any_of(checkpoint.outputs, has_view)) {
      lines.push_back(fmt::format(
          "output \"{}\" was added, and would lack the changes that view \"{}\" has had so far{}",
          output.name, view,
          planned.is_stored ? "; with `send_snapshot: true` it starts with the view's rows" : ""));
    }
  }
}

}  // namespace

std::string signature_of(const Pipeline& pipeline, const InputConnector& input) {
  return sign(pipeline, input);
}

std::string signature_of(const Pipeline& pipeline, const OutputConnector& output) {
  return sign(pipeline, output);
}

bool is_unchanged(const Pipeline& pipeline, const OutputConnector& output,
                  const std::string& signature) {
  return is_signed(pipeline, output, signature) ||
         signature == destination_of(pipeline, output, pipeline.secrets);
}

bool names_file_of(const Pipeline& pipeline, const OutputConnector& output,
                   std::string_view signature) {
  const std::string name = output.sink->info().file.value().filename();
  return signature.find(": " + output.transport + ", ") != std::string_view::npos &&
         signature.ends_with(' ' + pipeline.secrets.redact(name));
}

bool needs_whole_view(const OutputConnector& output) {
  const SinkInfo info = output.sink->info();
  return !info.discards && (output.send_snapshot || !info.is_standard_output);
}

std::vector<std::string> connector_changes(const Checkpoint& checkpoint, const Pipeline& pipeline,
                                           const Plan& plan) {
  std::vector<std::string> lines;
  compare_inputs(checkpoint, pipeline, lines);
  compare_outputs(checkpoint, pipeline, plan, lines);
  return lines;
}

}  // namespace frun
