#include "cli/progress_report.hpp"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>

#include "core/data/json_writer.hpp"
#include "core/data/memory.hpp"
#include "core/runtime/terminal_text.hpp"
#include "core/sql/characters.hpp"

namespace frun {
namespace {

enum TableColumn : uint8_t { kNameCell, kRecordsCell, kRateCell, kLagCell, kRejectsCell, kCells };

size_t peak_resident_bytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  size_t kibibytes = 0;
  status >> kibibytes;
  return kibibytes << 10;
}

std::string format_rate(double rate) {
  if (rate >= 999'500) return fmt::format("{:.1f}M/s", rate / 1e6);
  return rate >= 9'999.5 ? fmt::format("{:.0f}k/s", rate / 1e3) : fmt::format("{:.0f}/s", rate);
}

std::string lag_text(const InputStatistics& input) {
  const uint64_t unread = input.lag_bytes.value_or(0);
  if (!input.lag_records && unread != 0) return format_bytes(unread + input.queued_bytes);
  return format_count(input.lag_records.value_or(0) + input.queued_records);
}

/// Printable. A long name keeps both ends, which tell connectors apart.
std::string fitted_name(const std::string& name, size_t width) {
  std::string text = printable(name);
  if (display_width(text) <= width) return text;
  size_t head = (width - 2) / 2;
  size_t tail = text.size() - (width - 2 - head);
  while (continues_character(text[head])) --head;
  while (continues_character(text[tail])) ++tail;
  return text.substr(0, head) + ".." + text.substr(tail);
}

std::string progress_bar(double progress, size_t width) {
  const auto filled = static_cast<size_t>(std::clamp(progress, 0.0, 1.0) * width);
  return width == 0 ? "" : fmt::format("[{:#<{}}{:.<{}}] ", "", filled, "", width - filled);
}

/// `code` is that of an SGR sequence.
std::string styled(const std::string& text, std::string_view code, bool in_colour) {
  return in_colour ? fmt::format("\x1b[{}m{}\x1b[0m", code, text) : text;
}

}  // namespace

void ProgressReport::Rate::update(uint64_t records, double seconds) {
  constexpr double kSmoothedSeconds = 1;
  const double elapsed = seconds - seconds_;
  if (elapsed <= 0) return;
  const double latest = static_cast<double>(records - records_) / elapsed;
  value_ += (latest - value_) * (seconds_ == 0 ? 1 : std::min(1.0, elapsed / kSmoothedSeconds));
  records_ = records;
  seconds_ = seconds;
}

bool ProgressReport::update(PipelineStatistics statistics, double seconds) {
  const auto counts = [this] {
    return std::array{statistics_.processed_records, statistics_.rejects, written_records()};
  };
  const auto before = counts();
  statistics_ = std::move(statistics);
  seconds_ = seconds;
  memory_ = resident_bytes();
  total_rate_.update(statistics_.processed_records, seconds);
  for (const auto& input : statistics_.inputs) rates_[input.name].update(input.records, seconds);
  for (const auto& output : statistics_.outputs)
    rates_[output.name].update(output.records, seconds);
  return counts() != before;
}

void ProgressReport::finish(PipelineStatistics statistics, double seconds) {
  total_rate_ = {};
  rates_.clear();
  update(std::move(statistics), seconds);
  memory_ = peak_resident_bytes();
  is_final_ = true;
}

uint64_t ProgressReport::written_records() const {
  uint64_t records = 0;
  for (const OutputStatistics& output : statistics_.outputs) records += output.records;
  return records;
}

std::string_view ProgressReport::state_name() const {
  const PipelineStatus& status = statistics_.status;
  if (is_final_)
    return !status.error.empty() ? "failed" : statistics_.complete ? "done" : "stopped";
  constexpr std::array kNames{"starting", "running", "paused", "stopping", "stopping"};
  return kNames.at(static_cast<size_t>(status.state));
}

std::string ProgressReport::progress_text(double progress) const {
  std::string share = fmt::format("{:.0f}%", std::floor(progress * 100));
  if (is_final_ || progress < 0.001 || progress >= 1) return share;
  return fmt::format("{}, {} left", share, format_seconds(seconds_ * (1 - progress) / progress));
}

std::vector<ProgressReport::Cells> ProgressReport::table_rows(size_t width) const {
  const size_t name_width = std::max<size_t>(width / 3, 12);
  const size_t bar_width = width >= 110 ? 20 : width >= 80 ? 10 : 0;
  std::vector<Cells> rows{{"connector", "records", "rate", "lag", "rejects", ""}};
  const auto add = [&](std::string_view direction, const auto& connector) -> Cells& {
    return rows.emplace_back(
        Cells{fmt::format("{} {}", direction, fitted_name(connector.name, name_width)),
              format_count(connector.records), format_rate(rates_.at(connector.name).value())});
  };
  for (const InputStatistics& input : statistics_.inputs) {
    std::string remark = input.paused ? "paused" : input.ended ? "ended" : "";
    if (input.awaits_turn && !input.paused) {
      remark = "waiting";
    } else if (input.progress && !input.paused) {
      remark = progress_bar(*input.progress, bar_width) + progress_text(*input.progress);
    }
    Cells& cells = add("in ", input);
    cells.insert(cells.end(), {lag_text(input), format_count(input.rejects), remark});
  }
  for (const OutputStatistics& output : statistics_.outputs) {
    Cells& cells = add("out", output);
    cells.insert(cells.end(),
                 {format_count(output.queued_records), "", output.paused ? "paused" : ""});
  }
  return rows;
}

std::string ProgressReport::table(size_t width, size_t height, bool in_colour) const {
  std::vector<Cells> rows = table_rows(width);
  std::string more;
  if (const size_t room = std::max<size_t>(height, 3) - 1; rows.size() > room) {
    more = fmt::format("and {} more\n", rows.size() - room + 1);
    rows.resize(room - 1);
  }
  std::array<size_t, kCells> widths{};
  for (const Cells& cells : rows) {
    for (size_t i = 0; i < kCells; ++i) widths[i] = std::max(widths[i], display_width(cells[i]));
  }
  std::string text =
      is_final_ ? ""
                : fmt::format("{}  {}  {}  memory {}\n", styled(printable(name_), "1", in_colour),
                              state_name(), format_seconds(seconds_), format_bytes(memory_));
  for (const Cells& cells : rows) {
    const bool is_header = &cells == rows.data();
    std::string line = cells[kNameCell];
    line.append(widths[kNameCell] - display_width(line), ' ');
    for (size_t i = kRecordsCell; i < kCells; ++i) {
      const bool alarms = !is_header && i == kRejectsCell && !cells[i].empty() && cells[i] != "0";
      line += styled(fmt::format("  {:>{}}", cells[i], widths[i]), "31", in_colour && alarms);
    }
    line += "  " + cells.back();
    line.erase(line.find_last_not_of(' ') + 1);
    text += styled(line, "2", in_colour && is_header) + '\n';
  }
  return text + more;
}

std::string ProgressReport::line() const {
  std::string text =
      fmt::format("{}: {} after {}: {} in ({}), {} out, {} rejected, {} {}", name_, state_name(),
                  format_seconds(seconds_), format_count(statistics_.processed_records),
                  format_rate(total_rate_.value()), format_count(written_records()),
                  format_count(statistics_.rejects), is_final_ ? "peak memory" : "memory",
                  format_bytes(memory_));
  std::optional<double> slowest;
  uint64_t lag = 0;
  for (const InputStatistics& input : statistics_.inputs) {
    if (input.progress) slowest = std::min(*input.progress, slowest.value_or(1));
    lag += input.lag_records.value_or(0);
  }
  if (is_final_) return text;
  if (slowest && *slowest < 1) return text + ", " + progress_text(*slowest);
  return lag == 0 ? text : text + ", lag " + format_count(lag);
}

std::string ProgressReport::json_members() const {
  const auto shared = [&](const auto& connector) {
    return fmt::format(R"({{"name":{},"records":{},"rate":{:.0f},"queued_records":{})",
                       json_quoted(connector.name), connector.records,
                       rates_.at(connector.name).value(), connector.queued_records);
  };
  const auto number = [](const auto& value) { return value ? fmt::format("{}", *value) : "null"; };
  std::vector<std::string> inputs;
  for (const InputStatistics& input : statistics_.inputs) {
    inputs.push_back(fmt::format(
        R"({},"rejects":{},"lag_records":{},"lag_bytes":{},"progress":{}}})", shared(input),
        input.rejects, number(input.lag_records), number(input.lag_bytes), number(input.progress)));
  }
  std::vector<std::string> outputs;
  for (const OutputStatistics& output : statistics_.outputs)
    outputs.push_back(shared(output) + '}');
  return fmt::format(R"(,"event":"{}","pipeline":{},"state":"{}","seconds":{:.3f},"records":{},)"
                     R"("rejects":{},"memory_bytes":{},"inputs":[{}],"outputs":[{}])",
                     is_final_ ? "summary" : "progress", json_quoted(name_), state_name(), seconds_,
                     statistics_.processed_records, statistics_.rejects, memory_,
                     absl::StrJoin(inputs, ","), absl::StrJoin(outputs, ","));
}

}  // namespace frun
