#include "core/data/time_zone.hpp"

#include "core/data/calendar.hpp"
#include "core/data/text.hpp"

namespace frun {
namespace {

std::optional<absl::TimeZone> load_time_zone(const std::string& name) {
  if (const std::optional<int64_t> offset = parse_utc_offset(name)) {
    return absl::FixedTimeZone(static_cast<int>(*offset));
  }
  // Abseil would also take a path, or the machine's own zone.
  const bool is_name = !name.empty() && name.front() >= 'A' && name.front() <= 'Z' &&
                       name.find_first_of(std::string_view(".\0", 2)) == std::string::npos;
  absl::TimeZone zone;
  return is_name && absl::LoadTimeZone(name, &zone) ? std::optional(zone) : std::nullopt;
}

}  // namespace

std::optional<absl::TimeZone> find_time_zone(std::string_view name) {
  thread_local std::string last_name;
  thread_local std::optional<absl::TimeZone> last_zone;
  if (name != last_name) last_zone = load_time_zone(last_name.assign(name));
  return last_zone;
}

std::optional<int64_t> local_to_utc(int64_t local, const absl::TimeZone& zone) {
  const absl::TimeZone::TimeInfo instant =
      zone.At(absl::CivilSecond() + floor_div(local, kMicrosPerSecond));
  if (instant.kind != absl::TimeZone::TimeInfo::UNIQUE) return std::nullopt;
  return absl::ToUnixMicros(instant.pre) + floor_mod(local, kMicrosPerSecond);
}

}  // namespace frun
