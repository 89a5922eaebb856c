#pragma once

#include "core/connector/warning.hpp"
#include "core/spec/log_format.hpp"
#include "core/spec/secrets.hpp"

// Messages on standard error. Any thread may write them, and a failure to do so is ignored.

namespace frun {

void set_log_format(LogFormat format);

/// Writes `text` as a line. In the JSON format, `members` are added to its object, as in `,"a":1`.
void inform(const std::string& text, std::string_view members = {});

/// Writes "warning: `text`", without the secrets.
void warn(std::string_view text, const Secrets& secrets);

/// Warns under the name of `connector`. `secrets` must outlive the result.
Warn warnings_of(std::string connector, const Secrets& secrets);

/// Writes what ended the process. `text` has its own "error:".
void report_failure(std::string_view text);

/// For a terminal: keeps `lines` below all messages, in place of the last ones. Each ends with a
/// newline, and is cut at the terminal's edge. They are written as they are.
void show_status_lines(std::string lines);
/// Leaves them where they are, because another program has written below them.
void forget_status_lines();

}  // namespace frun
