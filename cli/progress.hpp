#pragma once

#include <chrono>
#include <thread>

#include "cli/progress_report.hpp"

namespace frun {

class PipelineControl;
struct Pipeline;

/// Shows a run on standard error while it lives: as a live table on a terminal, and otherwise as a
/// line now and then. Its end prints the summary. Under --quiet it does nothing.
class ProgressDisplay {
 public:
  /// The arguments must outlive this.
  ProgressDisplay(const Pipeline& pipeline, const PipelineControl& control);
  ~ProgressDisplay();

 private:
  void keep_showing(const std::stop_token& stop);
  void show_table();
  void print_line() const;
  double seconds() const;

  const PipelineControl& control_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::chrono::microseconds line_interval_;
  ProgressReport report_;
  bool is_live_ = false;
  bool owes_summary_ = false;
  bool has_shown_table_ = false;
  std::jthread thread_;
};

}  // namespace frun
