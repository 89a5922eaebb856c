#include "cli/http/metrics.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <functional>

#include "cli/http/descriptions.hpp"
#include "core/data/memory.hpp"
#include "core/runtime/terminal_text.hpp"

namespace frun::http {
namespace {

std::string label(std::string_view name, const std::string& value) {
  return fmt::format(
      "{}=\"{}\"", name,
      absl::StrReplaceAll(as_valid_utf8(value), {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}}));
}

/// A name that ends in `_total` is a counter's, and any other a gauge's.
class MetricsText {
 public:
  explicit MetricsText(const std::string& pipeline) : labels_(label("pipeline", pipeline)) {}

  void add(std::string_view name, std::string_view help, double value) {
    declare(name, help);
    text_ += fmt::format("{}{{{}}} {}\n", name, labels_, value);
  }

  /// One sample for each connector that has the figure.
  template <class Connector, class Figure>
  void add(std::string_view name, std::string_view help, const std::vector<Connector>& connectors,
           Figure figure) {
    declare(name, help);
    for (const Connector& connector : connectors) {
      const std::optional<uint64_t> value = std::invoke(figure, connector);
      if (!value) continue;
      text_ +=
          fmt::format("{}{{{},{}}} {}\n", name, labels_, label("endpoint", connector.name), *value);
    }
  }

  std::string take() { return std::move(text_); }

 private:
  void declare(std::string_view name, std::string_view help) {
    text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help,
                         name.ends_with("_total") ? "counter" : "gauge");
  }

  std::string labels_;
  std::string text_;
};

void add_pipeline_metrics(MetricsText& out, const PipelineStatistics& all) {
  using Seconds = std::chrono::duration<double>;
  const uint64_t queued = total(all.inputs, &InputStatistics::queued_records);
  out.add("records_processed_total", "Input records that steps have taken.", all.processed_records);
  out.add("records_processed_bytes_total", "Input bytes that steps have taken.",
          total(all.inputs, &InputStatistics::bytes));
  out.add("records_completed_total", "Input records whose changes every output has delivered.",
          all.completed_records);
  out.add("records_rejected_total", "Records written to the rejects file.", all.rejects);
  out.add("records_input_buffered", "Input records that wait for a step.", queued);
  out.add("dbsp_steps_total", "Steps taken.", all.steps);
  out.add("pipeline_busy_seconds_total", "Time spent in steps.", Seconds(all.busy).count());
  out.add("pipeline_running", "1 unless the pipeline is paused or stopping.",
          all.status.state == RunState::Running ? 1 : 0);
  out.add("pipeline_complete", "1 once all input has ended and all output is delivered.",
          all.complete ? 1 : 0);
  out.add("http_subscribers", "Open egress streams.", all.subscribers);
  out.add("http_subscribers_cut_off_total", "Egress streams that fell too far behind.",
          all.subscribers_cut_off);
  out.add("process_start_time_seconds", "When the run started, since 1970.",
          Seconds(all.started.time_since_epoch()).count());
  out.add("process_cpu_seconds_total", "User and system time.", process_cpu_time().count());
  out.add("process_resident_memory_bytes", "Resident memory, less mapped files.", resident_bytes());
}

void add_input_metrics(MetricsText& out, const std::vector<InputStatistics>& inputs) {
  using Input = InputStatistics;
  out.add("input_connector_records_total", "Records that steps have taken.", inputs,
          &Input::records);
  out.add("input_connector_bytes_total", "Bytes that steps have taken.", inputs, &Input::bytes);
  out.add("input_connector_errors_parse_total", "Records rejected.", inputs, &Input::rejects);
  out.add("input_connector_buffered_records", "Records that wait for a step.", inputs,
          &Input::queued_records);
  out.add("input_connector_buffered_records_bytes", "Bytes that wait for a step.", inputs,
          &Input::queued_bytes);
  out.add("input_connector_lag_records", "Records not yet read, where known.", inputs,
          &Input::lag_records);
  out.add("input_connector_lag_bytes", "Bytes not yet read, where known.", inputs,
          &Input::lag_bytes);
  out.add("input_connector_running", "0 if the connector is paused.", inputs,
          std::not_fn(&Input::paused));
  out.add("input_connector_end_of_input", "1 once it has ended.", inputs, &Input::ended);
}

void add_output_metrics(MetricsText& out, const std::vector<OutputStatistics>& outputs) {
  using Output = OutputStatistics;
  out.add("output_connector_records_total", "Changes written.", outputs, &Output::records);
  out.add("output_connector_bytes_total", "Bytes written.", outputs, &Output::bytes);
  out.add("output_connector_queued_records", "Changes that wait to be written.", outputs,
          &Output::queued_records);
  out.add("output_connector_queued_bytes", "Bytes that wait to be written.", outputs,
          &Output::queued_bytes);
}

}  // namespace

std::string prometheus_metrics(const std::string& pipeline, const PipelineStatistics& statistics) {
  MetricsText out(pipeline);
  add_pipeline_metrics(out, statistics);
  add_input_metrics(out, statistics.inputs);
  add_output_metrics(out, statistics.outputs);
  return out.take();
}

}  // namespace frun::http
