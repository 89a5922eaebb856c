#pragma once

#include "core/functions/call_builder.hpp"

namespace frun {

enum class TimeField : uint8_t {
  Millennium,
  Century,
  Decade,
  Year,
  Quarter,
  Month,
  Week,
  Day,
  IsoYear,
  DayOfYear,
  DayOfWeek,
  IsoDayOfWeek,
  Hour,
  Minute,
  Second,
  /// Of a second; extracted together with the seconds.
  Fraction,
  Epoch,
};

/// A keyword such as MONTH. Unless it only names a field, as DOW does, it has a length too.
struct TimeUnit {
  std::string_view name;
  TimeField field;
  int64_t months = 0;
  int64_t nanos = 0;
};

/// The unit that a Keyword argument names. Refuses one that is not a length of time.
const TimeUnit& time_length_argument(const CallBuilder& call, size_t index);
/// Refuses to apply `unit` to `type`.
[[noreturn]] void refuse_time_unit(const CallBuilder& call, const TimeUnit& unit,
                                   const DataType& type);

}  // namespace frun
