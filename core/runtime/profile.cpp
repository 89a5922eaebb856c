#include "core/runtime/profile.hpp"

namespace frun {
namespace {

/// Makes `next` pay for this thread's time from now on, and gives who paid until now.
OperatorProfile* switch_payer(OperatorProfile* next) {
  thread_local OperatorProfile* payer = nullptr;
  thread_local std::chrono::steady_clock::time_point since;
  const auto now = std::chrono::steady_clock::now();
  if (payer != nullptr) payer->nanoseconds += std::chrono::nanoseconds(now - since).count();
  since = now;
  return std::exchange(payer, next);
}

class TimedEntrance final : public Operator {
 public:
  TimedEntrance(Operator& op, OperatorProfile& profile) : op_(op), profile_(profile) {}

  void push(size_t port, const Batch& batch, const Task& task) override {
    const ProfiledTime time(&profile_);
    op_.push(port, batch, task);
  }

 private:
  Operator& op_;
  OperatorProfile& profile_;
};

class RowCounter final : public Operator {
 public:
  explicit RowCounter(OperatorProfile& profile) : profile_(profile) {}

  void push(size_t /*port*/, const Batch& batch, const Task& /*task*/) override {
    const ColumnView<int64_t> weights = batch.weights.view<int64_t>();
    uint64_t rows = 0;
    for (size_t row = 0; row < batch.size; ++row) rows += std::abs(weights[row]);
    profile_.rows_out += rows;
  }

 private:
  OperatorProfile& profile_;
};

}  // namespace

ProfiledTime::ProfiledTime(OperatorProfile* profile) : profile_(profile) {
  if (profile_ != nullptr) outer_ = switch_payer(profile_);
}

ProfiledTime::~ProfiledTime() {
  if (profile_ != nullptr) switch_payer(outer_);
}

CircuitProfile::Probe CircuitProfile::attach(Operator& op) {
  OperatorProfile& profile = profiles_.emplace_back();
  op.add_consumer(*probes_.emplace_back(std::make_unique<RowCounter>(profile)), 0);
  return {&profile, probes_.emplace_back(std::make_unique<TimedEntrance>(op, profile)).get()};
}

}  // namespace frun
