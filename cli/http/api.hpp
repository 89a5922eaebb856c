#pragma once

#include "cli/http/event_loop.hpp"
#include "cli/http/message.hpp"
#include "cli/http/request_pool.hpp"
#include "core/runtime/adhoc/adhoc.hpp"

namespace frun::http {

/// Feldera's REST API for one pipeline, with the endpoints for Prometheus and Kubernetes.
///
/// Threads: the server's.
class Api {
 public:
  /// The arguments must outlive this.
  Api(EventLoop& loop, const Pipeline& pipeline, PipelineControl& control,
      const ConnectorRegistry& registry);

  /// False for ingress, egress and queries, which may hold their connection for long.
  static bool is_brief(const Request& request);

  /// A Handler.
  std::optional<Response> handle(Request request, Deferral& later);

 private:
  struct Call;
  struct Route;
  /// Nothing if the answer comes later.
  using Outcome = std::optional<Response>;

  static std::span<const Route> routes();
  Json describe(const Request& request);

  Outcome health(Call& call);
  Outcome readiness(Call& call);
  Outcome metrics(Call& call);
  Outcome config(Call& call);
  Outcome list_pipelines(Call& call);
  Outcome get_pipeline(Call& call);
  Outcome statistics(Call& call);
  Outcome input_statistics(Call& call);
  Outcome output_statistics(Call& call);
  Outcome ingress(Call& call);
  Outcome egress(Call& call);
  Outcome query(Call& call);
  Outcome completion_token(Call& call);
  Outcome completion_status(Call& call);
  template <bool Paused>
  Outcome set_paused(Call& call);
  template <bool Paused>
  Outcome set_connector_paused(Call& call);
  template <bool Paused>
  Outcome set_output_paused(Call& call);
  Outcome stop(Call& call);
  Outcome checkpoint(Call& call);
  Outcome checkpoint_status(Call& call);
  Outcome start_transaction(Call& call);
  Outcome commit_transaction(Call& call);

  EventLoop& loop_;
  const Pipeline& pipeline_;
  PipelineControl& control_;
  std::optional<Json> program_info_;
  AdhocQueries queries_;
  RequestPool query_threads_;
};

}  // namespace frun::http
