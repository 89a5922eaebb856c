#pragma once

#include <absl/functional/function_ref.h>

#include <deque>

#include "core/runtime/circuit.hpp"
#include "core/runtime/input_queues.hpp"
#include "core/spec/pipeline.hpp"

namespace frun {

/// The chunks of one step, which workers decode.
class ChunkInput final : public StepInput {
 public:
  /// What became of one chunk's records.
  struct Outcome {
    size_t input = 0;
    size_t table = 0;
    size_t bytes = 0;
    /// As decoded.
    size_t rows = 0;
    /// Records that could not be decoded.
    std::vector<Reject> rejects;
    /// How many of those come before the chunk's first good record.
    size_t leading_rejects = 0;
    /// How many more there are, which `find_unlisted` gives. Only a request has any.
    size_t unlisted = 0;
    /// The entries of the step's report for those of `rows` that the table did not take.
    std::vector<const Reject*> refused;

    size_t rejected() const { return rejects.size() + unlisted + refused.size(); }
  };

  /// A step takes a request whole, however large, and a reject takes many times its record's size.
  /// So only this many are held for each of its chunks.
  static constexpr size_t kListedRejects = 100;

  /// With `rereads`, the journal will hold only the chunk's fingerprint. A `connector` without a
  /// source stands for requests, which the journal keeps apart.
  void add(size_t input, const InputConnector& connector, bool starts_midway, QueuedChunk chunk,
           bool rereads = false);

  Operator::Work work() const override;
  void read(size_t piece, const Push& push) override;
  void end_reading() override;
  Reject locate(size_t piece, int64_t record) const override;
  bool starts_midway(size_t piece) const override { return pieces_[piece].starts_midway; }
  bool ignores_conflicts(size_t piece) const override {
    return pieces_[piece].connector->ignores_conflicts;
  }
  Lane lane(size_t piece) const override {
    return {pieces_[piece].input, pieces_[piece].queued.partition()};
  }

  /// The connector of each chunk whose decoder has ruled out deletes.
  std::vector<size_t> inputs_of_inserts_only() const;

  /// After the step: one for each chunk, in order. They point into `report`.
  std::vector<Outcome> outcomes(const StepReport& report) const;
  /// Decodes a chunk again, for the bad records that its outcome does not list.
  void find_unlisted(size_t piece, absl::FunctionRef<void(Reject)> visit) const;
  /// After that: gives up the connectors' chunks, in the form that the journal keeps.
  std::vector<JournalChunk> take_for_journal();

 private:
  struct BadRecord {
    std::string_view record;
    std::string reason;
    bool halts = false;
  };
  struct Piece {
    size_t input = 0;
    const InputConnector* connector = nullptr;
    bool starts_midway = false;
    QueuedChunk queued;
    /// Only of a chunk whose records are compressed.
    InputChunk unpacked;
    /// Only of a chunk that its source can give again.
    std::optional<Fingerprint> content;
    size_t rows = 0;
    std::vector<BadRecord> bad_records;
    size_t unlisted = 0;
    size_t lines = 0;
    size_t first_line = 0;
    /// The offset of each line feed; found when first needed.
    mutable std::once_flag indexing;
    mutable std::vector<uint32_t> line_ends;

    std::string_view record_bytes() const {
      return (unpacked.owner ? unpacked : queued.chunk).bytes;
    }
  };
  class PieceOutput;
  class UnlistedOutput;

  /// `record` lies in `bytes`, which hold the piece's records.
  static Reject locate(const Piece& piece, std::string_view bytes, std::string_view record);
  static std::string position(const Piece& piece, size_t offset, bool is_empty);

  std::deque<Piece> pieces_;
  size_t bytes_ = 0;
};

}  // namespace frun
