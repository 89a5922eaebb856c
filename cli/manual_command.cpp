#include "cli/command_line.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/manual/completion.hpp"
#include "cli/manual/manual_page.hpp"

namespace frun {

int manual_command(const Arguments& /*arguments*/) {
  print_result(manual_page(declared_usage(), FRUN_VERSION));
  return kExitDone;
}

int completion_command(const Arguments& arguments) {
  const Usage usage = declared_usage();
  switch (arguments.shell) {
    case Shell::Bash: print_result(bash_completion(usage)); break;
    case Shell::Zsh: print_result(zsh_completion(usage)); break;
    case Shell::Fish: print_result(fish_completion(usage)); break;
  }
  return kExitDone;
}

}  // namespace frun
