#include "core/functions/fault.hpp"

#include "core/data/error.hpp"

namespace frun {

std::string_view describe(Fault fault) {
  switch (fault) {
    case Fault::Overflow: return "overflow";
    case Fault::DivisionByZero: return "division by zero";
    case Fault::InvalidCast: return "invalid cast";
    case Fault::InvalidArgument: return "invalid argument";
  }
  FRUN_UNREACHABLE();
}

}  // namespace frun
