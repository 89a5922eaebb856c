#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace frun {

/// A flag, or a word that stands by itself.
struct WordUsage {
  /// Such as {"-h", "--help"}. Empty for a word that stands by itself.
  std::vector<std::string> flags;
  /// What stands for its value, such as FILE or text|json. Empty for a switch.
  std::string value;
  std::string help;
  bool repeats = false;

  /// The alternatives of a value such as text|json; none for any other.
  std::vector<std::string> choices() const;
  bool takes_file() const { return value == "FILE" || value == "SPEC" || value == "SOURCE"; }
  bool takes_folder() const { return value == "DIR"; }

  bool operator==(const WordUsage&) const = default;
};

/// What a command declares, from which the manual page and the shells' completions are made.
struct CommandUsage {
  std::string name;
  std::string summary;
  std::vector<WordUsage> positionals;
  std::vector<WordUsage> flags;
};

/// The first command is the default.
using Usage = std::vector<CommandUsage>;

CommandUsage command_usage(std::string_view name, const CLI::App& app);

struct ExitMeaning {
  std::string_view code;
  std::string_view meaning;
};

inline constexpr std::array kExitMeanings{
    ExitMeaning{"0", "Done."},
    ExitMeaning{"1", "Failed while running, or a test failed."},
    ExitMeaning{"2", "Bad usage, spec or SQL, or state from another program."},
    ExitMeaning{"3", "--once finished, but records were rejected."},
    ExitMeaning{"130, 143", "SIGINT or SIGTERM interrupted --once, or came as a second signal."},
};

}  // namespace frun
