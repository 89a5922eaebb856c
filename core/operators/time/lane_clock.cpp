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

}  // namespace frun
