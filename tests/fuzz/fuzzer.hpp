#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

// What libFuzzer calls. A fault is a crash, a sanitizer's report, or an exception that escapes.

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv);
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);
// NOLINTEND(readability-identifier-naming)

namespace frun {

/// Returned for an input that is not to join the corpus.
inline constexpr int kUnwantedInput = -1;

inline std::string_view fuzz_text(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

}  // namespace frun
