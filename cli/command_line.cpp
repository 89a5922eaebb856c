#include "cli/command_line.hpp"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <array>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "core/spec/references.hpp"
#include "core/spec/sections.hpp"

namespace frun {
namespace {

struct Command {
  std::string_view name;
  int (*run)(const Arguments&);
  const char* summary;
};

/// The first is the default.
constexpr std::array kCommands{
    Command{"run", run_command, "Keep the spec's SQL views up to date as its inputs change."},
    Command{"check", check_command, "Report every fault in the spec, touching no connector."},
    Command{"explain", explain_command, "Print the plan, and what bounds each operator's state."},
    Command{"test", test_command, "Run the specs' tests, with no connector."},
};

constexpr std::array<std::string_view, 3> kUnsupportedCommands{"infer", "query", "export"};
constexpr std::array<std::string_view, 6> kUnsupportedFlags{"--listen", "--state-dir", "--no-state",
                                                            "--fresh",  "--replica",   "--analyze"};

std::string commands_help() {
  std::string text = "Commands (each has its own --help; without one, SPEC is run):";
  for (const Command& command : kCommands) {
    text += fmt::format("\n  {:<9}{}", command.name, command.summary);
  }
  return text +
         "\n\nExit codes: 0 done; 1 failed while running, or a test failed; 2 bad usage, spec or "
         "SQL;\n3 --once finished, but records were rejected.";
}

/// The words of one command, as CLI11 reads them.
class CommandParser {
 public:
  CommandParser(const Command& command, bool named)
      : command_(command),
        usage_(named ? fmt::format("feldera-run {}", command.name) : "feldera-run"),
        app_(command.summary, usage_) {
    const bool is_test = command.run == test_command;
    app_.allow_extras();
    app_.set_help_flag("-h,--help", "Print this help");
    app_.set_version_flag("--version", "feldera-run " FRUN_VERSION, "Print the version");
    if (!named) app_.footer(commands_help());
    app_.add_option("SPEC", specs_, "A YAML or JSON spec, or a bare .sql file")->type_name("FILE");
    if (!is_test) add_run_flags();
    if (is_test) add_value("--junit", junit_, "FILE", "Also write the results as JUnit XML");
    if (command.run == explain_command) add_value("--format", format_, "text", "The plan's form");
    add_value("--workers", workers_, "N", "Worker threads (default: the CPUs it may use)");
    add_value("--set", assignments_, "NAME=VALUE", "Give a parameter its value; repeatable");
  }

  /// Nothing if it has printed the help or the version instead.
  std::optional<Arguments> parse(std::vector<std::string> words) {
    std::reverse(words.begin(), words.end());  // CLI11 takes them from the back.
    try {
      app_.parse(words);
    } catch (const CLI::CallForHelp&) {
      print_result(app_.help());
      return std::nullopt;
    } catch (const CLI::CallForVersion& version) {
      print_result(std::string(version.what()) + '\n');
      return std::nullopt;
    } catch (const CLI::ParseError& error) {
      fail(error.what());
    }
    for (const std::string& word : app_.remaining()) {
      if (word != "--") fail_unknown_flag(word.substr(0, word.find('=')));
    }
    check_specs();
    check_format();
    return arguments();
  }

 private:
  void add_run_flags() {
    add_switch("--once", flags_.once, "Exit when every input has reached its end");
    add_switch("--final", flags_.final_contents, "As --once, but write only the final contents");
    add_value("--print", flags_.print, "VIEW", "Write a view to standard output; repeatable");
    add_value("--rejects", rejects_, "FILE", "Where rejects go (default: NAME.rejects.jsonl)");
    add_switch("--quiet", flags_.quiet, "Print only errors and the first rejects");
  }

  /// `--once=false` overrides the spec, too.
  void add_switch(const char* name, std::optional<bool>& value, const char* help) {
    app_.add_flag_function(
        name, [&value](int64_t count) { value = count > 0; }, help);
  }
  /// Any flag may be repeated. Where only one value can count, it is the last.
  void add_value(const char* name, std::vector<std::string>& values, const char* type,
                 const char* help) {
    app_.add_option(name, values, help)
        ->type_name(type)
        ->allow_extra_args(false)
        ->expected(1)
        ->take_all();
  }

  [[noreturn]] void fail(std::string message, const std::string& hint = {}) const {
    throw DiagnosticError({}, std::move(message),
                          hint.empty() ? fmt::format("see {} --help", usage_) : hint);
  }

  [[noreturn]] void fail_unknown_flag(const std::string& flag) const {
    if (std::ranges::count(kUnsupportedFlags, flag) > 0) fail(flag + " is not supported");
    std::vector<std::string> known;
    for (const CLI::Option* option : app_.get_options()) known.push_back(option->get_name());
    fail(fmt::format("{} has no flag {}", usage_, flag), did_you_mean(flag, known));
  }

  void check_specs() const {
    if (specs_.empty()) fail("no spec is given");
    if (specs_.size() == 1 || command_.run == test_command) return;
    std::vector<std::string> names;
    for (const Command& command : kCommands) names.emplace_back(command.name);
    if (std::ranges::count(names, specs_.front()) > 0) {
      fail(fmt::format("the command \"{}\" must come before the flags", specs_.front()));
    }
    const std::string nearest = did_you_mean(specs_.front(), names);
    if (!nearest.empty()) fail(fmt::format("there is no command \"{}\"", specs_.front()), nearest);
    fail(fmt::format("{} takes one spec, but {} are given", usage_, specs_.size()));
  }

  void check_format() const {
    for (const std::string& format : format_) {
      if (format == "text") continue;
      fail(fmt::format("--format {} is not supported", format), "use --format text");
    }
  }

  Arguments arguments() const {
    Arguments arguments{{specs_.begin(), specs_.end()}, flags_};
    if (!junit_.empty()) arguments.junit = junit_.back();
    if (!rejects_.empty()) arguments.flags.rejects = rejects_.back();
    for (const std::string& workers : workers_) {
      const ConfigNode value{.kind = ConfigNode::Kind::Scalar, .text = workers};
      try {
        arguments.flags.workers = value.as_integer(1, kMaxWorkers);
      } catch (const DiagnosticError& error) {
        fail("--workers: " + error.diagnostics().front().message);
      }
    }
    for (const std::string& assignment : assignments_) {
      const size_t equals = assignment.find('=');
      const std::string name = assignment.substr(0, equals);
      if (equals == std::string::npos || !is_parameter_name(name)) fail("--set takes NAME=VALUE");
      arguments.flags.set[name] = assignment.substr(equals + 1);
    }
    return arguments;
  }

  const Command& command_;
  std::string usage_;
  CLI::App app_;
  Flags flags_;
  std::vector<std::string> specs_;
  std::vector<std::string> assignments_;
  std::vector<std::string> workers_;
  std::vector<std::string> rejects_;
  std::vector<std::string> junit_;
  std::vector<std::string> format_;
};

}  // namespace

int run_command_line(std::span<char* const> words) {
  const std::string_view first = words.empty() ? "" : words.front();
  if (std::ranges::count(kUnsupportedCommands, first) > 0) {
    throw DiagnosticError({}, fmt::format("the command \"{}\" is not supported", first));
  }
  const auto* const found = std::ranges::find(kCommands, first, &Command::name);
  const bool named = found != kCommands.end();
  const Command& command = named ? *found : kCommands.front();
  const auto arguments =
      CommandParser(command, named).parse({words.begin() + (named ? 1 : 0), words.end()});
  return arguments ? command.run(*arguments) : kExitDone;
}

}  // namespace frun
