#pragma once

#include <absl/time/time.h>

#include <optional>
#include <string_view>

namespace frun {

/// An IANA time zone, or a fixed offset. Takes a lock, unless the thread last asked for the same.
std::optional<absl::TimeZone> find_time_zone(std::string_view name);

/// The instant at which clocks in `zone` show `local`, both as TIMESTAMPs. Nothing if they skip
/// that time or show it twice.
std::optional<int64_t> local_to_utc(int64_t local, const absl::TimeZone& zone);

}  // namespace frun
