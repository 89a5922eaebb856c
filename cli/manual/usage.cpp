#include "cli/manual/usage.hpp"

#include <absl/strings/str_split.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

namespace frun {

std::vector<std::string> WordUsage::choices() const {
  if (value.find('|') == std::string::npos) return {};
  return absl::StrSplit(value, '|');
}

CommandUsage command_usage(std::string_view name, const CLI::App& app) {
  CommandUsage command{.name = std::string(name), .summary = app.get_description()};
  for (const CLI::Option* option : app.get_options()) {
    WordUsage word{.help = option->get_description()};
    if (option->get_items_expected_max() > 0) word.value = option->get_type_name();
    if (option->get_positional()) {
      if (word.choices().empty()) word.value = option->get_name(true);
      word.repeats = option->get_expected_max() > 1;
      command.positionals.push_back(std::move(word));
    } else {
      for (const std::string& letter : option->get_snames()) word.flags.push_back("-" + letter);
      for (const std::string& text : option->get_lnames()) word.flags.push_back("--" + text);
      command.flags.push_back(std::move(word));
    }
  }
  return command;
}

}  // namespace frun
