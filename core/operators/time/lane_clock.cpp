#include "core/operators/time/lane_clock.hpp"

#include "core/data/calendar.hpp"

namespace frun {

Tolerance::Tolerance(const DataType& type, const Value& amount) {
  if (type.is_float()) {
    float_amount_ = std::get<double>(amount);
  } else {
    amount_ = to_tick(amount);
  }
  if (type.is_timestamp()) day_ = kMicrosPerDay;
  if (type.id == TypeId::Date) day_ = 1;
}

Tick Tolerance::float_threshold(Tick latest) const {
  return to_tick(std::get<double>(from_tick(latest, {TypeId::Double})) - float_amount_);
}

TimeSpread TimeSpread::of(std::span<const int64_t> times) {
  TimeSpread spread{times[0], times[0]};
  for (const int64_t time : times) {
    spread.least = std::min(spread.least, time);
    spread.greatest = std::max(spread.greatest, time);
    const uint64_t behind = static_cast<uint64_t>(spread.greatest) - static_cast<uint64_t>(time);
    spread.disorder = std::max(spread.disorder, behind);
  }
  return spread;
}

bool LaneClock::observe_all(const TimeSpread& times, const Tolerance& tolerance, Tick waterline) {
  if (suspect_ != kFirstTick || tolerance.is_wild(times.greatest, latest_) ||
      times.least < std::max(tolerance.threshold(latest_), waterline) ||
      Tick{times.greatest} - times.disorder < tolerance.threshold(times.greatest)) {
    return false;
  }
  latest_ = std::max<Tick>(latest_, times.greatest);
  return true;
}

}  // namespace frun
