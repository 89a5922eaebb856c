#pragma once

#include <doctest/doctest.h>

#include <cstdlib>
#include <fstream>
#include <iterator>
#include <string>

namespace frun {

/// Checks that the file at `path` holds `page`, after writing it if FRUN_UPDATE_DOCS is set.
inline void check_generated_page(const std::string& path, const std::string& page) {
  if (std::getenv("FRUN_UPDATE_DOCS") != nullptr) std::ofstream(path) << page;
  std::ifstream saved(path);
  const bool is_current = std::string(std::istreambuf_iterator<char>(saved), {}) == page;
  CHECK_MESSAGE(is_current, "run this test with FRUN_UPDATE_DOCS=1");
}

}  // namespace frun
