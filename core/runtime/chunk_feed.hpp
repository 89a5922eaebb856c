#pragma once

#include <functional>

#include "core/connector/source.hpp"
#include "core/connector/transcoder.hpp"
#include "core/connector/warning.hpp"
#include "core/runtime/input_queues.hpp"
#include "core/runtime/recovery/place_tracker.hpp"

namespace frun {

/// With its decoded columns, a chunk stays in a core's second-level cache.
inline constexpr size_t kChunkBytes = size_t{448} << 10;

/// Cuts what one source delivers into chunks of whole records, and marks where steps end.
///
/// A stream is cut whenever a buffer of fixed size is full, so unless it is flushed, its chunks do
/// not depend on how its bytes arrived.
class ChunkFeed final : public Feed {
 public:
  struct Settings {
    Warn warn;
    bool positional = false;
    /// A step ends once it has this many bytes or records of the input.
    size_t step_bytes = 0;
    size_t step_records = Framer::kNoLimit;
    /// Given for an input that has waterlines. Each of its chunks is then of one partition.
    std::function<void(Progress, int32_t partition)> report;
    /// Given where state is kept. Each chunk then has its place, and the first ones are its
    /// `rereads`, cut as they were before.
    std::optional<InputResumption> resumption;
    /// If given, it must outlive the feed.
    SourceGauge* gauge = nullptr;
    /// All that a generator will give, where that is known.
    std::optional<uint64_t> records;
    /// Called once, when every partition has been at its end and all before that is delivered.
    std::function<void()> on_caught_up;
    /// The source's first report hands on where it starts, ahead of any record.
    bool announces_start = false;
    /// A failed attempt ends the run, unless the source has given something.
    bool must_be_reached = false;
    /// Given for an input that shares a log. No chunk then spans two of its places.
    std::function<void(LogPlace)> reach;
  };
  using Deliver = std::function<void(QueuedChunk)>;

  /// `format` must outlive the feed.
  ChunkFeed(Settings settings, const InputFormat& format, DecodeTarget target, Deliver deliver);

  std::optional<std::string> text_encoding() const override { return format_.text_encoding(); }
  void begin_stream(std::string name) override;
  void resume_stream(const StreamPosition& position) override;
  std::span<char> reserve() override;
  void commit(size_t size) override;
  size_t lend(std::string_view bytes, const Keepalive& owner) override;
  void end_stream() override;
  StreamPosition leave_stream(bool complete) override;
  void message(std::string_view bytes, MessagePosition position) override;
  void enveloped_message(std::string_view bytes, MessagePosition position,
                         const Envelope& envelope) override;
  void begin_transaction() override { in_transaction_ = true; }
  void end_transaction() override;
  void reach(LogPlace place) override;
  void skip_to(MessagePosition next) override;
  void set_cursor(const std::string& cursor) override;
  void set_note(const std::string& key, const std::string& value) override;
  void ticket(Ticket records, size_t record_bytes, StepEnd end) override;
  void flush() override;
  void report(Progress progress, int32_t partition) override;
  void when_delivered(const std::function<void()>& done) override;
  void expect_bytes(uint64_t stored) override;
  void count_bytes(uint64_t stored) override;
  void report_lag(uint64_t records) override;
  void attempt_failed(std::string_view cause) override;
  void warn(std::string_view text) override { settings_.warn(text); }

  /// After the source has returned or thrown: hands on the whole records that are left. With
  /// `reject_rest`, a record that was cut off is rejected, because the source cannot give it again.
  void finish(bool reject_rest);

 private:
  /// Delivers the whole records at the front of `bytes`, and returns their size. `owner` is null
  /// for bytes in the buffer.
  size_t cut_records(std::string_view bytes, bool at_end, const Keepalive& owner);
  /// The same, for the chunks that the journal expects next.
  size_t cut_rereads(std::string_view bytes, const Keepalive& owner);
  bool expects_reread() const;
  void cut_stream(bool at_end);
  void track_catching_up(Progress progress, int32_t partition);
  /// `envelope` is null where none is kept.
  void add_message(std::string_view bytes, MessagePosition position, const Envelope* envelope);
  void deliver_messages();
  /// No more messages should join those that have not been delivered.
  bool has_enough_messages() const;
  void deliver(QueuedChunk chunk);
  /// Hands on what the source has said since the last chunk.
  void deliver_place();
  ChunkPlace take_place();
  /// Makes the one framer of a source of messages or tickets.
  void ensure_framer();
  /// A chunk of these bytes of the buffer, which must not be written again.
  InputChunk chunk_of(std::string_view bytes) const;
  /// Moves `rest` to the start of a new buffer.
  void renew_buffer(std::string_view rest, size_t capacity);

  Settings settings_;
  const InputFormat& format_;
  DecodeTarget target_;
  Deliver deliver_;
  size_t chunk_bytes_;
  bool keeps_envelopes_;

  /// For messages of text.
  std::optional<Transcoder> transcoder_;
  PlaceTracker places_;
  std::unique_ptr<Framer> framer_;
  /// Stays set if a cut throws, after which the buffer may hold what was delivered.
  bool cutting_ = false;
  bool in_transaction_ = false;
  /// The last chunk that was delivered is `unfinished`.
  bool is_unfinished_ = false;
  std::shared_ptr<InputStream> stream_;
  std::shared_ptr<char[]> buffer_;
  size_t capacity_ = 0;
  size_t size_ = 0;
  std::vector<InputChunk::Message> messages_;
  /// Theirs, packed. The buffer has room for them.
  std::string envelopes_;
  size_t skipped_lines_ = 0;
  size_t bytes_in_step_ = 0;
  size_t records_in_step_ = 0;
  /// Until it has caught up: whether each partition has been at its end, and how many have not.
  std::map<int32_t, bool> has_been_at_end_{{0, false}};
  size_t partitions_behind_ = 1;
  bool is_reached_ = false;
};

/// A framer that goes on from what Framer::save gave.
std::unique_ptr<Framer> restored_framer(const InputFormat& format, const DecodeTarget& target,
                                        std::string_view state);

/// Rejects each chunk as a record that a stop has cut off.
std::shared_ptr<const Decoder> cut_off_decoder();

/// The number of line feeds.
size_t count_lines(std::string_view text);

}  // namespace frun
