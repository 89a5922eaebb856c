#include "cli/command_line.hpp"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <array>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "core/spec/references.hpp"
#include "core/spec/replicas/replica_settings.hpp"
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
    Command{"export", export_command, "Print the JSON Schema of specs."},
};

constexpr std::array<std::string_view, 2> kUnsupportedExports{"kubernetes", "transformer"};

constexpr const char* kTokenHelp = "A file with the bearer token (default: $FELDERA_RUN_TOKEN)";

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
    app_.allow_extras();
    app_.set_help_flag("-h,--help", "Print this help");
    app_.set_version_flag("--version", "feldera-run " FRUN_VERSION, "Print the version");
    if (!named) app_.footer(commands_help());
    if (command.run == infer_command) {
      add_infer_flags();
    } else if (command.run == query_command) {
      add_query_flags();
    } else if (command.run == export_command) {
      app_.add_option("WHAT", exported_, "schema: for editors to complete and check specs")
          ->type_name("");
    } else {
      add_spec_flags();
    }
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
    check_specs();
    return arguments();
  }

 private:
  void add_spec_flags() {
    app_.add_option("SPEC", specs_, "A YAML or JSON spec, or a bare .sql file")->type_name("FILE");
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
      add_value("--format", format_, "FORM", "text (default), dot or mermaid");
      add_switch("--analyze", analyze_, "Run once without outputs, and add what each operator did");
    }
    add_value("--workers", workers_, "N", "Worker threads (default: the CPUs it may use)");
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
    add_switch("--quiet", flags_.quiet, "Print only errors and the first rejects");
    add_value("--log-format", log_formats_, "FORM", "Of messages: text (default) or json");
  }

  void add_query_flags() {
    app_.add_option("SQL", query_.sql, "The statements, or - to read them from standard input")
        ->type_name("");
    add_value("--url", urls_, "URL", "The pipeline's address (default: http://127.0.0.1:8080)");
    add_value("--format", format_, "FORM", "text (default), json or csv");
    add_value("--token-file", token_files_, "FILE", kTokenHelp);
  }

  Arguments query_arguments() {
    if (query_.sql.empty()) fail("no SQL is given");
    if (!urls_.empty()) query_.url = urls_.back();
    if (choice_flag("--format", format_, {"text", "json", "csv"})) query_.format = format_.back();
    query_.token_file = last_of(token_files_);
    return {.query = query_};
  }

  Arguments export_arguments() const {
    if (exported_.empty()) fail("export needs to be told what", "export schema");
    if (std::ranges::count(kUnsupportedExports, exported_) > 0) {
      fail(fmt::format("export {} is not supported", exported_));
    }
    return {.export_kind =
                static_cast<ExportKind>(*choice_flag("export", {exported_}, {"schema"}))};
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
    add_value("--dates", dates_, "ORDER",
              "day-first or month-first, where the sample leaves it open");
    app_.add_option("--table", infer_.table, "The table's name (default: the source's)")
        ->type_name("NAME");
  }

  Arguments infer_arguments() {
    constexpr int64_t kMaxRows = 1'000'000'000;
    if (infer_.source.empty()) fail("no source is given");
    for (const std::string& rows : rows_) infer_.rows = integer_flag("--rows", rows, kMaxRows);
    for (const std::string& order : dates_) {
      if (order != "day-first" && order != "month-first")
        fail("--dates takes day-first or month-first");
      infer_.day_first = order == "day-first";
    }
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

  [[noreturn]] void fail(std::string message, const std::string& hint = {}) const {
    throw DiagnosticError({}, std::move(message),
                          hint.empty() ? fmt::format("see {} --help", usage_) : hint);
  }

  [[noreturn]] void fail_surplus_word() const {
    if (command_.run == query_command) fail("query takes the SQL as one word", "put it in quotes");
    fail(command_.run == infer_command ? "infer takes one source" : "there are too many words");
  }

  [[noreturn]] void fail_unknown_flag(const std::string& flag) const {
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

  Arguments arguments() const {
    Arguments arguments{{specs_.begin(), specs_.end()}, flags_};
    arguments.junit = last_of(junit_);
    arguments.restarts = restarts_.value_or(false);
    arguments.analyze = analyze_.value_or(false);
    arguments.plan_format = static_cast<PlanFormat>(
        choice_flag("--format", format_, {"text", "dot", "mermaid"}).value_or(0));
    arguments.flags.rejects = last_of(rejects_);
    arguments.flags.state_dir = last_of(state_dirs_);
    if (!listen_.empty()) arguments.flags.listen = listen_.back();
    arguments.flags.token_file = last_of(token_files_);
    arguments.flags.tls_certificate = last_of(certificates_);
    arguments.flags.tls_key = last_of(keys_);
    if (const auto format = choice_flag("--log-format", log_formats_, {"text", "json"})) {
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
  std::string exported_;
  QueryArguments query_;
  std::vector<std::string> urls_;
  InferArguments infer_;
  std::vector<std::string> rows_;
  std::vector<std::string> dates_;
  std::vector<std::string> options_;
  std::vector<std::string> transport_options_;
};

}  // namespace

int run_command_line(std::span<char* const> words) {
  const std::string_view first = words.empty() ? "" : words.front();
  const auto* const found = std::ranges::find(kCommands, first, &Command::name);
  const bool named = found != kCommands.end();
  const Command& command = named ? *found : kCommands.front();
  const auto arguments =
      CommandParser(command, named).parse({words.begin() + (named ? 1 : 0), words.end()});
  return arguments ? command.run(*arguments) : kExitDone;
}

}  // namespace frun
