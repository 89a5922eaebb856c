#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <new>

#include "cli/command_line.hpp"
#include "cli/commands.hpp"
#include "core/runtime/warnings.hpp"

namespace {

/// Otherwise a file that is opened later would take a closed stream's number, and its data. Each
/// is opened the wrong way round, so that using it still fails.
void occupy_closed_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

}  // namespace

int main(int argc, char** argv) {
  using namespace frun;  // NOLINT(google-build-using-namespace)
  occupy_closed_standard_streams();
  // A closed pipe and a file-size limit then show as failed writes.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return run_command_line({argv + std::min(argc, 1), argv + argc});
  } catch (const DiagnosticError& error) {
    report_failure(error.what());
    return kExitBadUsage;
  } catch (const std::bad_alloc&) {
    report_failure("error: out of memory");
  } catch (const std::exception& error) {
    report_failure(fmt::format("error: {}", error.what()));
  }
  return kExitFailed;
}
