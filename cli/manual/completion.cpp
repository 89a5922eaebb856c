#include "cli/manual/completion.hpp"

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

namespace frun {
namespace {

// It needs nothing of the package bash-completion. Readline completes the names of files, as only
// it knows how they are quoted.
constexpr std::string_view kBashScript = R"sh(# Completion of feldera-run for bash.

_feldera_run() {{
  local current=$2 previous=$3 command={default} start=1
  local -a positionals
  local -A flags
  # Bash takes --flag=value for three words.
  if [[ $previous == = ]]; then
    previous=${{COMP_WORDS[COMP_CWORD - 2]}}
  fi
  if ((COMP_CWORD > 1)) && [[ " {names} " == *" ${{COMP_WORDS[1]}} "* ]]; then
    command=${{COMP_WORDS[1]}} start=2
  fi
  case $command in
{commands}  esac

  local offer position=0 i
  if [[ $previous && ${{flags[$previous]-}} ]]; then
    offer=${{flags[$previous]}}
  elif [[ $current == -* ]]; then
    offer=${{!flags[*]}}
  else
    for ((i = start; i < COMP_CWORD; i++)); do
      if [[ ${{COMP_WORDS[i]}} == [=:] ]]; then
        ((++i))
      elif [[ ${{COMP_WORDS[i]}} != -?* ]]; then
        ((++position))
      elif [[ ${{flags[${{COMP_WORDS[i]}}]-}} && ${{COMP_WORDS[i + 1]}} != = ]]; then
        ((++i))
      fi
    done
    offer=${{positionals[position]-:text}}
    if [[ $offer == :text && ${{positionals[*]: -1}} == :files ]]; then offer=:files; fi
  fi

  COMPREPLY=()
  case $offer in
    :text) ;;
    :folder) compopt -o dirnames ;;
    :file | :files) compopt -o default ;;
    *) mapfile -t COMPREPLY < <(compgen -W "$offer" -- "$current") ;;
  esac
  if ((COMP_CWORD == 1)) && [[ $current != -* ]]; then
    mapfile -t COMPREPLY < <(compgen -W '{names}' -- "$current")
    # Readline offers files only where nothing else matches.
    if ((${{#COMPREPLY[@]}})); then
      compopt -o filenames
      mapfile -t -O "${{#COMPREPLY[@]}}" COMPREPLY < <(compgen -f -- "$current")
    fi
  fi
}}

complete -F _feldera_run feldera-run
)sh";

constexpr std::string_view kZshScript = R"sh(#compdef feldera-run

_feldera-run() {{
  local command={default} found=1
  local -a commands=(
{summaries}  )
  if ((CURRENT == 2)); then
    [[ $PREFIX != -* ]] && _describe -t commands command commands && found=0
  elif ((${{commands[(I)${{(b)words[2]}}:*]}})); then
    command=$words[2]
    shift words
    ((CURRENT--))
  fi
  case $command in
{commands}  esac && found=0
  return found
}}

if [[ $funcstack[1] == _feldera-run ]]; then
  _feldera-run "$@"
else
  compdef _feldera-run feldera-run
fi
)sh";

constexpr std::string_view kFishScript = R"sh(# Completion of feldera-run for fish.

function __feldera_run_command_is
    set -l words (commandline -opc)
    contains -- "$words[2]" {names}; or set words[2] {default}
    test $words[2] = $argv[1]
end

function __feldera_run_at_first_word
    test (count (commandline -opc)) -eq 1
end

complete -c feldera-run -f
{commands})sh";

std::string command_names(const Usage& usage) {
  return absl::StrJoin(
      usage, " ", [](std::string* text, const CommandUsage& command) { *text += command.name; });
}

std::string choice_list(const WordUsage& word) { return absl::StrJoin(word.choices(), " "); }

/// For bash and zsh.
std::string single_quoted(const std::string& text) {
  return fmt::format("'{}'", absl::StrReplaceAll(text, {{"'", R"('\'')"}}));
}

/// The words that the value may be, or its kind after a colon. Empty for a switch.
std::string bash_offer(const WordUsage& word) {
  if (word.takes_file()) return word.repeats ? ":files" : ":file";
  if (word.takes_folder()) return ":folder";
  return word.value.empty() || !word.choices().empty() ? single_quoted(choice_list(word)) : ":text";
}

std::string zsh_escaped(const std::string& text) {
  return absl::StrReplaceAll(text, {{"\\", "\\\\"}, {":", "\\:"}, {"[", "\\["}, {"]", "\\]"}});
}

