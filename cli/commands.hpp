#pragma once

#include <filesystem>
#include <vector>

#include "core/spec/planning.hpp"

namespace frun {

inline constexpr int kExitDone = 0;
inline constexpr int kExitFailed = 1;
inline constexpr int kExitBadUsage = 2;
inline constexpr int kExitRejects = 3;
/// Plus the signal's number.
inline constexpr int kExitSignal = 128;

struct Arguments {
  /// Only `test` takes more than one.
  std::vector<std::filesystem::path> specs;
  Flags flags;
  std::filesystem::path junit;
};

// Each returns the exit code, and throws a DiagnosticError or a RunError for main to print.
int run_command(const Arguments& arguments);
int check_command(const Arguments& arguments);
int explain_command(const Arguments& arguments);
int test_command(const Arguments& arguments);

}  // namespace frun
