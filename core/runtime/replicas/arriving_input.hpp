#pragma once

#include "core/runtime/circuit.hpp"
#include "core/runtime/replicas/gate.hpp"

namespace frun {

/// The `connector` of the rejects that a table makes of rows that were sent.
inline std::string connector_of_sent_rows(const Table& table) { return "table " + table.name; }

/// The input of a replica's step: its own pieces, and then the blocks that replicas have sent.
class ArrivingInput final : public StepInput {
 public:
  /// The arguments must outlive this.
  ArrivingInput(StepInput& own, const Program& program, const Plan& plan)
      : own_(own), own_work_(own.work()), program_(program), plan_(plan) {}

  void add(const Gate& gate, size_t replica, std::string block);

  Operator::Work work() const override;
  void read(size_t piece, const Push& push) override { own_.read(piece, push); }
  bool deliver(size_t piece, const Task& task) override;
  void end_reading() override { own_.end_reading(); }

  /// The record of a row that was sent stays behind, so its values stand for it.
  Reject locate(size_t piece, int64_t record) const override;
  bool starts_midway(size_t piece) const override;
  bool ignores_conflicts(size_t piece) const override;
  Lane lane(size_t piece) const override { return own_.lane(piece); }

 private:
  struct Arrival {
    const Gate* gate;
    size_t replica;
    std::string bytes;
    /// Kept only for a table, which may reject its rows.
    RowBlock block;
  };

  /// Null for one of its own pieces.
  const Arrival* arrival(size_t piece) const {
    return piece < own_work_.tasks ? nullptr : &arrivals_[piece - own_work_.tasks];
  }

  StepInput& own_;
  Operator::Work own_work_;
  const Program& program_;
  const Plan& plan_;
  std::vector<Arrival> arrivals_;
  size_t bytes_ = 0;
};

}  // namespace frun
