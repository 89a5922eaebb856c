#pragma once

#include <string>
#include <vector>

namespace frun {

/// The values that a spec took from files, secrets and secret parameters.
class Secrets {
 public:
  void add(const std::string& value);

  /// `message` with "***" for each of them. Any thread may call it.
  std::string redact(std::string message) const;

 private:
  std::vector<std::string> values_;
};

}  // namespace frun
