#pragma once

#include "core/data/ticks.hpp"
#include "core/functions/fault.hpp"
#include "core/plan/time/waterlines.hpp"

namespace frun {

/// The current values of a plan's waterlines, and the clock. None ever goes back.
///
/// An operator reads a waterline when it plans its round. All the sources of that waterline are
/// upstream of it, so it then has every change that is behind the waterline.
///
/// Threads: used only while no task runs.
class Waterlines {
 public:
  /// `plan` must outlive this.
  explicit Waterlines(const TimePlan& plan);

  Tick at(size_t term);
  /// The same for a Source, which takes no computing.
  Tick of_source(size_t source) const { return values_[source]; }
  void advance(size_t source, Tick tick);

  /// Microseconds since 1970.
  int64_t now() const { return now_; }
  void set_now(int64_t now);

  /// The inputs that close from now on were cut short, so time does not end with them.
  void interrupt() { interrupted_ = true; }
  bool interrupted() const { return interrupted_; }

 private:
  Tick compute(const WaterlineTerm& term) const;

  const TimePlan& plan_;
  std::vector<Tick> values_;
  /// The terms that have advanced since the others were computed.
  std::vector<bool> moved_;
  bool stale_ = false;
  int64_t now_ = std::numeric_limits<int64_t>::min();
  bool interrupted_ = false;
};

/// The value of an expression of one column. NULL if it fails, and then `fault` is set.
Value evaluate_at(const Expr& expr, const DataType& type, const Value& argument,
                  std::optional<Fault>& fault);

}  // namespace frun
