#pragma once

#include <string>
#include <string_view>

#include "core/sql/diagnostic.hpp"

// The binder reports a fault by throwing DiagnosticError.

namespace frun::binder {

/// "`construct` is not supported".
[[noreturn]] inline void refuse(const Span& span, std::string_view construct,
                                std::string hint = {}) {
  throw DiagnosticError(span, std::string(construct) + " is not supported", std::move(hint));
}

/// Gives up on something that depends on a fault which is reported already.
[[noreturn]] inline void abandon() { throw DiagnosticError(Diagnostics{}); }

/// Gathers the faults of parts that do not depend on each other.
class FaultList {
 public:
  template <class Part>
  void attempt(const Part& part) {
    try {
      part();
    } catch (const DiagnosticError& error) {
      failed_ = true;
      faults_.insert(faults_.end(), error.diagnostics().begin(), error.diagnostics().end());
      if (faults_.size() >= kMostFaults) throw_if_any();
    }
  }

  bool any() const { return failed_; }
  void throw_if_any() const {
    if (failed_) throw DiagnosticError(faults_);
  }

 private:
  static constexpr size_t kMostFaults = 20;

  bool failed_ = false;
  Diagnostics faults_;
};

}  // namespace frun::binder
