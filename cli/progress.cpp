#include "cli/progress.hpp"

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <cstdio>

#include "cli/console.hpp"
#include "core/runtime/control/pipeline_control.hpp"
#include "core/runtime/warnings.hpp"
#include "core/spec/pipeline.hpp"

namespace frun {
namespace {

constexpr std::chrono::milliseconds kBusyRefresh{250};
constexpr std::chrono::seconds kIdleRefresh{1};
constexpr std::chrono::microseconds kShortestLineInterval{10'000};

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// Redrawing would erase records that appear on the terminal, as those that enter a pipe may.
bool records_may_show(const Pipeline& pipeline) {
  struct stat output {};
  const bool output_may_show = isatty(STDOUT_FILENO) != 0 ||
                               (fstat(STDOUT_FILENO, &output) == 0 && S_ISFIFO(output.st_mode));
  const auto prints = [](const OutputConnector& to) { return to.sink->info().is_standard_output; };
  const auto is_typed = [](const InputConnector& from) {
    return from.source->info(false).is_standard_input && isatty(STDIN_FILENO) != 0;
  };
  return (output_may_show && std::ranges::any_of(pipeline.outputs, prints)) ||
         std::ranges::any_of(pipeline.inputs, is_typed);
}

bool is_background_job() {
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return foreground > 0 && foreground != getpgrp();
}

winsize terminal_size() {
  winsize size{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row != 0) return size;
  return {.ws_row = 24, .ws_col = 80};
}

bool wants_colour() { return environment("NO_COLOR").empty(); }

}  // namespace

ProgressDisplay::ProgressDisplay(const Pipeline& pipeline, const PipelineControl& control)
    : control_(control),
      line_interval_(std::max(pipeline.settings.progress_interval, kShortestLineInterval)),
      report_(pipeline.name) {
  if (pipeline.settings.quiet) return;
  const bool for_logs = pipeline.settings.log_format == LogFormat::Json;
  const bool at_terminal = isatty(STDERR_FILENO) != 0;
  is_live_ =
      at_terminal && !for_logs && environment("TERM") != "dumb" && !records_may_show(pipeline);
  owes_summary_ = at_terminal || for_logs;
  thread_ = std::jthread([this](const std::stop_token& stop) { keep_showing(stop); });
}

ProgressDisplay::~ProgressDisplay() {
  if (!thread_.joinable()) return;
  thread_.request_stop();
  thread_.join();
  show_status_lines({});
  PipelineStatistics statistics = control_.statistics();
  const bool failed_to_start = statistics.steps == 0 && !statistics.status.error.empty();
  if (!owes_summary_ || failed_to_start) return;
  report_.finish(std::move(statistics), seconds());
  if (has_shown_table_)
    print_message(report_.table(terminal_size().ws_col, SIZE_MAX, wants_colour()));
  print_line();
}

void ProgressDisplay::keep_showing(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any alarm;
  for (bool has_moved = true;;) {
    const std::chrono::microseconds refresh = has_moved ? kBusyRefresh : kIdleRefresh;
    alarm.wait_for(lock, stop, is_live_ ? refresh : line_interval_, [] { return false; });
    if (stop.stop_requested()) return;
    has_moved = report_.update(control_.statistics(), seconds());
    owes_summary_ = true;
    if (is_live_) {
      show_table();
    } else if (has_moved) {
      print_line();
    }
  }
}

void ProgressDisplay::show_table() {
  if (is_background_job()) return forget_status_lines();
  const winsize size = terminal_size();
  // The cursor needs a line too.
  show_status_lines(report_.table(size.ws_col, size.ws_row - 1, wants_colour()));
  has_shown_table_ = true;
}

void ProgressDisplay::print_line() const { inform(report_.line(), report_.json_members()); }

double ProgressDisplay::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

}  // namespace frun
