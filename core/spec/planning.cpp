#include "core/spec/planning.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/connector/transcoder.hpp"
#include "core/plan/properties.hpp"
#include "core/spec/consumer_groups.hpp"
#include "core/spec/fault_report.hpp"
#include "core/spec/replicas/input_shares.hpp"

namespace frun {
namespace {

constexpr size_t kPreviewBytes = size_t{64} << 10;
constexpr size_t kMaxPreviewBytes = size_t{64} << 20;

/// Shows the format the start of its input, and more of it if the first record is long.
void preview_input(const Pipeline& pipeline, const InputConnector& input) {
  constexpr size_t kGrowth = 32;
  for (size_t size = kPreviewBytes; size <= kMaxPreviewBytes; size *= kGrowth) {
    const std::string head = input.source->preview(size);
    if (head.empty()) return;
    const std::optional<std::string> encoding = input.format->text_encoding();
    input.format->preview(pipeline.program.tables[input.table].schema,
                          encoding ? to_utf8(head, *encoding) : head);
    if (head.size() < size || !input.format->awaits_preview()) return;
  }
}

bool input_only_inserts(const Pipeline& pipeline, const InputConnector& input, Purpose purpose) {
  if (purpose == Purpose::Check) {
    const bool has_preview = input.source->info(pipeline.settings.once).file.has_value();
    if (has_preview && input.format->awaits_preview()) return true;
  } else {
    preview_input(pipeline, input);
  }
  return !input.format->can_delete();
}

/// The lines of a regular file, judged by its first ones; 0 for any other input.
double expected_lines(const Source& source, bool once) {
  const std::optional<std::filesystem::path> file = source.info(once).file;
  if (!file) return 0;
  const std::string head = source.preview(kPreviewBytes);
  std::error_code error;
  const auto size = static_cast<double>(std::filesystem::file_size(*file, error));
  if (head.empty() || error) return 0;
  const auto lines = static_cast<double>(std::max<ptrdiff_t>(std::ranges::count(head, '\n'), 1));
  return lines * size / static_cast<double>(head.size());
}

PlanRequest plan_request(const Pipeline& pipeline, Purpose purpose) {
  PlanRequest request{.ordered = pipeline.settings.final_contents && purpose != Purpose::Test};
  const bool is_alone = pipeline.settings.replica.is_alone();
  if (!is_alone) request.split = split_request(pipeline);
  request.keeps_state = is_alone && pipeline.settings.state_folder;
  request.serves = is_alone && pipeline.settings.http && purpose != Purpose::Test;
  request.inputs_only_insert.resize(pipeline.program.tables.size());
  for (const InputConnector& input : pipeline.inputs)
    request.inputs_only_insert[input.table] = true;
  for (const InputConnector& input : pipeline.inputs) {
    if (!input_only_inserts(pipeline, input, purpose) && !input.soft_delete) {
      request.inputs_only_insert[input.table] = false;
    }
  }
  // Replicas must come to the same plan, though a file grows between their starts.
  if (purpose != Purpose::Check && (is_alone || pipeline.settings.once)) {
    request.expected_rows.resize(pipeline.program.tables.size());
    for (const InputConnector& input : pipeline.inputs) {
      request.expected_rows[input.table] += expected_lines(*input.source, pipeline.settings.once);
    }
  }
  const bool plans_as_run = purpose == Purpose::Run || (!is_alone && !pipeline.outputs.empty());
  for (const View& view : pipeline.program.views) {
    request.wanted_views.push_back(purpose == Purpose::Test || (!plans_as_run && view.is_listed()));
  }
  for (const OutputConnector& output : pipeline.outputs) request.wanted_views[output.view] = true;
  return request;
}

std::optional<std::vector<size_t>> output_key(const ViewPlan& planned, const View& view,
                                              const OutputConnector& output) {
  if (!output.index.empty()) return output.index;
  return unique_key_within(*planned.root, view.schema.size());
}

}  // namespace

Plan plan_pipeline(Spec& spec, Purpose purpose) {
  const Pipeline& pipeline = spec.pipeline;
  if (!spec.plannable || purpose != Purpose::Check) throw_faults(spec);
  Plan plan = make_plan(pipeline.program, plan_request(pipeline, purpose));
  for (const OutputConnector& output : pipeline.outputs) {
    if (!output.format) continue;
    const std::string misfit = output.format->check(encode_target(pipeline, plan, output));
    if (misfit.empty()) continue;
    const std::string& view = pipeline.program.views[output.view].name;
    spec.faults.push_back(
        {output.format_span, fmt::format("cannot write view \"{}\": {}", view, misfit)});
  }
  if (plan.request.split) share_inputs(spec.pipeline, plan, spec.faults);
  if (purpose != Purpose::Test) check_group_members(pipeline, plan, spec.faults);
  throw_faults(spec);
  return plan;
}

EncodeTarget encode_target(const Pipeline& pipeline, const Plan& plan,
                           const OutputConnector& output) {
  const bool final_contents = pipeline.settings.final_contents;
  const View& view = pipeline.program.views[output.view];
  const auto index = std::ranges::find(view.indexes, output.index, &ViewIndex::columns);
  return {.schema = view.schema,
          .append_only = final_contents || plan.views[output.view].root->properties.append_only,
          .final_contents = final_contents,
          .messages = output.sink->info().takes_messages,
          .view = view.name,
          .topic = output.sink->info().topic,
          .index = output.index,
          .index_name = index == view.indexes.end() ? "" : index->name,
          .key = output_key(plan.views[output.view], view, output)};
}

}  // namespace frun
