#pragma once

#include <string>

#include "core/data/error.hpp"

namespace frun {

/// What follows the position at which a source was to resume is gone.
class InputGap : public RunError {
 public:
  InputGap(const std::string& cause, const std::string& hint)
      : RunError(cause + "\n  hint: " + hint), cause_size_(cause.size()) {}

  std::string cause() const { return {what(), cause_size_}; }

 private:
  size_t cause_size_;
};

}  // namespace frun
