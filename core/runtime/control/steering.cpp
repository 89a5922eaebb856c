#include "core/runtime/control/steering.hpp"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include "core/runtime/inputs.hpp"
#include "core/runtime/warnings.hpp"

namespace frun {
namespace {

constexpr const char* kNotDurable = "the run failed before its last steps were durable";

JournalIngress journal_entry(JournalIngress::Role role, uint64_t transaction,
                             std::span<const FramedRequest> requests) {
  JournalIngress entry{role, transaction};
  entry.requests.reserve(requests.size());
  for (const FramedRequest& request : requests) entry.requests.push_back(request.for_journal());
  return entry;
}

}  // namespace

void Steering::replay(const JournalIngress& entry, ChunkInput& chunks) {
  std::vector<FramedRequest> requests;
  for (const JournalRequest& request : entry.requests) {
    requests.push_back(control_.framer.frame(circuit_.plan(), request));
  }
  if (entry.role == JournalIngress::Role::Restates) transaction_ = {};
  transaction_.open(entry.transaction);
  transaction_.hold(std::move(requests));
  if (entry.role != JournalIngress::Role::Step) return;
  std::vector<InputQueues::Share> none;
  committed_ = transaction_.commit(none);
  add_requests(chunks);
}

void Steering::open(std::shared_ptr<InputQueues> queues, const std::string& state_id) {
  const Plan& plan = circuit_.plan();
  ControlState::Run& run = control_.run;
  run.plan = plan;
  run.queues = std::move(queues);
  for (size_t table = 0; table < plan.tables.size(); ++table) {
    run.append_only.push_back(plan.tables[table].append_only ||
                              circuit_.has_ruled_out_deletes(table));
  }
  run.steps_id = state_id.empty() ? control_.incarnation
                                  : fmt::format("{:016x}", Fingerprint::of(state_id).hash);
  if (transaction_.is_open()) {
    if (!control_.pipeline.settings.http) {
      throw RunError(
          fmt::format("transaction {} is still open\n  hint: run with --listen, and commit it",
                      transaction_.id()));
    }
    warn(fmt::format("transaction {} is still open, so no step runs until it is committed",
                     transaction_.id()),
         control_.pipeline.secrets);
    const std::lock_guard lock(control_.mutex);
    control_.transaction = TransactionState::Open;
    control_.transaction_id = transaction_.id();
  }
  control_.has_run = true;
  if (control_.on_ready) control_.on_ready();
}

Steering::Orders Steering::take_orders(bool stopping) {
  if (stopping) control_.ingress.close();
  std::unique_lock lock(control_.mutex);
  const Orders orders{control_.paused, control_.transaction, control_.transaction_id,
                      control_.checkpoints_requested};
  taken_ = control_.ingress.take(step_bytes(control_.pipeline.settings), orders.paused);
  lock.unlock();
  commits_ = orders.transaction == TransactionState::Committing;
  if (has_requests() && control_.ingress.has_more(orders.paused)) control_.run.queues->interrupt();
  if (Egress::Delivery joining = control_.egress.admit(circuit_)) {
    when_durable([joining = std::move(joining)](bool durable) {
      if (durable) joining();
    });
  }
  return orders;
}

size_t Steering::transaction_limit() const {
  // The step that takes it needs room for its rows, several times over.
  return control_.pipeline.settings.max_memory / 8;
}

void Steering::hold(uint64_t id, std::vector<InputQueues::Share>& shares) {
  const bool opens = !transaction_.is_open();
  transaction_.open(id);
  const bool was_full = transaction_.bytes() > transaction_limit();
  transaction_.hold(shares);
  const auto full = [&] {
    return fmt::format("transaction {} holds over {}, and takes no more input; commit it", id,
                       format_bytes(transaction_limit()));
  };
  if (was_full) {
    control_.ingress.refuse(std::exchange(taken_, {}).replies, {Refusal::Kind::Conflict, full()});
    return;
  }
  if (opens || has_requests()) {
    std::vector<IngressResult> results = read_ahead(taken_.requests);
    if (journal_ != nullptr) {
      last_step_ = journal_->append(
          {.ingress = journal_entry(JournalIngress::Role::Holds, id, taken_.requests)});
    }
    transaction_.hold(std::move(taken_.requests));
    answer_when_durable(std::move(results), last_step_ + 1);
  }
  if (transaction_.bytes() <= transaction_limit()) return;
  warn(full(), control_.pipeline.secrets);
  control_.run.queues->hold_all(InputQueues::Hold::TransactionFull, true);
}

void Steering::restate_transaction() {
  if (!transaction_.is_open()) return;
  journal_->await(
      journal_->append({.ingress = journal_entry(JournalIngress::Role::Restates, transaction_.id(),
                                                 transaction_.requests())}));
}

void Steering::without_requests(const std::function<void()>& step) {
  IngressQueue::Taken set_aside = std::exchange(taken_, {});
  const absl::Cleanup restore = [&] { taken_ = std::move(set_aside); };
  step();
}

void Steering::begin_step(std::vector<InputQueues::Share>& shares) {
  commits_ = commits_ || transaction_.is_open();
  committed_ = transaction_.commit(shares);
}

void Steering::add_requests(ChunkInput& chunks) const {
  for (const FramedRequest& request : committed_) request.add_to(chunks, input_number());
  for (const FramedRequest& request : taken_.requests) request.add_to(chunks, input_number());
}

std::optional<JournalIngress> Steering::for_journal() const {
  if (!control_.pipeline.settings.http) return std::nullopt;
  return journal_entry(JournalIngress::Role::Step, 0, taken_.requests);
}

void Steering::end_step(Meters::Mark mark, std::span<const ChunkInput::Outcome> outcomes) {
  last_step_ = mark.step;
  when_durable([&meters = control_.meters, changes = control_.egress.collect(last_step_),
                mark = std::move(mark)](bool durable) mutable {
    if (!durable) return;
    changes();
    meters.release(std::move(mark));
  });
  answer_when_durable(results_of(taken_.requests, outcomes), last_step_);
  committed_.clear();
  if (std::exchange(commits_, false)) end_transaction();
}

void Steering::end_transaction() {
  if (journal_ != nullptr) journal_->await(last_step_);
  control_.run.queues->hold_all(InputQueues::Hold::TransactionFull, false);
  const std::lock_guard lock(control_.mutex);
  control_.transaction = TransactionState::None;
}

void Steering::answer_when_durable(std::vector<IngressResult> results, uint64_t step) {
  std::vector<IngressDone> replies = std::exchange(taken_, {}).replies;
  if (replies.empty()) return;
  when_durable([&ingress = control_.ingress, replies = std::move(replies),
                results = std::move(results),
                token = control_.token_for(step)](bool durable) mutable {
    if (!durable) return ingress.refuse(replies, {Refusal::Kind::Failed, kNotDurable});
    for (size_t i = 0; i < replies.size(); ++i) {
      results[i].token = token;
      ingress.answer(replies[i], std::move(results[i]));
    }
  });
}

void Steering::when_durable(Journal::Sequel action) {
  journal_ != nullptr ? journal_->then(std::move(action)) : action(true);
}

void Steering::run_visits() {
  std::unique_lock lock(control_.mutex);
  const auto visits = std::exchange(control_.visits, {});
  lock.unlock();
  for (const std::shared_ptr<ControlState::PendingVisit>& pending : visits) {
    try {
      pending->visit(circuit_, circuit_.plan());
    } catch (...) {
      pending->done.set_exception(std::current_exception());
      continue;
    }
    when_durable([pending](bool durable) {
      if (durable) return pending->done.set_value();
      pending->done.set_exception(
          std::make_exception_ptr(Refusal(Refusal::Kind::Unavailable, kNotDurable)));
    });
  }
}

void Steering::note_checkpoint(uint64_t request) {
  const std::lock_guard lock(control_.mutex);
  control_.checkpoints.succeeded = request;
}

void Steering::fail_requests(const std::string& reason) {
  control_.ingress.refuse(
      std::exchange(taken_, {}).replies,
      {Refusal::Kind::Failed, "the run has failed: " + control_.pipeline.secrets.redact(reason)});
}

}  // namespace frun
