#pragma once

#include "cli/http/json.hpp"
#include "core/runtime/control/statistics.hpp"

// A pipeline, in the JSON that Feldera's clients read.

namespace frun {
struct Program;
}

namespace frun::http {

/// Its `program_info`. That leaves out the SQL, whose WITH clauses may hold credentials.
Json describe_program(const Program& program);
Json describe_status(const std::string& name, const std::string& incarnation,
                     const PipelineStatus& status);
Json describe_statistics(const PipelineStatistics& statistics, const std::string& incarnation);
Json describe_connector(const InputStatistics& input);
Json describe_connector(const OutputStatistics& output);

/// The sum of one figure over connectors.
template <class Connector>
uint64_t total(const std::vector<Connector>& connectors, uint64_t Connector::*figure) {
  uint64_t sum = 0;
  for (const Connector& connector : connectors) sum += connector.*figure;
  return sum;
}

/// User and system time, of all the process's threads.
std::chrono::duration<double> process_cpu_time();

}  // namespace frun::http
