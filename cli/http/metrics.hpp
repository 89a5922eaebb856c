#pragma once

#include "core/runtime/control/statistics.hpp"

namespace frun::http {

/// In Prometheus's text format, under Feldera's names where it has the same figure.
std::string prometheus_metrics(const std::string& pipeline, const PipelineStatistics& statistics);

}  // namespace frun::http
