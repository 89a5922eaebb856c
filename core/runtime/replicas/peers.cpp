#include "core/runtime/replicas/peers.hpp"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include "core/connector/fields.hpp"
#include "core/connector/random_id.hpp"
#include "core/operators/aggregate.hpp"
#include "core/runtime/recovery/stored_state.hpp"
#include "core/runtime/replicas/arriving_input.hpp"
#include "core/runtime/warnings.hpp"

namespace frun {
namespace {

constexpr std::chrono::seconds kPeerPatience{10};
constexpr std::chrono::seconds kLingering{5};
/// In the state folder, from the end of a run until `mark_exit`.
constexpr const char* kExitingFile = "exiting";

uint64_t new_incarnation(const std::string& job_id) {
  return job_id.empty() ? random_bits() : Fingerprint::of(job_id).hash << 32 | random_bits() >> 32;
}

bool was_exiting(const StateFolder& folder) {
  return folder.files().open(folder.path() / kExitingFile, FileSystem::Mode::Read) != nullptr;
}

uint64_t id_among_peers(const StoredState* state, uint64_t incarnation) {
  return (state != nullptr ? Fingerprint::of(state->checkpoint().state_id).hash : incarnation) | 1;
}

std::vector<Waves::Crossing> crossings_of(const std::vector<Gate>& gates) {
  std::vector<Waves::Crossing> crossings;
  crossings.reserve(gates.size());
  for (const Gate& gate : gates) crossings.push_back({gate.from_stage, gate.to_stage});
  return crossings;
}

std::vector<std::pair<LateFilter*, size_t>> voters_of(const Circuit& circuit) {
  std::vector<std::pair<LateFilter*, size_t>> voters;
  for (LateFilter* filter : circuit.shared_late_filters()) {
    for (size_t check = 0; check < filter->shape().checks.size(); ++check)
      voters.emplace_back(filter, check);
  }
  return voters;
}

}  // namespace

void mark_exit(const StateFolder& folder) {
  folder.files().remove(folder.path() / kExitingFile);
  folder.files().sync_folder(folder.path());
}

/// Saves the state as rows of one string each, which together are its fields.
class Peers::Saver final : public Operator {
 public:
  explicit Saver(Peers& peers) : peers_(peers) {}

  void push(size_t /*port*/, const Batch& /*batch*/, const Task& /*task*/) override {}
  void save(StateWriter write) const override {
    constexpr size_t kRowBytes = size_t{1} << 20;
    const std::string bytes = pack_fields(peers_);
    for (size_t at = 0; at < bytes.size(); at += kRowBytes)
      write(0, single_row({bytes.substr(at, kRowBytes)}));
  }
  void restore(size_t /*part*/, size_t /*partition*/, const Batch& rows) override {
    peers_.restored_ += rows.columns[0].view<StringRef>()[0].view();
  }

