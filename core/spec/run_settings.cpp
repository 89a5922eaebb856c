#include "core/spec/run_settings.hpp"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "core/spec/consumer_groups.hpp"
#include "core/spec/machine.hpp"

namespace frun {

std::string default_pipeline_name(const std::filesystem::path& spec_file) {
  if (spec_file.stem() != "pipeline") return spec_file.stem();
  std::error_code error;
  const auto folder = std::filesystem::absolute(spec_file, error).lexically_normal().parent_path();
  return folder.has_filename() ? folder.filename() : spec_file.stem();
}

std::string checked_pipeline_name(const ConfigNode& name) {
  const auto is_unfit = [](char c) { return c == '/' || absl::ascii_iscntrl(c); };
  if (name.text.empty() || name.text.starts_with('.') || std::ranges::any_of(name.text, is_unfit)) {
    name.fail("a name with no \"/\" in it and no \".\" first");
  }
  return name.text;
}

void choose_run_settings(const Flags& flags, const RuntimeSection& runtime, Pipeline& pipeline) {
  RunSettings& settings = pipeline.settings;
  const std::optional<size_t> workers = flags.workers ? flags.workers : runtime.workers;
  settings.workers = workers ? *workers : std::min(usable_cpus(), kMaxWorkers);
  settings.final_contents = flags.final_contents.value_or(runtime.final_contents);
  settings.once = settings.final_contents || flags.once.value_or(runtime.once);
  settings.quiet = flags.quiet.value_or(runtime.quiet);
  settings.log_format = flags.log_format.value_or(runtime.log_format);
  settings.progress_interval = runtime.progress_interval;
  settings.skip_sql_errors = runtime.skip_sql_errors;
  settings.max_memory = runtime.max_memory ? *runtime.max_memory : usable_memory() / 10 * 9;
  settings.idle_timeout = runtime.idle_timeout;
  settings.clock_resolution = std::chrono::microseconds(runtime.clock_resolution_usecs);
  settings.clock_offset = runtime.clock_timezone_offset;
  settings.fresh = flags.fresh.value_or(runtime.fresh);
  settings.snapshot_interval = runtime.snapshot_interval;
  settings.rejects_file = flags.rejects.empty() ? runtime.rejects : flags.rejects;
  if (settings.rejects_file.empty()) settings.rejects_file = pipeline.name + ".rejects.jsonl";
  settings.rejects_file = settings.replica.own_file(settings.rejects_file);
}

void choose_state_folder(const Flags& flags, const RuntimeSection& runtime, Pipeline& pipeline) {
  RunSettings& settings = pipeline.settings;
  const bool flag_names_folder = !flags.state_dir.empty();
  if (flag_names_folder && flags.no_state == true) {
    throw DiagnosticError({}, "--state-dir and --no-state contradict each other",
                          "keep one of them");
  }
  const std::filesystem::path unnamed = std::filesystem::path(".feldera-run") / pipeline.name;
  settings.usual_state_folder =
      settings.replica.state_folder(runtime.state_dir.empty() ? unnamed : runtime.state_dir);
  if (flags.no_state.value_or(runtime.no_state && !flag_names_folder)) return;

  const std::filesystem::path& named = flag_names_folder ? flags.state_dir : runtime.state_dir;
  const auto is_live = [](const InputConnector& input) { return input.source->info(false).live; };
  if (named.empty()) {
    const bool has_live_input = settings.http || std::ranges::any_of(pipeline.inputs, is_live);
    if (settings.once || !has_live_input || joins_group(pipeline)) return;
    settings.state_folder = unnamed;
  } else if (settings.final_contents) {
    throw DiagnosticError({}, "--final cannot keep state, since it ends every view for good",
                          "use --once, or pass --no-state in place of a state folder");
  } else {
    settings.state_folder = named;
  }
  settings.state_folder = settings.replica.state_folder(*settings.state_folder);
}

}  // namespace frun
