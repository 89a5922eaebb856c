#include "cli/command_line.hpp"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <array>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/version.hpp"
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
    Command{"infer", infer_command, "Print a spec that reads a file, a URL or a topic."},
    Command{"query", query_command, "Run a query or an INSERT in a running pipeline."},
    Command{"export", export_command,
            "Print a Kubernetes Job, a Transformer manifest, or the JSON Schema of specs."},
    Command{"completion", completion_command, "Print a shell's script for completing commands."},
    Command{"manual", manual_command, "Print the manual page, for man -l -."},
};

// Each is in the order of its enum, where it has one.
using Alternatives = std::vector<std::string>;
const Alternatives kPlanFormats{"text", "dot", "mermaid"};
const Alternatives kLogFormats{"text", "json"};
const Alternatives kAnswerFormats{"text", "json", "csv"};
const Alternatives kDateOrders{"day-first", "month-first"};
const Alternatives kExportKinds{"schema", "kubernetes", "transformer"};
const Alternatives kShells{"bash", "zsh", "fish"};

constexpr const char* kTokenHelp = "A file with the bearer token (default: $FELDERA_RUN_TOKEN)";

std::string commands_help() {
  std::string text = "Commands (each has its own --help; without one, SPEC is run):";
  for (const Command& command : kCommands) {
    text += fmt::format("\n  {:<12}{}", command.name, command.summary);
  }
  text += "\n\nExit codes:";
  for (const auto& [code, meaning] : kExitMeanings) {
    text += fmt::format("\n  {:<12}{}", code, meaning);
  }
  return text;
}

std::filesystem::path spec_file(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored) ? path / "pipeline.yaml" : path;
}

/// The words of one command, as CLI11 reads them.
class CommandParser {
 public:
  CommandParser(const Command& command, bool named)
      : command_(command),
        usage_(named ? fmt::format("feldera-run {}", command.name) : "feldera-run"),
        app_(command.summary, usage_) {
    app_.allow_extras();
    app_.set_help_flag("-h,--help", "Print this help");
    app_.set_version_flag("--version", version_text,
                          "Print the version, and those of the libraries");
    if (!named) app_.footer(commands_help());
    if (command.run == infer_command) {
      add_infer_flags();
    } else if (command.run == query_command) {
      add_query_flags();
    } else if (command.run == export_command) {
      add_export_flags();
    } else if (command.run == completion_command) {
      app_.add_option("SHELL", shell_, "The shell")->type_name(absl::StrJoin(kShells, "|"));
    } else if (command.run != manual_command) {
      add_spec_flags();
    }
  }