 private:
  Peers& peers_;
};

Peers::Peers(Pipeline& pipeline, Circuit& circuit, const std::string& stored_plan,
             const StoredState* state, Journal* journal, Shutdown& shutdown)
    : pipeline_(pipeline),
      circuit_(circuit),
      shutdown_(shutdown),
      folder_(state != nullptr ? &state->folder() : nullptr),
      incarnation_(new_incarnation(pipeline.repartition->job_id)),
      gates_(circuit.gates()),
      aggregates_(circuit.later_aggregates()),
      voters_(voters_of(circuit)),
      topic_(pipeline.repartition->name),
      links_(pipeline.settings.replica, id_among_peers(state, incarnation_),
             Fingerprint::of(stored_plan + pipeline.repartition->connectors).hash,
             state != nullptr),
      waves_(pipeline.settings.replica, crossings_of(gates_), voters_.size()),
      courier_(pipeline, journal, shutdown) {
  circuit.add_bystander("peers", std::make_unique<Saver>(*this));
}

Peers::~Peers() {
  if (folder_ != nullptr || waves_.is_finished()) return;
  // The replicas of a live run are stopped one by one, which must not fail the others.
  if (!ends_with_inputs_ && shutdown_.requested() && !shutdown_.failure()) return;
  links_.take_messages();  // Those of a step that failed.
  links_.say_farewell();
  publish(0);
}

void Peers::resume() {
  FieldReader(std::exchange(restored_, {})).get(*this);
  if (topic_ == pipeline_.repartition->name) return;
  throw DiagnosticError(
      {},
      fmt::format(R"(the state is of the repartition topic "{}", not of "{}")", topic_,
                  pipeline_.repartition->name),
      "name the former in `runtime.repartition`, or start all replicas with --fresh");
}

void Peers::start(bool ends_with_inputs, std::function<void()> on_mail) {
  ends_with_inputs_ = ends_with_inputs;
  if (!ends_with_inputs || !pipeline_.repartition->job_id.empty()) {
    begins_run_ = !ends_with_inputs || owes_another_run();
  } else if (waves_.is_finished() && !was_exiting(*folder_)) {
    begins_run_ = true;
  } else if (waves_.has_settled()) {
    lingers_until_ = Clock::now() + kLingering;
  }
  courier_.listen(next_offset_, std::move(on_mail));
}

bool Peers::owes_another_run() const {
  if (folder_ == nullptr || !ends_with_inputs_ || !waves_.is_finished()) return false;
  if (pipeline_.repartition->job_id.empty()) return lingers_until_ && waves_.another_has_opened();
  // All replicas have had the same last shipments, so they all decide alike.
  const auto is_of_other_job = [&](uint64_t other) { return other >> 32 != incarnation_ >> 32; };
  return waves_.another_has_opened() ||
         std::ranges::any_of(links_.last_incarnations(), is_of_other_job);
}

std::function<void()> Peers::purger() const {
  // State that the others do not work with may have been started in place of one that they do.
  if (!pipeline_.repartition->is_own || !waves_.is_connected()) return [] {};
  return courier_.purger(next_offset_.value());
}

PeerTurn Peers::take_turn() {
  PeerTurn turn{.incarnation = incarnation_, .begins_run = std::exchange(begins_run_, false)};
  courier_.take(turn);
  // What others say no longer matters, and a farewell would pass for a failure.
  if (folder_ == nullptr && (shutdown_.requested() || waves_.is_finished())) turn.messages.clear();
  return turn;
}

StepReport Peers::step(const PeerTurn& turn, StepInput& input) {
  if (turn.begins_run) waves_.begin_run();
  links_.set_incarnation(turn.incarnation);
  read_messages(turn);

  ArrivingInput all(input, pipeline_.program, circuit_.plan());
  std::vector<std::vector<Waves::Load>> arrivals = waves_.begin_step();
  for (size_t gate = 0; gate < gates_.size(); ++gate) {
    std::vector<Waves::Load>& loads = arrivals[gate];
    for (size_t replica = 0; replica < loads.size(); ++replica) {
      for (std::string& block : loads[replica].blocks)
        all.add(gates_[gate], replica, std::move(block));
    }
    if (!loads.empty() && std::ranges::all_of(loads, &Waves::Load::is_last))
      circuit_.close_gate(gate);
  }
  for (const auto& [aggregate, stage] : aggregates_)
    aggregate->await_input(!waves_.has_begun(stage));
  // Until then, rows may come that the clock must move. With state, a later run may bring some.
  if (folder_ == nullptr && waves_.all_have_ended()) circuit_.stop_clock();
  set_times();
  StepReport report = circuit_.step(all);

  const std::vector<std::string> shipments = waves_.end_step(outcome(turn));
  for (uint32_t replica = 0; replica < shipments.size(); ++replica) {
    if (!shipments[replica].empty()) links_.send(replica, shipments[replica]);
  }
  if (owes_another_run()) {
    lingers_until_.reset();
    begins_run_ = true;
  } else if (folder_ != nullptr && waves_.is_finished()) {
    folder_->files().open(folder_->path() / kExitingFile, FileSystem::Mode::AppendPrivate);
  }
  return report;
}

void Peers::read_messages(const PeerTurn& turn) {
  if (!turn.next_offset) return;
  next_offset_ = turn.next_offset;
  links_.greet();
  const auto may_have_finished = [&](uint32_t other) { return waves_.may_have_finished(other); };
  for (const std::string& message : turn.messages) {
    const auto shipment = links_.receive(message, may_have_finished);
    if (!shipment) continue;
    waves_.receive(shipment->replica, shipment->bytes);
    patience_ends_.reset();
  }
  links_.check_for_restarts(may_have_finished);
}

void Peers::set_times() {
  for (const CarriedWaterline& line : circuit_.plan().time.carried) {
    circuit_.waterlines().advance(line.term, waves_.waterline(line.source, line.stage));
  }
  for (size_t vote = 0; const auto& [filter, check] : voters_) {
    filter->set_others_vote(check, waves_.others_vote(vote++));
  }
}

Waves::Outcome Peers::outcome(const PeerTurn& turn) {
  Waves::Outcome outcome{.times = {.backlogs = turn.backlogs},
                         .has_news = turn.has_news,
                         .inputs_ended = turn.inputs_ended,
                         .is_connected = links_.strangers().empty()};
  for (const Gate& gate : gates_) {
    std::vector<Waves::Load>& loads = outcome.departures.emplace_back();
    for (std::vector<std::string>& blocks : gate.departure->take_blocks()) {
      loads.push_back({std::move(blocks), gate.departure->is_closed()});
    }
  }
  for (const size_t source : circuit_.plan().time.carried_sources) {
    outcome.times.waterlines.push_back(circuit_.waterlines().at(source));
  }
  for (const auto& [filter, check] : voters_) outcome.times.votes.push_back(filter->vote(check));
  return outcome;
}

std::optional<Peers::Clock::time_point> Peers::deadline() {
  const Clock::time_point now = Clock::now();
  if (waves_.has_work() || begins_run_) return now;
  if (waves_.is_finished()) return lingers_until_.value_or(now);
  std::vector<uint32_t> awaited = links_.strangers();
  if (awaited.empty()) awaited = waves_.awaited();
  if (awaited.empty()) return patience_ends_ = std::nullopt;
  if (!patience_ends_) {
    patience_ends_ = now + kPeerPatience;
    has_complained_ = false;
  }
  if (now < *patience_ends_) return patience_ends_;
  if (!std::exchange(has_complained_, true)) {
    warn(fmt::format("waiting for replica{} {} of {}, through topic {}",
                     awaited.size() == 1 ? "" : "s", absl::StrJoin(awaited, ", "),
                     pipeline_.settings.replica.count, topic_),
         pipeline_.secrets);
  }
  return std::nullopt;
}

std::vector<Peers::Standing> Peers::standings() const {
  std::vector<Standing> all;
  for (const auto& [filter, check] : voters_) {
    const LateFilter::Shape& shape = filter->shape();
    all.push_back({shape.table.value(), shape.schema[shape.checks[check].lateness.column].type.id,
                   filter->vote(check), waves_.others_vote(all.size(), true)});
  }
  return all;
}

}  // namespace frun
