#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/connector/options.hpp"
#include "core/spec/deploy.hpp"
#include "core/spec/log_format.hpp"
#include "core/spec/pipeline.hpp"

// The keys of each map in a spec. A `const ConfigNode*` keeps a value that can only be understood
// later, or whose place a later fault needs; it is null where the key is not given.

namespace frun {

inline constexpr size_t kMaxWorkers = 1024;

/// A single value stands for a list of one.
std::vector<ConfigNode> items_of(const ConfigNode& node);

struct TopSection {
  const ConfigNode* name = nullptr;
  std::string description;
  const ConfigNode* parameters = nullptr;
  const ConfigNode* sql = nullptr;
  std::filesystem::path sql_file;
  const ConfigNode* libraries = nullptr;
  const ConfigNode* connectors = nullptr;
  const ConfigNode* runtime = nullptr;
  const ConfigNode* deploy = nullptr;
  const ConfigNode* tests = nullptr;
};
const ConnectorSpec<TopSection>& top_section();

struct ParameterSection {
  const ConfigNode* fallback = nullptr;
  std::string description;
  bool secret = false;
};
const ConnectorSpec<ParameterSection>& parameter_section();

struct RuntimeSection {
  std::optional<size_t> workers;
  const ConfigNode* replica = nullptr;
  const ConfigNode* repartition = nullptr;
  bool once = false;
  bool final_contents = false;
  bool quiet = false;
  LogFormat log_format = LogFormat::Text;
  std::chrono::microseconds progress_interval = std::chrono::seconds(10);
  bool skip_sql_errors = false;
  std::filesystem::path rejects;
  const ConfigNode* print = nullptr;
  std::optional<size_t> max_memory;
  std::chrono::microseconds idle_timeout = std::chrono::seconds(5);
  int64_t clock_resolution_usecs = 100'000;
  std::chrono::microseconds clock_timezone_offset{};
  std::filesystem::path state_dir;
  bool no_state = false;
  bool fresh = false;
  std::chrono::microseconds snapshot_interval = std::chrono::seconds(60);
  const ConfigNode* listen = nullptr;
  std::optional<ConfigNode> token;
  /// Its TLS files and limits.
  HttpSettings http;
};
const ConnectorSpec<RuntimeSection>& runtime_section();

/// An input's or an output's attributes.
struct ConnectorSection {
  /// Its `table` or `view`.
  const ConfigNode* relation = nullptr;
  const ConfigNode* name = nullptr;
  const ConfigNode* transport = nullptr;
  const ConfigNode* format = nullptr;
  const ConfigNode* index = nullptr;
  std::optional<size_t> max_batch_size;
  std::optional<size_t> max_queued_records;
  std::optional<size_t> max_queued_bytes;
  bool stop_on_error = false;
  bool paused = false;

  std::optional<size_t> max_worker_batch_size;
  InputType input_type = InputType::Stream;
  const ConfigNode* key = nullptr;
  bool ignores_conflicts = false;
  bool soft_delete = false;
  Priority priority = Priority::High;
  std::vector<std::string> labels;
  std::vector<ConfigNode> start_after;

  bool send_snapshot = false;
  bool enable_output_buffer = false;
  std::optional<int64_t> max_output_buffer_time_millis;
  size_t max_output_buffer_size_records = 10'000'000;
};
const ConnectorSpec<ConnectorSection>& input_section();
const ConnectorSpec<ConnectorSection>& output_section();

/// A connector's `transport` or `format`.
struct ComponentSection {
  const ConfigNode* name = nullptr;
  const ConfigNode* config = nullptr;
};
const ConnectorSpec<ComponentSection>& component_section();

struct TestSection {
  std::string name;
  const ConfigNode* steps = nullptr;
};
const ConnectorSpec<TestSection>& test_section();

/// A test's step. `insert`, `delete` and `update` are read from the map itself, in written order.
struct StepSection {
  const ConfigNode* now = nullptr;
  const ConfigNode* input = nullptr;
  const ConfigNode* contents = nullptr;
  const ConfigNode* changes = nullptr;
  std::optional<std::string> error;
  size_t rejects = 0;
};
const ConnectorSpec<StepSection>& step_section();

}  // namespace frun
