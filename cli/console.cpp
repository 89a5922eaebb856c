#include "cli/console.hpp"

#include <cerrno>
#include <cstdio>

#include "core/data/error.hpp"

namespace frun {
namespace {

bool write_and_flush(FILE* stream, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size() &&
         std::fflush(stream) == 0;
}

}  // namespace

bool print_result(std::string_view text) {
  if (write_and_flush(stdout, text)) return true;
  if (errno == EPIPE) return false;
  throw_system_error("cannot write to standard output");
}

void print_message(std::string_view text) { write_and_flush(stderr, text); }

}  // namespace frun
