#include "cli/manual/manual_page.hpp"

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>

namespace frun {
namespace {

constexpr std::string_view kPage =
    R"roff(.TH FELDERA\-RUN 1 "" "feldera\-run {version}" "User Commands"
.nh
.ad l
.SH NAME
feldera\-run \- keep SQL views up to date incrementally
.SH SYNOPSIS
.nf
{synopsis}.fi
.SH DESCRIPTION
.B feldera\-run
reads a spec, which holds a program in Feldera's SQL and a list of connectors.
It keeps the views up to date as the inputs change,
and streams their changes to the outputs until SIGINT or SIGTERM.
It then delivers what it has read.
A second signal ends it at once.
.PP
Standard output carries data only.
Messages go to standard error.
.PP
The command comes first, and flags may stand before or after the other words.
A flag wins over the same key in the spec's
.BR runtime .
.SH OPTIONS
Every command takes these:
{shared_flags}.SH COMMANDS
{commands}.SH EXIT STATUS
{exit_codes}.SH ENVIRONMENT
A parameter of the spec that
.B \-\-set
does not give is read from the variable of its name.
.TP
.B FELDERA_RUN_TOKEN
The bearer token of the HTTP API.
.TP
.B FELDERA_RUN_JOB
Any text that replicas share if they were started together, and keep when they are restarted.
.TP
.B SSL_CERT_FILE
Certificates to trust for HTTPS, instead of the system's.
.TP
.B NO_COLOR
If not empty, turns colour off.
.SH FILES
.TP
.I .feldera\-run/NAME/
The state of a pipeline with a live input, in the working folder.
.TP
.I NAME.rejects.jsonl
The records that could not be used, in the working folder.
.SH EXAMPLES
Make a spec for a file, and run it:
.PP
.RS
.nf
feldera\-run infer orders.csv > orders.yaml
feldera\-run orders.yaml \-\-final
.fi
.RE
.SH SEE ALSO
Under the prefix of the installation, such as
.IR /usr ,
the whole manual starts at
.IR share/doc/feldera\-run/README.md ,
and example pipelines are in
.IR share/feldera\-run/configs .
)roff";

std::string roff_text(std::string_view text) {
  return absl::StrReplaceAll(std::string(text),
                             {{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"`", "\\(ga"}});
}

/// A line that starts with a dot would be a request, but for the \& before it.
std::string roff_line(std::string_view text) { return fmt::format("\\&{}\n", roff_text(text)); }

std::string roff_bold(std::string_view text) { return fmt::format("\\fB{}\\fR", roff_text(text)); }

std::string roff_word(const WordUsage& word) {
  std::string text = word.flags.empty() ? "" : roff_bold(absl::StrJoin(word.flags, ", "));
  if (word.value.empty()) return text;
  if (!text.empty()) text += ' ';
  text += word.choices().empty() ? fmt::format("\\fI{}\\fR", roff_text(word.value))
                                 : roff_bold(word.value);
  return word.repeats ? text + "..." : text;
}

std::string roff_item(std::string_view term, std::string_view text) {
  return fmt::format(".TP\n{}\n{}", term, roff_line(text));
}

bool takes_flag(const CommandUsage& command, const WordUsage& flag) {
  return std::ranges::count(command.flags, flag) > 0;
}

bool is_shared_flag(const Usage& usage, const WordUsage& flag) {
  return std::ranges::all_of(usage, [&](const auto& command) { return takes_flag(command, flag); });
}

std::string synopsis_lines(const Usage& usage) {
  std::string text;
  for (const CommandUsage& command : usage) {
    const std::string name = roff_bold(command.name);
    text += roff_bold("feldera-run") + ' ' + (&command == &usage.front() ? '[' + name + ']' : name);
    const auto is_shared = [&](const WordUsage& flag) { return is_shared_flag(usage, flag); };
    if (!std::ranges::all_of(command.flags, is_shared)) text += " [\\fIFLAG\\fR]...";
    for (const WordUsage& word : command.positionals) {
      const bool needed = &word == &command.positionals.front();
      text += needed ? ' ' + roff_word(word) : " [" + roff_word(word) + ']';
    }
    text += '\n';
  }
  return text;
}

/// A command that has all the flags of the default one lists only those that it adds.
std::string command_section(const Usage& usage, const CommandUsage& command) {
  const CommandUsage& first = usage.front();
  const bool extends_first =
      &command != &first &&
      std::ranges::all_of(first.flags, [&](const auto& flag) { return takes_flag(command, flag); });
  std::string text = fmt::format(".SS {}\n{}", command.name, roff_line(command.summary));
  if (extends_first) text += fmt::format("It takes the flags of {}.\n", roff_bold(first.name));
  for (const WordUsage& word : command.positionals) text += roff_item(roff_word(word), word.help);
  for (const WordUsage& flag : command.flags) {
    if (is_shared_flag(usage, flag) || (extends_first && takes_flag(first, flag))) continue;
    text += roff_item(roff_word(flag), flag.help);
  }
  return text;
}

}  // namespace

std::string manual_page(const Usage& usage, std::string_view version) {
  std::string shared_flags;
  for (const WordUsage& flag : usage.front().flags) {
    if (is_shared_flag(usage, flag)) shared_flags += roff_item(roff_word(flag), flag.help);
  }
  std::string commands;
  for (const CommandUsage& command : usage) commands += command_section(usage, command);
  std::string exit_codes;
  for (const auto& [code, meaning] : kExitMeanings) {
    exit_codes += roff_item(roff_bold(code), meaning);
  }
  return fmt::format(kPage, fmt::arg("version", version),
                     fmt::arg("synopsis", synopsis_lines(usage)),
                     fmt::arg("shared_flags", shared_flags), fmt::arg("commands", commands),
                     fmt::arg("exit_codes", exit_codes));
}

}  // namespace frun
