#include "core/runtime/chunk_input.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/runtime/chunk_feed.hpp"

namespace frun {

class ChunkInput::PieceOutput final : public DecodeOutput {
 public:
  PieceOutput(Piece& piece, const Push& push) : piece_(piece), push_(push) {}

  void rows(DecodedBatch batch) override {
    piece_.rows += batch.rows.size;
    push_(piece_.connector->table, std::move(batch));
  }
  void reject(std::string_view record, std::string reason) override {
    if (piece_.connector->source || piece_.bad_records.size() < kListedRejects) {
      piece_.bad_records.push_back({record, std::move(reason)});
    } else {
      ++piece_.unlisted;
    }
  }
  void halt(std::string_view record, std::string reason) override {
    reject(record, std::move(reason));
    if (piece_.connector->source) piece_.bad_records.back().halts = true;
  }
  void unpacked(const InputChunk& plain) override { piece_.unpacked = plain; }

 private:
  Piece& piece_;
  const Push& push_;
};

class ChunkInput::UnlistedOutput final : public DecodeOutput {
 public:
  UnlistedOutput(const Piece& piece, absl::FunctionRef<void(Reject)> visit)
      : piece_(piece), visit_(visit), bytes_(piece.queued.chunk.bytes) {}

  void rows(DecodedBatch /*batch*/) override {}
  void reject(std::string_view record, std::string reason) override {
    if (seen_++ < piece_.bad_records.size()) return;
    Reject found = locate(piece_, bytes_, record);
    found.reason = std::move(reason);
    visit_(std::move(found));
  }
  void unpacked(const InputChunk& plain) override { bytes_ = plain.bytes; }

