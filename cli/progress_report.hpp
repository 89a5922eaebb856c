#pragma once

#include <map>

#include "core/runtime/control/statistics.hpp"

namespace frun {

/// A run's statistics at one moment, with what follows from the earlier ones, in each form in which
/// people and logs get them.
class ProgressReport {
 public:
  explicit ProgressReport(std::string name) : name_(std::move(name)) {}

  /// `seconds` are those since the start. Returns whether any record has moved.
  bool update(PipelineStatistics statistics, double seconds);
  /// The last update: rates are of the whole run from now on.
  void finish(PipelineStatistics statistics, double seconds);

  /// A title, then a line for each connector. It has at most `height` lines.
  std::string table(size_t width, size_t height, bool in_colour) const;
  /// Without a newline.
  std::string line() const;
  /// The figures, as members to add to a JSON object.
  std::string json_members() const;

 private:
  /// Records a second, smoothed.
  class Rate {
   public:
    void update(uint64_t records, double seconds);
    double value() const { return value_; }

   private:
    uint64_t records_ = 0;
    double seconds_ = 0;
    double value_ = 0;
  };
  using Cells = std::vector<std::string>;

  std::vector<Cells> table_rows(size_t width) const;
  std::string_view state_name() const;
  /// Such as "42%, 3.0 s left".
  std::string progress_text(double progress) const;
  uint64_t written_records() const;

  std::string name_;
  PipelineStatistics statistics_;
  double seconds_ = 0;
  size_t memory_ = 0;
  bool is_final_ = false;
  Rate total_rate_;
  /// By the connector's name.
  std::map<std::string, Rate> rates_;
};

}  // namespace frun
