#pragma once

#include "core/runtime/control/requests.hpp"
#include "core/runtime/recovery/state_folder.hpp"
#include "core/runtime/replicas/peer_turn.hpp"

namespace frun {

/// A request, with all that it takes to read it again.
struct JournalRequest {
  std::string table;
  bool append_only = false;
  FormatChoice format;
  InputChunk body;

  static auto fields(auto& self) {
    return std::tie(self.table, self.append_only, self.format, self.body.bytes);
  }
};

struct JournalIngress {
  enum class Role : uint8_t {
    Step,      ///< Its step takes what a transaction has held, and then these requests.
    Holds,     ///< There is no step. A transaction is open, and holds these requests too.
    Restates,  ///< The same, but these are all that it holds, since a new journal has begun.
  };

  Role role = Role::Step;
  /// The id of the one that is open, or 0.
  uint64_t transaction = 0;
  std::vector<JournalRequest> requests;

  static auto fields(auto& self) { return std::tie(self.role, self.transaction, self.requests); }
};

/// All that a step depended on. It is one block of a journal, noted with the last step that was
/// durable when it was written.
struct JournalStep {
  uint64_t number = 0;
  /// NOW(), in microseconds since 1970.
  int64_t clock = 0;
  /// For each input, the partitions that waterlines waited for.
  std::vector<std::vector<int32_t>> active_partitions;
  std::vector<JournalChunk> chunks;
  /// Only of a run that takes requests. It follows the other fields, to the end of the block.
  std::optional<JournalIngress> ingress;
  /// The outputs whose buffers held changes after the step. If there are any, they come before
  /// `ingress`, after kHeldOutputsTag.
  std::vector<std::string> held_outputs;
  /// Only of a replica that has peers. It comes next, after kPeersTag.
  std::optional<PeerTurn> peers;

  /// No JournalIngress starts with these bytes.
  static constexpr uint8_t kHeldOutputsTag = 0x80;
  static constexpr uint8_t kPeersTag = 0x81;

  bool is_step() const { return !ingress || ingress->role == JournalIngress::Role::Step; }
  static auto fields(auto& self) {
    return std::tie(self.number, self.clock, self.active_partitions, self.chunks);
  }
};

/// Reads the steps after a checkpoint, through all the journals that follow it.
///
/// A journal may end in the middle of a write that a crash cut off, whose steps no output has seen.
/// It is damaged instead if a later block, or the next journal, says that such a step was durable.
class JournalReader {
 public:
  /// The arguments must outlive this.
  JournalReader(const StateFolder& folder, const Checkpoint& checkpoint);

  /// Nothing after the last. Throws StateDamaged.
  std::optional<JournalStep> next();

 private:
  /// False if there is none.
  bool open_next_journal();

  const StateFolder& folder_;
  const Checkpoint& checkpoint_;
  std::set<uint64_t> generations_;
  std::optional<BlockReader> reader_;
  uint64_t last_step_;
};

}  // namespace frun
