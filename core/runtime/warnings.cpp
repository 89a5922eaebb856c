#include "core/runtime/warnings.hpp"

#include <absl/time/clock.h>
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <mutex>

#include "core/data/json_writer.hpp"
#include "core/runtime/terminal_text.hpp"

namespace frun {
namespace {

std::atomic<LogFormat> chosen_log_format = LogFormat::Text;

/// Standard error: messages, and below them the status lines.
class ErrorStream {
 public:
  static ErrorStream& instance() {
    static ErrorStream stream;
    return stream;
  }

  void add_message(const std::string& line) {
    const std::lock_guard lock(mutex_);
    write(erasure() + line + unwrapped_status());
  }

  void set_status(std::string lines) {
    const std::lock_guard lock(mutex_);
    if (lines == status_) return;
    const std::string erase = erasure();
    status_ = std::move(lines);
    write(erase + unwrapped_status());
  }

  void forget_status() {
    const std::lock_guard lock(mutex_);
    status_.clear();
  }

 private:
  /// Unlike fmt::print, this does not throw when standard error is closed.
  static void write(const std::string& text) { std::fwrite(text.data(), 1, text.size(), stderr); }

  std::string erasure() const {
    return status_.empty() ? ""
                           : fmt::format("\r\x1b[{}A\x1b[J", std::ranges::count(status_, '\n'));
  }
  std::string unwrapped_status() const {
    return status_.empty() ? "" : "\x1b[?7l" + status_ + "\x1b[?7h";
  }

  std::mutex mutex_;
  std::string status_;
};

void log_message(std::string_view level, std::string_view prefix, std::string_view text,
                 std::string_view members = {}) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  const std::string shown = printable(text, "\n\t");
  if (chosen_log_format == LogFormat::Text) {
    return ErrorStream::instance().add_message(fmt::format("{}{}\n", prefix, shown));
  }
  ErrorStream::instance().add_message(
      fmt::format("{{\"time\":\"{}\",\"level\":\"{}\",\"message\":{}{}}}\n",
                  absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::Now(), absl::UTCTimeZone()), level,
                  json_quoted(shown), members));
}

}  // namespace

void set_log_format(LogFormat format) { chosen_log_format = format; }

void inform(const std::string& text, std::string_view members) {
  log_message("info", "", text, members);
}

void warn(std::string_view text, const Secrets& secrets) {
  log_message("warning", "warning: ", secrets.redact(std::string(text)));
}

Warn warnings_of(std::string connector, const Secrets& secrets) {
  return [connector = std::move(connector), &secrets](std::string_view text) {
    warn(fmt::format("connector {}: {}", connector, text), secrets);
  };
}

void report_failure(std::string_view text) {
  constexpr std::string_view kPrefix = "error: ";
  const std::string_view prefix = text.starts_with(kPrefix) ? kPrefix : "";
  log_message("error", prefix, text.substr(prefix.size()));
}

void show_status_lines(std::string lines) { ErrorStream::instance().set_status(std::move(lines)); }

void forget_status_lines() { ErrorStream::instance().forget_status(); }

}  // namespace frun