 private:
  const Piece& piece_;
  absl::FunctionRef<void(Reject)> visit_;
  std::string_view bytes_;
  size_t seen_ = 0;
};

void ChunkInput::add(size_t input, const InputConnector& connector, bool starts_midway,
                     QueuedChunk chunk, bool rereads) {
  bytes_ += chunk.step_bytes();
  Piece& piece = pieces_.emplace_back();
  piece.input = input;
  piece.connector = &connector;
  piece.starts_midway = starts_midway;
  if (rereads && chunk.stream) piece.content.emplace();
  piece.queued = std::move(chunk);
}

Operator::Work ChunkInput::work() const { return {pieces_.size(), bytes_ / kTypicalRecordBytes}; }

void ChunkInput::read(size_t piece, const Push& push) {
  Piece& read = pieces_[piece];
  if (!read.queued.decoder) return;
  PieceOutput out(read, push);
  read.queued.decoder->decode(read.queued.chunk, out);
  // Afterwards, when the bytes are in cache: decoding hides the wait for memory, and this cannot.
  if (read.queued.stream) read.lines = count_lines(read.queued.chunk.bytes);
  if (read.content) read.content = Fingerprint::of(read.queued.chunk.bytes);
}

void ChunkInput::end_reading() {
  for (Piece& piece : pieces_) {
    if (!piece.queued.stream) continue;
    size_t& lines = piece.queued.stream->lines;
    piece.first_line = lines + piece.queued.skipped_lines + 1;
    lines += piece.queued.skipped_lines + piece.lines;
  }
}

Reject ChunkInput::locate(size_t piece, int64_t record) const {
  if (pieces_[piece].queued.is_ticket()) {
    return {.connector = pieces_[piece].connector->name,
            .position = fmt::format("record {}", record),
            .piece = piece};
  }
  const std::string_view bytes = pieces_[piece].record_bytes();
  Reject found =
      locate(pieces_[piece], bytes, bytes.substr(record >> 32, static_cast<uint32_t>(record)));
  found.piece = piece;
  return found;
}

std::vector<size_t> ChunkInput::inputs_of_inserts_only() const {
  std::vector<size_t> inputs;
  for (const Piece& piece : pieces_) {
    if (!piece.connector->source || !piece.queued.decoder) continue;
    if (piece.queued.decoder->inserts_only()) inputs.push_back(piece.input);
  }
  return inputs;
}

std::vector<ChunkInput::Outcome> ChunkInput::outcomes(const StepReport& report) const {
  std::vector<Outcome> outcomes;
  for (const Piece& piece : pieces_) {
    Outcome& outcome = outcomes.emplace_back(
        Outcome{piece.input, piece.connector->table, piece.queued.chunk.bytes.size(), piece.rows});
    outcome.unlisted = piece.unlisted;
    const char* previous_end = piece.record_bytes().data();
    bool leading = true;
    for (const auto& [record, reason, halts] : piece.bad_records) {
      Reject& reject = outcome.rejects.emplace_back(locate(piece, piece.record_bytes(), record));
      reject.reason = reason;
      reject.halts = halts;
      // A good record lies before this one if anything but separators does.
      const std::string_view gap(previous_end, std::max(previous_end, record.data()));
      leading = leading && (piece.rows == 0 || gap.find_first_not_of(" \t\r\n,[]") == gap.npos);
      outcome.leading_rejects += leading ? 1 : 0;
      previous_end = record.data() + record.size();
    }
  }
  for (const Reject& reject : report.rejects) {
    if (reject.piece) outcomes[*reject.piece].refused.push_back(&reject);
  }
  return outcomes;
}

void ChunkInput::find_unlisted(size_t piece, absl::FunctionRef<void(Reject)> visit) const {
  const Piece& read = pieces_[piece];
  if (read.unlisted == 0) return;
  UnlistedOutput out(read, visit);
  read.queued.decoder->decode(read.queued.chunk, out);
}

std::vector<JournalChunk> ChunkInput::take_for_journal() {
  using Kind = JournalChunk::Kind;
  std::vector<JournalChunk> chunks;
  for (Piece& piece : pieces_) {
    if (!piece.connector->source) continue;
    QueuedChunk& queued = piece.queued;
    JournalChunk& taken =
        chunks.emplace_back(JournalChunk{.input = static_cast<uint32_t>(piece.input),
                                         .starts_midway = piece.starts_midway,
                                         .place = std::move(queued.place),
                                         .records = queued.records});
    if (queued.stream) {
      taken.lines_before = piece.first_line - 1;
      taken.lines_after = taken.lines_before + piece.lines;
    }
    if (!queued.decoder) continue;
    if (piece.content) {
      taken.kind = Kind::Reread;
      taken.content = *piece.content;
    } else {
      taken.kind = queued.decoder == cut_off_decoder() ? Kind::CutOff : Kind::Kept;
      taken.chunk = std::move(queued.chunk);
    }
  }
  return chunks;
}

Reject ChunkInput::locate(const Piece& piece, std::string_view bytes, std::string_view record) {
  return {.connector = piece.connector->name,
          .position = position(piece, record.data() - bytes.data(), record.empty()),
          .record = std::string(record)};
}

std::string ChunkInput::position(const Piece& piece, size_t offset, bool is_empty) {
  const InputChunk& chunk = piece.queued.chunk;
  if (!piece.queued.stream) {
    const auto first = chunk.messages.begin();
    auto message =
        std::partition_point(first, chunk.messages.end() - 1,
                             [offset](const InputChunk::Message& m) { return m.end <= offset; });
    // An empty message ends where it starts.
    if (is_empty && message != first && !chunk.message_bytes(message - first).empty() &&
        message[-1].end == offset && chunk.message_bytes(message - first - 1).empty()) {
      --message;
    }
    return fmt::format("partition {}, offset {}", message->position.partition,
                       message->position.offset);
  }
  // Lines mean nothing in a binary format.
  if (!piece.connector->format->has_lines()) return piece.queued.stream->name;
  std::call_once(piece.indexing, [&] {
    for (size_t at = chunk.bytes.find('\n'); at != std::string_view::npos;
         at = chunk.bytes.find('\n', at + 1)) {
      piece.line_ends.push_back(at);
    }
  });
  const auto line = std::lower_bound(piece.line_ends.begin(), piece.line_ends.end(), offset);
  return fmt::format("{}:{}", piece.queued.stream->name,
                     piece.first_line + (line - piece.line_ends.begin()));
}

}  // namespace frun