/// The ":MESSAGE:ACTION" of _arguments.
std::string zsh_value(const WordUsage& word) {
  std::string action = word.choices().empty() ? " " : fmt::format("({})", choice_list(word));
  if (word.takes_file()) action = "_files";
  if (word.takes_folder()) action = "_files -/";
  return fmt::format(":{}:{}", zsh_escaped(word.value), action);
}

std::string zsh_arguments(const CommandUsage& command) {
  std::vector<std::string> specs{"_arguments -S"};
  for (const WordUsage& word : command.flags) {
    const std::string help = fmt::format("[{}]", zsh_escaped(word.help));
    for (const std::string& flag : word.flags) {
      specs.push_back(single_quoted(
          word.value.empty() ? flag + help : fmt::format("*{}={}{}", flag, help, zsh_value(word))));
    }
  }
  for (const WordUsage& word : command.positionals) {
    specs.push_back(single_quoted((word.repeats ? "*" : "") + zsh_value(word)));
  }
  return absl::StrJoin(specs, " \\\n        ");
}

std::string fish_quoted(const std::string& text) {
  return fmt::format("'{}'", absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"'", "\\'"}}));
}

std::string fish_line(std::string_view condition, std::string_view options) {
  return fmt::format("complete -c feldera-run -n '{}' {}\n", condition, options);
}

std::string fish_flag(const WordUsage& word) {
  std::string options;
  for (const std::string& flag : word.flags) {
    options += flag.starts_with("--") ? fmt::format("-l {} ", flag.substr(2))
                                      : fmt::format("-s {} ", flag.substr(1));
  }
  if (!word.value.empty()) options += word.takes_file() ? "-r -F " : "-x ";
  if (word.takes_folder()) options += "-a '(__fish_complete_directories)' ";
  if (!word.choices().empty()) options += fmt::format("-a '{}' ", choice_list(word));
  return fmt::format("{}-d {}", options, fish_quoted(word.help));
}

std::string fish_lines(const CommandUsage& command) {
  const std::string chosen = "__feldera_run_command_is " + command.name;
  std::string text =
      '\n' + fish_line("__feldera_run_at_first_word",
                       fmt::format("-a {} -d {}", command.name, fish_quoted(command.summary)));
  for (const WordUsage& word : command.flags) text += fish_line(chosen, fish_flag(word));
  // Fish counts no positions: a choice is offered until one is made, and files only after it.
  std::string condition = chosen;
  for (const WordUsage& word : command.positionals) {
    if (word.takes_file()) text += fish_line(condition, "-F");
    if (word.choices().empty()) continue;
    const std::string made = "__fish_seen_subcommand_from " + choice_list(word);
    text += fish_line(fmt::format("{}; and not {}", condition, made),
                      fmt::format("-a '{}'", choice_list(word)));
    condition += "; and " + made;
  }
  return text;
}

}  // namespace

std::string bash_completion(const Usage& usage) {
  std::string commands;
  for (const CommandUsage& command : usage) {
    std::vector<std::string> positionals;
    for (const WordUsage& word : command.positionals) positionals.push_back(bash_offer(word));
    std::string flags;
    for (const WordUsage& word : command.flags) {
      for (const std::string& flag : word.flags) {
        flags += fmt::format("        [{}]={}\n", flag, bash_offer(word));
      }
    }
    commands += fmt::format("    {})\n      positionals=({})\n      flags=(\n{}      )\n      ;;\n",
                            command.name, absl::StrJoin(positionals, " "), flags);
  }
  return fmt::format(kBashScript, fmt::arg("default", usage.front().name),
                     fmt::arg("names", command_names(usage)), fmt::arg("commands", commands));
}

std::string zsh_completion(const Usage& usage) {
  std::string summaries;
  std::string commands;
  for (const CommandUsage& command : usage) {
    summaries += fmt::format("    {}\n", single_quoted(command.name + ':' + command.summary));
    commands += fmt::format("    {})\n      {}\n      ;;\n", command.name, zsh_arguments(command));
  }
  return fmt::format(kZshScript, fmt::arg("default", usage.front().name),
                     fmt::arg("summaries", summaries), fmt::arg("commands", commands));
}

std::string fish_completion(const Usage& usage) {
  std::string commands;
  for (const CommandUsage& command : usage) commands += fish_lines(command);
  return fmt::format(kFishScript, fmt::arg("default", usage.front().name),
                     fmt::arg("names", command_names(usage)), fmt::arg("commands", commands));
}

}  // namespace frun
