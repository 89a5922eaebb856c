#include "core/spec/quantities.hpp"

#include <absl/strings/ascii.h>
#include <absl/time/time.h>

#include <charconv>
#include <cmath>

namespace frun {

size_t read_byte_size(const ConfigNode& node) {
  constexpr std::string_view kPrefixes = "kmgt";
  const std::string text = absl::AsciiStrToLower(node.as_string());
  double amount = 0;
  const char* end = text.data() + text.size();
  std::string_view unit(std::from_chars(text.data(), end, amount).ptr, end);
  if (unit.starts_with(' ')) unit.remove_prefix(1);
  if (unit.ends_with('b')) unit.remove_suffix(1);
  if (const size_t prefix = unit.empty() ? unit.npos : kPrefixes.find(unit[0]);
      prefix != unit.npos) {
    const bool binary = unit.substr(1) == "i";
    amount *= std::pow(binary ? 1024 : 1000, prefix + 1);
    unit.remove_prefix(binary ? 2 : 1);
  }
  if (!unit.empty() || !std::isgreaterequal(amount, 1) || amount > 0x1p62) {
    node.fail("a size, such as 512MiB or 2GB");
  }
  return static_cast<size_t>(amount);
}

std::chrono::microseconds read_duration(const ConfigNode& node) {
  absl::Duration duration;
  if (!absl::ParseDuration(node.as_string(), &duration) || duration < absl::ZeroDuration() ||
      duration > absl::Hours(366 * 24)) {
    node.fail("a duration of up to a year, such as 250ms, 5s or 1m30s");
  }
  return absl::ToChronoMicroseconds(duration);
}

std::chrono::microseconds read_utc_offset(const ConfigNode& node) {
  absl::Time midnight;
  if (!absl::ParseTime("%Ez", node.as_string(), &midnight, nullptr) ||
      absl::AbsDuration(midnight - absl::UnixEpoch()) > absl::Hours(24)) {
    node.fail("an offset from UTC, such as \"+05:30\"");
  }
  return absl::ToChronoMicroseconds(absl::UnixEpoch() - midnight);
}

}  // namespace frun
