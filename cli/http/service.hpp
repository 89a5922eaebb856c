#pragma once

#include <thread>

#include "cli/http/api.hpp"
#include "cli/http/listener.hpp"
#include "cli/http/server.hpp"
#include "core/runtime/shutdown.hpp"

namespace frun::http {

/// Serves a pipeline's API on a thread of its own, from the end of recovery until it is destroyed,
/// which must be after the run.
class Service {
 public:
  /// Takes the port of `pipeline.settings.http`, or throws a RunError. The arguments must outlive
  /// this. `interrupt` cuts short the wait of the destructor.
  Service(const Pipeline& pipeline, PipelineControl& control, const ConnectorRegistry& registry,
          std::stop_token interrupt);
  Service(const Service&) = delete;
  /// Gives answers under way a moment to arrive. After a request to stop, also waits until clients
  /// cease to ask, because they poll for the status "Stopped".
  ~Service();

  /// Throws what made the server fail, and stop the run.
  void rethrow_failure();

 private:
  void open();
  void serve();
  void wind_down();

  const Pipeline& pipeline_;
  PipelineControl& control_;
  std::stop_token interrupt_;
  Listener listener_;
  EventLoop loop_;
  Api api_;
  Server server_;
  bool has_run_ended_ = false;
  bool has_new_request_ = false;
  Shutdown failure_;
  std::thread thread_;
};

}  // namespace frun::http