  CommandUsage usage() const {
    CommandUsage usage = command_usage(command_.name, app_);
    // The others are given a list of specs only to say what is wrong with it.
    for (WordUsage& word : usage.positionals) word.repeats &= takes_several_specs();
    return usage;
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
      if (!word.starts_with('-')) fail_surplus_word();
      if (word != "--") fail_unknown_flag(word.substr(0, word.find('=')));
    }
    if (command_.run == infer_command) return infer_arguments();
    if (command_.run == query_command) return query_arguments();
    if (command_.run == export_command) return export_arguments();
    if (command_.run == completion_command) return completion_arguments();
    if (command_.run == manual_command) return Arguments{};
    check_specs();
    return arguments();
  }

 private:
  bool takes_several_specs() const {
    return command_.run == check_command || command_.run == test_command;
  }

  void add_spec_flags() {
    app_.add_option("SPEC", specs_,
                    "A YAML or JSON spec, a bare .sql file, or a folder with a pipeline.yaml")
        ->type_name("FILE");
    if (command_.run == test_command) {
      add_value("--junit", junit_, "FILE", "Also write the results as JUnit XML");
      add_switch("--restarts", restarts_, "Save and restore the state before each step");
    } else {
      add_run_flags();
    }
    if (command_.run == explain_command || command_.run == check_command) {
      add_value("--replicas", replica_counts_, "N", "Plan for so many replicas");
    }
    if (command_.run == explain_command) {
      add_choice("--format", format_, kPlanFormats, "The form of the plan (default: text)");
      add_switch("--analyze", analyze_, "Run once without outputs, and add what each operator did");
    }
    add_value("--workers", workers_, "N", "Worker threads (default: the CPUs it may use)");
    add_set_flag();
  }

  void add_set_flag() {
    add_value("--set", assignments_, "NAME=VALUE", "Give a parameter its value; repeatable");
  }

  void add_run_flags() {
    add_switch("--once", flags_.once, "Exit when every input has reached its end");
    add_switch("--final", flags_.final_contents, "As --once, but write only the final contents");
    add_value("--print", flags_.print, "VIEW", "Write a view to standard output; repeatable");
    add_value("--rejects", rejects_, "FILE", "Where rejects go (default: NAME.rejects.jsonl)");
    add_value("--state-dir", state_dirs_, "DIR", "Keep state here (default: .feldera-run/NAME)");
    add_switch("--no-state", flags_.no_state, "Keep no state, even with a live input");
    add_switch("--fresh", flags_.fresh, "Set the old state aside, and start from empty");
    add_value("--replica", replicas_, "I/N",
              "Be one of N replicas; N alone takes I from Kubernetes");
    add_value("--listen", listen_, "HOST:PORT", "Serve HTTP there, or with `none` nowhere");
    add_value("--token-file", token_files_, "FILE", kTokenHelp);
    add_value("--tls-certificate", certificates_, "FILE", "Serve HTTPS with this PEM certificate");
    add_value("--tls-key", keys_, "FILE", "The certificate's private key");
    add_switch("--fail-on-signal", fail_on_signal_, "After a stop by a signal, exit 128 plus it");
    add_switch("--quiet", flags_.quiet, "Print only errors and the first rejects");
    add_choice("--log-format", log_formats_, kLogFormats, "The form of messages (default: text)");
  }

  void add_query_flags() {
    app_.add_option("SQL", query_.sql, "The statements, or - to read them from standard input")
        ->type_name("");
    add_value("--url", urls_, "URL", "The pipeline's address (default: http://127.0.0.1:8080)");
    add_choice("--format", format_, kAnswerFormats, "The form of the answer (default: text)");
    add_value("--token-file", token_files_, "FILE", kTokenHelp);
  }

  Arguments query_arguments() {
    if (query_.sql.empty()) fail("no SQL is given");
    if (!urls_.empty()) query_.url = urls_.back();
    if (choice_flag("--format", format_, kAnswerFormats)) query_.format = format_.back();
    query_.token_file = last_of(token_files_);
    return {.query = query_};
  }

  void add_export_flags() {
    app_.add_option("WHAT", exported_, "The schema is for editors, and takes no SPEC")
        ->type_name(absl::StrJoin(kExportKinds, "|"));
    app_.add_option("SPEC", specs_, "The spec to deploy")->type_name("FILE");
    add_value("--image", images_, "IMAGE", "The container image, in place of deploy.image");
    add_value("--replicas", replica_counts_, "N", "How many pods, in place of deploy.replicas");
    add_set_flag();
  }

  Arguments export_arguments() const {
    if (exported_.empty()) {
      fail("export needs to be told what", "one of: " + absl::StrJoin(kExportKinds, ", "));
    }
    Arguments exported = arguments();
    exported.export_kind =
        static_cast<ExportKind>(*choice_flag("export", {exported_}, kExportKinds));
    if (!images_.empty()) exported.image = images_.back();
    for (const std::string& count : replica_counts_) {
      exported.replicas = integer_flag("--replicas", count, kMaxReplicas);
    }
    if (exported.export_kind != ExportKind::Schema) {
      check_specs();
    } else if (!specs_.empty() || !assignments_.empty() || exported.image || exported.replicas) {
      fail("export schema takes no spec and no flags");
    }
    return exported;
  }

  Arguments completion_arguments() const {
    if (shell_.empty()) fail("no shell is given");
    return {.shell = static_cast<Shell>(*choice_flag("completion", {shell_}, kShells))};
  }

  void add_infer_flags() {
    app_.option_defaults()->take_last();
    app_.add_option("SOURCE", infer_.source,
                    "A file, a URL, kafka://HOST:PORT/TOPIC, or - for standard input")
        ->type_name("");
    add_value("--rows", rows_, "N", "How many records to look at (default: 10000)");
    app_.add_option("--format", infer_.format, "The format (default: by the bytes and the name)")
        ->type_name("NAME");
    add_value("--option", options_, "KEY=VALUE", "An option of the format; repeatable");
    add_value("--transport-option", transport_options_, "KEY=VALUE",
              "An option of the transport; repeatable");
    app_.add_option("--brokers", infer_.brokers, "Take SOURCE for a topic on these brokers")
        ->type_name("HOST:PORT");
    add_choice("--dates", dates_, kDateOrders, "The order, where the sample leaves it open");
    app_.add_option("--table", infer_.table, "The table's name (default: the source's)")
        ->type_name("NAME");
  }

  Arguments infer_arguments() {
    constexpr int64_t kMaxRows = 1'000'000'000;
    if (infer_.source.empty()) fail("no source is given");
    for (const std::string& rows : rows_) infer_.rows = integer_flag("--rows", rows, kMaxRows);
    if (const auto order = choice_flag("--dates", dates_, kDateOrders))
      infer_.day_first = *order == 0;
    infer_.options = option_pairs("--option", options_);
    infer_.transport_options = option_pairs("--transport-option", transport_options_);
    return {.infer = infer_};
  }

  std::map<std::string, std::string> option_pairs(const std::string& flag,
                                                  const std::vector<std::string>& words) const {
    std::map<std::string, std::string> pairs;
    for (const std::string& word : words) {
      const size_t equals = word.find('=');
      if (equals == std::string::npos || equals == 0) fail(flag + " takes KEY=VALUE");
      pairs[word.substr(0, equals)] = word.substr(equals + 1);
    }
    return pairs;
  }

  /// From 1 to `max`.
  int64_t integer_flag(const std::string& flag, const std::string& text, int64_t max) const {
    try {
      return ConfigNode{.kind = ConfigNode::Kind::Scalar, .text = text}.as_integer(1, max);
    } catch (const DiagnosticError& error) {
      fail(flag + ": " + error.diagnostics().front().message);
    }
  }

  /// The position of the last value among `names`; nothing if none is given.
  std::optional<size_t> choice_flag(const std::string& flag, const std::vector<std::string>& values,
                                    const std::vector<std::string>& names) const {
    if (values.empty()) return std::nullopt;
    try {
      return ConfigNode{.kind = ConfigNode::Kind::Scalar, .text = values.back()}.as_choice(names);
    } catch (const DiagnosticError& error) {
      fail(flag + ": " + error.diagnostics().front().message, error.diagnostics().front().hint);
    }
  }

  static std::string last_of(const std::vector<std::string>& values) {
    return values.empty() ? "" : values.back();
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
  /// The shells complete a type of the form a|b, as they do FILE and DIR.
  void add_choice(const char* name, std::vector<std::string>& values, const Alternatives& choices,
                  const char* help) {
    add_value(name, values, absl::StrJoin(choices, "|").c_str(), help);
  }

  [[noreturn]] void fail(std::string message, const std::string& hint = {}) const {
    throw DiagnosticError({}, std::move(message),
                          hint.empty() ? fmt::format("see {} --help", usage_) : hint);
  }

  [[noreturn]] void fail_surplus_word() const {
    if (command_.run == query_command) fail("query takes the SQL as one word", "put it in quotes");
    if (command_.run == infer_command) fail("infer takes one source", "put a glob in quotes");
    fail("there are too many words");
  }

  [[noreturn]] void fail_unknown_flag(const std::string& flag) const {
    std::vector<std::string> known;
    for (const CLI::Option* option : app_.get_options()) known.push_back(option->get_name());
    fail(fmt::format("{} has no flag {}", usage_, flag), did_you_mean(flag, known));
  }

  void check_specs() const {
    if (specs_.empty()) fail("no spec is given");
    if (specs_.size() == 1 || takes_several_specs()) return;
    std::vector<std::string> names;
    for (const Command& command : kCommands) names.emplace_back(command.name);
    if (std::ranges::count(names, specs_.front()) > 0) {
      fail(fmt::format("the command \"{}\" must come before the flags", specs_.front()));
    }
    const std::string nearest = did_you_mean(specs_.front(), names);
    if (!nearest.empty()) fail(fmt::format("there is no command \"{}\"", specs_.front()), nearest);
    fail(fmt::format("{} takes one spec, but {} are given", usage_, specs_.size()));
  }

  Arguments arguments() const {
    Arguments arguments{.flags = flags_};
    for (const std::string& spec : specs_) arguments.specs.push_back(spec_file(spec));
    arguments.junit = last_of(junit_);
    arguments.restarts = restarts_.value_or(false);
    arguments.fail_on_signal = fail_on_signal_.value_or(false);
    arguments.analyze = analyze_.value_or(false);
    arguments.plan_format =
        static_cast<PlanFormat>(choice_flag("--format", format_, kPlanFormats).value_or(0));
    arguments.flags.rejects = last_of(rejects_);
    arguments.flags.state_dir = last_of(state_dirs_);
    if (!listen_.empty()) arguments.flags.listen = listen_.back();
    arguments.flags.token_file = last_of(token_files_);
    arguments.flags.tls_certificate = last_of(certificates_);
    arguments.flags.tls_key = last_of(keys_);
    if (const auto format = choice_flag("--log-format", log_formats_, kLogFormats)) {
      arguments.flags.log_format = static_cast<LogFormat>(*format);
    }
    if (!replicas_.empty()) arguments.flags.replica = replicas_.back();
    for (const std::string& count : replica_counts_) {
      arguments.flags.replica =
          fmt::format("0/{}", integer_flag("--replicas", count, kMaxReplicas));
    }
    for (const std::string& workers : workers_) {
      arguments.flags.workers = integer_flag("--workers", workers, kMaxWorkers);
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
  std::vector<std::string> replicas_;
  std::vector<std::string> replica_counts_;
  std::vector<std::string> rejects_;
  std::vector<std::string> state_dirs_;
  std::vector<std::string> junit_;
  std::optional<bool> restarts_;
  std::vector<std::string> format_;
  std::optional<bool> analyze_;
  std::vector<std::string> listen_;
  std::vector<std::string> token_files_;
  std::vector<std::string> certificates_;
  std::vector<std::string> keys_;
  std::vector<std::string> log_formats_;
  std::optional<bool> fail_on_signal_;
  std::string exported_;
  std::vector<std::string> images_;
  QueryArguments query_;
  std::string shell_;
  std::vector<std::string> urls_;
  InferArguments infer_;
  std::vector<std::string> rows_;
  std::vector<std::string> dates_;
  std::vector<std::string> options_;
  std::vector<std::string> transport_options_;
};

}  // namespace

int run_command_line(std::vector<std::string> words) {
  if (!words.empty() && (words.front() == "help" || words.front() == "version")) {
    words.push_back("--" + words.front());
    words.erase(words.begin());
  }
  const std::string_view first = words.empty() ? std::string_view() : words.front();
  const auto* const found = std::ranges::find(kCommands, first, &Command::name);
  const bool named = found != kCommands.end();
  const Command& command = named ? *found : kCommands.front();
  const auto arguments =
      CommandParser(command, named).parse({words.begin() + (named ? 1 : 0), words.end()});
  return arguments ? command.run(*arguments) : kExitDone;
}

Usage declared_usage() {
  Usage usage;
  for (const Command& command : kCommands) usage.push_back(CommandParser(command, true).usage());
  return usage;
}

}  // namespace frun
