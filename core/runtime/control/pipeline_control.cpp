#include "core/runtime/control/pipeline_control.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <condition_variable>

#include "core/connector/random_id.hpp"
#include "core/runtime/control/control_state.hpp"

namespace frun {
namespace {

/// Of version 4.
std::string random_uuid() {
  return fmt::format("{}-{}-4{}-{:x}-{}", random_hex(8), random_hex(4), random_hex(3),
                     0x8000 | (random_bits() & 0x3fff), random_hex(12));
}

const ControlState::Run& started_run(const ControlState& state) {
  if (state.has_run) return state.run;
  throw Refusal(Refusal::Kind::Unavailable, "the pipeline has not started");
}

const ControlState::Run& live_run(const ControlState& state) {
  if (!state.shutdown.requested()) return started_run(state);
  throw Refusal(Refusal::Kind::Unavailable, "the pipeline has stopped");
}

void refuse_in_replica(const ControlState& state, std::string_view what) {
  if (state.pipeline.settings.replica.is_alone()) return;
  throw Refusal(Refusal::Kind::Conflict, fmt::format("a replica takes no {}", what));
}

/// Among the `connectors` that `belong` to the table or view that the request calls `relation`.
template <class Connector, class Belongs>
size_t find_named(const std::vector<Connector>& connectors, Belongs belong,
                  const std::string& relation, const std::string& name) {
  for (const auto naming : {&Connector::name, &Connector::local_name}) {
    for (size_t i = 0; i < connectors.size(); ++i) {
      if (belong(connectors[i]) && connectors[i].*naming == name) return i;
    }
  }
  throw Refusal(Refusal::Kind::Unknown, fmt::format(R"({} has no connector "{}")", relation, name));
}

size_t find_connector(const ControlState& state, const std::string& table_name,
                      const std::string& name) {
  const size_t table = state.choices.table(table_name);
  return find_named(
      state.pipeline.inputs, [&](const InputConnector& input) { return input.table == table; },
      fmt::format("table \"{}\"", table_name), name);
}

size_t find_output(const ControlState& state, const std::string& view_name,
                   const std::string& name) {
  const RelationId view = state.choices.relation(view_name);
  return find_named(
      state.pipeline.outputs,
      [&](const OutputConnector& output) { return !view.is_table() && output.view == view.index; },
      fmt::format("view \"{}\"", view_name), name);
}

}  // namespace

ControlState::ControlState(const Pipeline& pipeline, const ConnectorRegistry& registry)
    : pipeline(pipeline),
      incarnation(random_uuid()),
      choices(pipeline.program, pipeline.folder, registry),
      framer(pipeline.program, choices),
      egress(pipeline.program, choices,
             pipeline.settings.http.value_or(HttpSettings()).max_subscriber_bytes),
      meters(pipeline) {}

// A token is "STEPS_ID.STEP", or for a connector "INCARNATION.INPUT.CHUNKS".
std::string ControlState::token_for(uint64_t step) const {
  return fmt::format("{}.{}", run.steps_id, step);
}

void ControlState::finish(const std::string& failure) {
  shutdown.request();
  ingress.close();
  egress.finish(failure);
  const std::lock_guard lock(mutex);
  finished = true;
  error = failure;
  if (checkpoints.succeeded != checkpoints_requested) {
    checkpoints.failed = checkpoints_requested;
    checkpoints.error = failure.empty() ? "the pipeline stopped first" : failure;
  }
  for (const std::shared_ptr<PendingVisit>& pending : std::exchange(visits, {})) {
    pending->done.set_exception(
        std::make_exception_ptr(Refusal(Refusal::Kind::Unavailable, "the pipeline has stopped")));
  }
}

PipelineControl::PipelineControl(const Pipeline& pipeline, const ConnectorRegistry& registry)
    : state_(std::make_unique<ControlState>(pipeline, registry)) {}

PipelineControl::~PipelineControl() = default;

void PipelineControl::on_ready(std::function<void()> action) {
  state_->on_ready = std::move(action);
}

void PipelineControl::set_profile(CircuitProfile& profile) { state_->profile = &profile; }

const Plan& PipelineControl::plan() const { return started_run(*state_).plan; }

const std::string& PipelineControl::incarnation() const { return state_->incarnation; }

PipelineStatus PipelineControl::status() const {
  const std::lock_guard lock(state_->mutex);
  const bool in_transaction = state_->transaction != TransactionState::None;
  return {.state = state_->finished               ? RunState::Stopped
                   : state_->shutdown.requested() ? RunState::Stopping
                   : !state_->has_run             ? RunState::Starting
                   : state_->paused               ? RunState::Paused
                                                  : RunState::Running,
          .error = state_->error,
          .transaction = state_->transaction,
          .transaction_id = in_transaction ? state_->transaction_id : 0};
}

bool PipelineControl::is_running() const {
  return state_->has_run && !state_->shutdown.requested();
}

bool PipelineControl::is_ready() const { return is_running() && state_->has_caught_up; }

PipelineStatistics PipelineControl::statistics() const {
  // These come first: once they say so, the meters have counted all that came before.
  PipelineStatus now = status();
  const bool is_idle = state_->ingress.is_idle() && now.transaction == TransactionState::None;
  PipelineStatistics all = state_->meters.read(state_->ingress.waiting_bytes());
  all.status = std::move(now);
  all.complete = all.complete && is_idle;
  all.subscribers = state_->egress.subscribers();
  all.subscribers_cut_off = state_->egress.subscribers_cut_off();
  return all;
}

void PipelineControl::ingest(IngressRequest request, IngressDone done) {
  FramedRequest framed;
  try {
    const ControlState::Run& run = live_run(*state_);
    if (!state_->pipeline.settings.http) {
      throw Refusal(Refusal::Kind::Conflict, "this run takes no requests; pass --listen");
    }
    refuse_in_replica(*state_, "rows over HTTP");
    const size_t table = state_->choices.table(request.table);
    framed = state_->framer.frame(run.plan, table, run.append_only[table], request.format,
                                  padded_chunk(std::move(request.body)));
    refuse_if_hopeless(framed);
  } catch (const Refusal& refusal) {
    return done({.refusal = refusal});
  }
  state_->ingress.submit(std::move(framed), request.force, std::move(done));
  state_->run.queues->interrupt();
}

std::optional<IngressResult> PipelineControl::ingest_and_wait(IngressRequest request,
                                                              const std::stop_token& stop) {
  struct Reply {
    std::mutex mutex;
    std::condition_variable_any came;
    std::optional<IngressResult> result;
  };
  const auto reply = std::make_shared<Reply>();
  ingest(std::move(request), [reply](IngressResult result) {
    const std::lock_guard lock(reply->mutex);
    reply->result = std::move(result);
    reply->came.notify_one();
  });
  std::unique_lock lock(reply->mutex);
  reply->came.wait(lock, stop, [&] { return reply->result.has_value(); });
  return std::move(reply->result);
}

std::unique_ptr<Subscription> PipelineControl::subscribe(EgressRequest request) {
  const ControlState::Run& run = live_run(*state_);
  std::unique_ptr<Subscription> subscription =
      state_->egress.subscribe(run.plan, std::move(request));
  run.queues->interrupt();
  return subscription;
}

std::string PipelineControl::completion_token(const std::string& table,
                                              const std::string& connector) {
  const InputQueues& queues = *started_run(*state_).queues;
  const size_t input = find_connector(*state_, table, connector);
  return fmt::format("{}.{}.{}", state_->incarnation, input, queues.figures(input).pushed.chunks);
}

Completion PipelineControl::completion(std::string_view token) {
  const ControlState::Run& run = started_run(*state_);
  const std::vector<std::string> parts = absl::StrSplit(std::string(token), '.');
  const bool is_of_connector = parts.size() == 3;
  uint64_t number = 0;
  size_t input = 0;
  if (parts.size() < 2 || parts.size() > 3 || !absl::SimpleAtoi(parts.back(), &number) ||
      (is_of_connector &&
       (!absl::SimpleAtoi(parts[1], &input) || input >= state_->pipeline.inputs.size()))) {
    throw Refusal(Refusal::Kind::Invalid, "that is not a completion token");
  }
  if (parts[0] != (is_of_connector ? state_->incarnation : run.steps_id)) {
    throw Refusal(Refusal::Kind::Conflict, "the completion token is of another run");
  }
  Meters& meters = state_->meters;
  Completion completion{.step = is_of_connector ? meters.step_of(input, number) : number};
  completion.complete = completion.step && meters.delivered().step >= *completion.step;
  if (!completion.complete) meters.hurry_outputs();
  return completion;
}

void PipelineControl::set_paused(bool paused) {
  InputQueues& queues = *live_run(*state_).queues;
  const std::lock_guard lock(state_->mutex);
  state_->paused = paused;
  queues.hold_all(InputQueues::Hold::PipelinePaused, paused);
  queues.interrupt();
}

void PipelineControl::set_connector_paused(const std::string& table, const std::string& connector,
                                           bool paused) {
  InputQueues& queues = *live_run(*state_).queues;
  const size_t input = find_connector(*state_, table, connector);
  queues.hold(input, InputQueues::Hold::Paused, paused);
  if (paused) return;
  queues.hold(input, InputQueues::Hold::Turn, false);
  queues.interrupt();
}

void PipelineControl::set_output_paused(const std::string& view, const std::string& connector,
                                        bool paused) {
  InputQueues& queues = *live_run(*state_).queues;
  const size_t index = find_output(*state_, view, connector);
  const OutputConnector& output = state_->pipeline.outputs[index];
  if (state_->pipeline.settings.final_contents) {
    throw Refusal(Refusal::Kind::Conflict, "under --final, no output can be paused or started");
  }
  if (paused && !output.has_buffer()) {
    throw Refusal(Refusal::Kind::Conflict,
                  fmt::format("output {} has no buffer to hold its changes; give it "
                              "enable_output_buffer: true and max_output_buffer_time_millis: 0",
                              output.name));
  }
  state_->meters.outputs()[index].paused = paused;
  queues.wake();
}

uint64_t PipelineControl::request_checkpoint() {
  if (!state_->pipeline.settings.state_folder) {
    throw Refusal(Refusal::Kind::Conflict, "this run keeps no state; pass --state-dir DIR");
  }
  const std::lock_guard lock(state_->mutex);
  live_run(*state_).queues->interrupt();
  return ++state_->checkpoints_requested;
}

PipelineControl::CheckpointStatus PipelineControl::checkpoint_status() const {
  const std::lock_guard lock(state_->mutex);
  return state_->checkpoints;
}

uint64_t PipelineControl::start_transaction() {
  refuse_in_replica(*state_, "transactions");
  const std::lock_guard lock(state_->mutex);
  InputQueues& queues = *live_run(*state_).queues;
  if (state_->transaction != TransactionState::None) {
    throw Refusal(Refusal::Kind::Conflict,
                  fmt::format("transaction {} is in progress", state_->transaction_id));
  }
  state_->transaction = TransactionState::Open;
  queues.interrupt();
  return ++state_->transaction_id;
}

void PipelineControl::commit_transaction() {
  const std::lock_guard lock(state_->mutex);
  InputQueues& queues = *live_run(*state_).queues;
  if (state_->transaction == TransactionState::None) {
    throw Refusal(Refusal::Kind::Conflict, "no transaction is in progress");
  }
  state_->transaction = TransactionState::Committing;
  queues.wake();
}

void PipelineControl::stop() {
  if (state_->shutdown.requested()) return;
  state_->was_stopped = true;
  state_->shutdown.request();
}

bool PipelineControl::was_stopped() const { return state_->was_stopped; }

void PipelineControl::between_steps(const Visit& visit) {
  std::future<void> done;
  {
    const std::lock_guard lock(state_->mutex);
    live_run(*state_).queues->interrupt();
    done = state_->visits
               .emplace_back(
                   std::make_shared<ControlState::PendingVisit>(ControlState::PendingVisit{visit}))
               ->done.get_future();
  }
  done.get();
}

}  // namespace frun
