#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>

#include "core/connector/chunk.hpp"
#include "core/connector/envelope.hpp"
#include "core/connector/input_format.hpp"
#include "core/connector/position.hpp"
#include "core/connector/replica.hpp"
#include "core/connector/warning.hpp"

namespace frun {

struct ConnectorRegistry;

/// How far a source has read one of its partitions.
enum class Progress : uint8_t {
  Behind,  ///< More may be waiting. So it is at first, and again after each record.
  AtEnd,   ///< Nothing is waiting now.
  Ended,   ///< Nothing more will be read.
};

/// Stands for consecutive records of a Generator: at most kBatchRows of them.
struct Ticket {
  uint64_t first;
  uint64_t count;
};

/// Where steps end among a generator's tickets.
enum class StepEnd : uint8_t {
  BySize,  ///< As for any other input.
  Later,   ///< Not within this ticket, nor after it. Only for a positional source.
  After,   ///< Just after this ticket, which may be empty. Only for a positional source.
};

/// A place in a log that several sources follow, such as a database's. Later ones are greater.
struct LogPlace {
  uint64_t number = 0;
  /// The source starts here with a copy of its data, and can give no earlier state.
  bool is_start = false;
};

/// Takes a source's bytes, on the source's thread. A source delivers byte streams, messages or
/// tickets. Calls block while the input's queue is full, and may throw RunError, which the
/// source lets pass.
class Feed {
 public:
  virtual ~Feed() = default;

  /// That of the input's format. A source of byte streams leaves it to StreamIntake.
  virtual std::optional<std::string> text_encoding() const { return std::nullopt; }

  /// Starts a byte stream, such as one file. `name` appears in positions, so holds no credentials.
  virtual void begin_stream(std::string name) = 0;
  /// In place of `begin_stream`: goes on from a position that Source::resume was given, or that
  /// `leave_stream` returned. The next bytes are those at its `offset`.
  virtual void resume_stream(const StreamPosition& position) { begin_stream(position.name); }
  /// Room, never empty, into which to read the stream's next bytes.
  virtual std::span<char> reserve() = 0;
  /// Adds the first `size` bytes of that room to the stream.
  virtual void commit(size_t size) = 0;
  /// Before any `commit`: offers the stream's next bytes where they lie, which saves copying them.
  /// They must not change while `owner` lives, and kChunkPadding more must be readable. Returns
  /// how many it took; the others must be offered or committed again.
  virtual size_t lend(std::string_view /*bytes*/, const Keepalive& /*owner*/) { return 0; }
  /// The stream is complete, so its last record needs no terminator.
  virtual void end_stream() = 0;

  /// As `end_stream` if `complete`; otherwise hands on the whole records, and drops the rest.
  /// Returns the position reached, and clears InputPosition::stream.
  virtual StreamPosition leave_stream(bool /*complete*/) {
    end_stream();
    return {};
  }

  /// Copies one message.
  virtual void message(std::string_view bytes, MessagePosition position) = 0;
  /// The same, for a source whose messages all have envelopes. A tombstone's has its key.
  virtual void enveloped_message(std::string_view bytes, MessagePosition position,
                                 const Envelope& envelope) {
    if (!envelope.is_tombstone) message(bytes, position);
  }

  /// All messages between these two calls, and the cursor and the notes that are set between them,
  /// go into one step, however many they are. Nothing may be flushed or reported in between.
  virtual void begin_transaction() {}
  virtual void end_transaction() {}

  /// For a source that may `join`, outside a transaction: all that it has given since the last call
  /// happened at `place`, and nothing before that is missing. Among sources that have joined, only
  /// this hands anything on, and a step takes them all to one place.
  virtual void reach(LogPlace /*place*/) {}

  /// A partition's next message is at `next` or later, though no message just before it was given.
  virtual void skip_to(MessagePosition /*next*/) {}

  /// Sets InputPosition::cursor for all that is given from now on. A source of byte streams calls
  /// it only just before it begins or resumes one.
  virtual void set_cursor(const std::string& /*cursor*/) {}

  /// Sets an entry of InputPosition::notes; an empty value erases it. It becomes durable together
  /// with a `leave_stream` just before it, even if no record follows.
  virtual void set_note(const std::string& /*key*/, const std::string& /*value*/) {}

  /// Hands on a ticket for records of about `record_bytes` each.
  virtual void ticket(Ticket records, size_t record_bytes, StepEnd end) = 0;

  /// Hands on the whole records so far. A source calls this before it waits for more; it does
  /// nothing where steps are cut by position.
  virtual void flush() = 0;

  /// Waterlines wait for a partition unless it has ended, or has long been at its end. A source of
  /// byte streams has only partition 0. A source of messages must still `flush` before it waits.
  virtual void report(Progress /*progress*/, int32_t /*partition*/) { flush(); }
  /// A busy partition may never be at its end, yet has given all that it held at the start.
  void report_caught_up(int32_t partition) {
    report(Progress::AtEnd, partition);
    report(Progress::Behind, partition);
  }

  /// Flushes, and has some thread call `done` once every output has delivered what came of all that
  /// was given so far. That may be after `run` has returned, but not after `close`; it is never if
  /// the run fails first. Only for a source that names its SourceInfo::group.
  virtual void when_delivered(const std::function<void()>& /*done*/) {}

  // These only serve statistics.

