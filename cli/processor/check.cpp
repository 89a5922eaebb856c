// Part of a build that uses AVX2, and the only file of it that is compiled for any x86-64
// processor.

#include <cpuid.h>
#include <unistd.h>

namespace {

bool reports_feature(unsigned leaf, unsigned ecx_bit) {
  unsigned ecx = 0;
  unsigned other = 0;
  return __get_cpuid(leaf, &other, &other, &ecx, &other) != 0 && (ecx & ecx_bit) != 0;
}

/// Clang 16 knows neither the level's name nor the last three of its features.
bool has_x86_64_v3() {
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
         __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
         __builtin_cpu_supports("popcnt") && reports_feature(1, bit_F16C) &&
         reports_feature(1, bit_MOVBE) && reports_feature(0x80000001, bit_LZCNT);
}

/// Calls nothing inline from a header, of which the linker might keep another file's copy.
void refuse_older_processor() {
  if (has_x86_64_v3()) return;
  static constexpr char kMessage[] =
      "error: this feldera-run needs a processor with AVX2 (x86-64-v3), and this one is older\n"
      "  hint: `scripts/build portable` and `scripts/package portable` build for any processor\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, kMessage, sizeof kMessage - 1);
  _exit(1);
}

// This runs even before the constructors of shared libraries, which may call this program's
// copies of the standard library's templates.
[[gnu::used, gnu::section(".preinit_array")]] void (*const kFirstOfAll)() = refuse_older_processor;

}  // namespace
