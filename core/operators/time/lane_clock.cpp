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

}  // namespace frun
