#include "core/functions/fault.hpp"

#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace frun {
namespace {

constexpr size_t kFirstNamedFault = 256;
constexpr size_t kMaxNamedFaults = 16'384;

struct NamedFaults {
  std::mutex mutex;
  std::map<std::string, Fault, std::less<>> by_reason;
  std::vector<std::string_view> reasons;
};

NamedFaults& named_faults() {
  static NamedFaults faults;
  return faults;
}

}  // namespace

Fault named_fault(std::string_view reason) {
  auto& [mutex, by_reason, reasons] = named_faults();
  const std::lock_guard lock(mutex);
  if (const auto known = by_reason.find(reason); known != by_reason.end()) return known->second;
  if (reasons.size() == kMaxNamedFaults) return Fault::InvalidArgument;
  const auto fault = static_cast<Fault>(kFirstNamedFault + reasons.size());
  reasons.emplace_back(by_reason.emplace(reason, fault).first->first);
  return fault;
}

std::string_view describe(Fault fault) {
  switch (fault) {
    case Fault::Overflow: return "overflow";
    case Fault::DivisionByZero: return "division by zero";
    case Fault::InvalidCast: return "invalid cast";
    case Fault::InvalidArgument: return "invalid argument";
    case Fault::TooManyRows: return "a subquery used as a value has more than one row";
  }
  NamedFaults& named = named_faults();
  const std::lock_guard lock(named.mutex);
  return named.reasons[static_cast<size_t>(fault) - kFirstNamedFault];
}

}  // namespace frun