  /// All its streams together have so many bytes, as they are stored.
  virtual void expect_bytes(uint64_t /*stored*/) {}
  /// So many more of those have been read. StreamIntake and `lend` call it.
  virtual void count_bytes(uint64_t /*stored*/) {}
  /// So many messages follow those that it has given.
  virtual void report_lag(uint64_t /*records*/) {}

  /// An attempt has failed, and is to be retried. Throws RunError if the run cannot wait for that.
  /// Retry calls it.
  virtual void attempt_failed(std::string_view /*cause*/) {}

  /// Tells the user of trouble that is being retried.
  virtual void warn(std::string_view text) = 0;
};

struct SourceInfo {
  /// The same bytes come on every run and then end, so steps can be cut by position.
  bool positional = false;
  /// After a crash, it can give the same streams again from an earlier position, so the journal
  /// holds only their checksums. Otherwise the journal holds all that it gives.
  bool rereads = false;
  /// What it gives depends on when it runs, so a run without --once keeps state by default.
  bool live = false;
  /// Reading starts after the beginning, so a delete's row may never come.
  bool starts_midway = false;
  /// Its partitions have no order among each other, so replicas may read them apart.
  bool is_partitioned = false;
  /// Empty if all processes that read it get the same records. Otherwise, what would make them.
  std::string_view to_read_alike;
  bool is_standard_input = false;
  /// Reading takes the bytes away, so not even a later run can get them again.
  bool is_pipe = false;
  /// The local file that it reads.
  std::optional<std::filesystem::path> file;
  /// For a glob or a folder: whether it would read a file that was made at this path.
  std::function<bool(const std::filesystem::path&)> covers;
  /// How many records it will give, where that is known.
  std::optional<uint64_t> records;
  /// What it offers to CONNECTOR_METADATA().
  std::vector<MetadataField> metadata;
  std::vector<WithheldMetadata> withheld_metadata;
  /// Unless the input deletes by them, its tombstones are rows.
  bool keeps_tombstones = false;
  /// The consumer group in which it shares its records with other processes, and which remembers
  /// how far they have come. Empty for none.
  std::string group;
  /// The topic that it reads.
  std::string topic;
};

/// An input transport: the outside world to bytes. Constructing one touches nothing.
class Source {
 public:
  virtual ~Source() = default;

  /// With `once`, the source stops at its end as that stands now.
  virtual SourceInfo info(bool once) const = 0;

  /// For a transport whose protocol says how rows are written, and which so takes no `format`: the
  /// one that the workers decode with, which may be a registered one. Called once, while the spec
  /// is read. The source outlives it. A replay decodes the journal's bytes without the source, so
  /// they, or Framer::save, must hold all that decoding needs.
  virtual std::unique_ptr<InputFormat> own_format(const ConnectorRegistry& /*registry*/) {
    return nullptr;
  }

  /// The first bytes, up to `limit`, if reading them is quick and consumes nothing. Never throws.
  virtual std::string preview(size_t /*limit*/) const { return {}; }

  /// Makes the beginning the default start, for a source that has a choice.
  virtual void prefer_beginning() {}

  /// Makes it read only this replica's share, so that all replicas together read each record once.
  /// False if it cannot be split. Called at most once, before `open`; touches nothing.
  virtual bool share(Replica /*replica*/) { return false; }

  /// Where it reads, such as a path or a topic, without credentials, addresses or tuning. State
  /// is refused if this changes.
  virtual std::string identity() const { return {}; }

  /// Called before `open`, with what its format will be asked to decode.
  virtual void fit_to(const DecodeTarget& /*target*/) {}

  /// Called before `run`, for each earlier source of the pipeline until it returns true: whether
  /// both follow one log. Under `once`, those that have joined must end at the same LogPlace.
  virtual bool join(Source& /*earlier*/) { return false; }

  /// Called before `open`, for a source that has to warn outside `run`. Any thread may call `warn`.
  virtual void attach(const Warn& /*warn*/) {}

  /// Called before `open` in a run that keeps state: steps have taken all before `position`, which
  /// is empty at first. `open` or `run` throws a RunError that names the gap if what follows it is
  /// gone, or what precedes it has changed. A source that cannot go back, such as a pipe, ignores
  /// it.
  virtual void resume(const InputPosition& /*position*/) {}

  /// All before `position` is durable, and will never be asked for again unless it `rereads`.
  /// Called from another thread than `run`, also after that has returned. Must not block or throw.
  virtual void acknowledge(const InputPosition& /*position*/) {}

  /// Only for the replicas' topic: deletes all before `position`, and warns if it may not. Called
  /// from one other thread than `run`, between `open` and `close`.
  virtual void purge(const InputPosition& /*position*/) {}

  /// Called before any output is opened. Throws RunError for faults that are quick to find,
  /// such as a missing file.
  virtual void open(bool once) = 0;

  /// Between `open` and `run`: how many partitions its topic has, or 0 if it reads none. Throws a
  /// TransientError if that cannot be found out now.
  virtual int32_t partition_count(const std::stop_token& /*stop*/) { return 0; }

  /// Reads on its own thread, and returns at the end of the input, or promptly on `stop`.
  /// Retries what is transient, and throws RunError for what is not.
  virtual void run(Feed& feed, const std::stop_token& stop) = 0;

  /// Called once the run is over, and after the last `acknowledge`. Must not throw.
  virtual void close() {}
};

}  // namespace frun
