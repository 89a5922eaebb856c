#include "core/runtime/chunk_feed.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/connector/generator.hpp"
#include "core/connector/metadata_defaults.hpp"
#include "core/data/byte_scan.hpp"

namespace frun {
namespace {

constexpr size_t kMinChunkBytes = 4096;

class CutOffRecord final : public Decoder {
 public:
  void decode(const InputChunk& chunk, DecodeOutput& out) const override {
    out.reject(chunk.bytes, "the run was stopped in the middle of this record");
  }
};

std::shared_ptr<char[]> padded_copy(std::string_view bytes, size_t capacity) {
  std::shared_ptr<char[]> buffer(new char[capacity + kChunkPadding]);
  std::copy(bytes.begin(), bytes.end(), buffer.get());
  return buffer;
}

/// How many bytes to cut next, when `left_over` of the last ones were no whole record.
size_t room_after(size_t left_over, size_t chunk_bytes) {
  return std::clamp(left_over * 2, chunk_bytes, kMaxRecordBytes + 1);
}

}  // namespace

std::unique_ptr<Framer> restored_framer(const InputFormat& format, const DecodeTarget& target,
                                        std::string_view state) {
  std::unique_ptr<Framer> framer = format.make_framer(target);
  if (!state.empty()) framer->restore(state);
  return framer;
}

std::shared_ptr<const Decoder> cut_off_decoder() {
  static const auto decoder = std::make_shared<CutOffRecord>();
  return decoder;
}

size_t count_lines(std::string_view text) { return count_bytes(text, ByteIs{'\n'}); }

ChunkFeed::ChunkFeed(Settings settings, const InputFormat& format, DecodeTarget target,
                     Deliver deliver)
    : settings_(std::move(settings)),
      format_(format),
      target_(std::move(target)),
      deliver_(std::move(deliver)),
      chunk_bytes_(std::clamp(settings_.step_bytes, kMinChunkBytes, kChunkBytes)),
      keeps_envelopes_(target_.tombstones != Tombstones::AreSkipped ||
                       (target_.metadata && target_.metadata->reads_envelopes())),
      places_(settings_.resumption ? settings_.resumption->progress.framer : "") {
  if (auto encoding = format.text_encoding()) transcoder_.emplace(std::move(*encoding));
}

void ChunkFeed::begin_stream(std::string name) {
  StreamPosition start{
      .name = std::move(name), .head = Fingerprint::of(""), .tail = Fingerprint::of("")};
  // The lines of a file that is read at full speed are left for the workers to count.
  if (!settings_.positional) start.lines = 0;
  resume_stream(start);
}

void ChunkFeed::resume_stream(const StreamPosition& position) {
  framer_ = restored_framer(format_, target_, position.framer);
  stream_ = std::make_shared<InputStream>(InputStream{position.name, position.lines.value_or(0)});
  if (!position.lines && position.offset != 0 && settings_.resumption) {
    stream_->lines = settings_.resumption->progress.lines[position.name];
  }
  places_.enter_stream(position);
  skipped_lines_ = 0;
  renew_buffer({}, chunk_bytes_);
}

std::span<char> ChunkFeed::reserve() { return {buffer_.get() + size_, capacity_ - size_}; }

void ChunkFeed::commit(size_t size) {
  size_ += size;
  if (size_ == capacity_) cut_stream(false);
}

void ChunkFeed::end_stream() {
  cut_stream(true);
  stream_ = nullptr;
}

StreamPosition ChunkFeed::leave_stream(bool complete) {
  cut_stream(complete);
  stream_ = nullptr;
  size_ = 0;
  return places_.leave_stream(*framer_);
}

size_t ChunkFeed::lend(std::string_view bytes, const Keepalive& owner) {
  size_t taken = 0;
  while (bytes.size() - taken >= capacity_) {
    const size_t size = cut_records(bytes.substr(taken, capacity_), false, owner);
    taken += size;
    count_bytes(size);
    // Whichever way the next bytes come, the framer must see again all that it has left over.
    const size_t room = room_after(capacity_ - size, chunk_bytes_);
    if (room != capacity_) {
      renew_buffer({}, room);
    } else if (size == 0) {
      break;
    }
  }
  return taken;
}

size_t ChunkFeed::cut_records(std::string_view bytes, bool at_end, const Keepalive& owner) {
  cutting_ = true;
  std::string_view rest = bytes.substr(cut_rereads(bytes, owner));
  // What is left of a stream that ends too early is dropped, and the replay reports that.
  if (at_end && expects_reread()) rest = {};
  while (!rest.empty() && !expects_reread()) {
    const bool limited = settings_.step_records != Framer::kNoLimit;
    const Framer::Cut cut = framer_->cut(
        rest, at_end, limited ? settings_.step_records - records_in_step_ : Framer::kNoLimit);
    if (cut.skip + cut.size == 0) break;
    skipped_lines_ += count_lines(rest.substr(0, cut.skip));
    places_.pass(rest.substr(0, cut.skip + cut.size));
    if (cut.size != 0) {
      const std::string_view records = rest.substr(cut.skip, cut.size);
      deliver({.chunk = owner ? InputChunk{records, owner} : chunk_of(records),
               .records = cut.records});
    }
    rest.remove_prefix(cut.skip + cut.size);
  }
  cutting_ = false;
  return bytes.size() - rest.size();
}

size_t ChunkFeed::cut_rereads(std::string_view bytes, const Keepalive& owner) {
  std::string_view rest = bytes;
  const auto pass = [&](size_t size) {
    places_.pass(rest.substr(0, size));
    rest.remove_prefix(size);
  };
  for (bool is_first = true; expects_reread();) {
    std::deque<JournalChunk>& rereads = settings_.resumption->rereads;
    const JournalChunk& known = rereads.front();
    const uint64_t start = known.place.stream->offset - known.content.size;
    pass(std::min<uint64_t>(rest.size(), start - places_.offset()));
    if (rest.size() < known.content.size) break;

    const std::string_view records = rest.substr(0, known.content.size);
    pass(records.size());
    places_.pass_known(known.place);
    stream_->lines = known.lines_after;
    if (std::exchange(is_first, false) || known.place.framer) {
      framer_ = restored_framer(format_, target_, places_.framer_state());
    }
    for (rereads.pop_front();
         !rereads.empty() && rereads.front().kind == JournalChunk::Kind::PlaceOnly;
         rereads.pop_front()) {
      places_.pass_known(rereads.front().place);
    }
    deliver_({.chunk = owner ? InputChunk{records, owner} : chunk_of(records), .ends_step = true});
  }
  return bytes.size() - rest.size();
}

bool ChunkFeed::expects_reread() const {
  if (!settings_.resumption || settings_.resumption->rereads.empty()) return false;
  const JournalChunk& next = settings_.resumption->rereads.front();
  const StreamPosition& end = *next.place.stream;
  // The folder in a name depends on where the run was started.
  return places_.offset() <= end.offset - next.content.size &&
         std::filesystem::path(end.name).filename() ==
             std::filesystem::path(stream_->name).filename();
}

void ChunkFeed::cut_stream(bool at_end) {
  std::string_view rest(buffer_.get(), size_);
  rest.remove_prefix(cut_records(rest, at_end, nullptr));
  FRUN_ASSERT(rest.empty() || !at_end);
  if (rest.size() == size_ && size_ < capacity_) return;
  if (rest.size() > kMaxRecordBytes) {
    throw RunError(fmt::format("{} has a record of over {} MiB, which is the limit", stream_->name,
                               kMaxRecordBytes >> 20));
  }
  renew_buffer(rest, room_after(rest.size(), chunk_bytes_));
}

void ChunkFeed::message(std::string_view bytes, MessagePosition position) {
  add_message(bytes, position, nullptr);
}

void ChunkFeed::enveloped_message(std::string_view bytes, MessagePosition position,
                                  const Envelope& envelope) {
  if (envelope.is_tombstone) {
    if (target_.tombstones == Tombstones::AreSkipped) {
      return skip_to({position.partition, position.offset + 1});
    }
    bytes = envelope.key.value_or("null");  // A reject is located by its bytes.
  }
  add_message(bytes, position, keeps_envelopes_ ? &envelope : nullptr);
}

void ChunkFeed::add_message(std::string_view bytes, MessagePosition position,
                            const Envelope* envelope) {
  if (transcoder_) bytes = transcoder_->convert(bytes, true);
  if (bytes.size() > kMaxRecordBytes) {
    throw RunError(fmt::format("the message at partition {}, offset {} is over the limit of {} MiB",
                               position.partition, position.offset, kMaxRecordBytes >> 20));
  }
  ensure_framer();
  if (settings_.report && !messages_.empty() &&
      messages_.back().position.partition != position.partition) {
    deliver_messages();
  }
  const size_t room = bytes.size() + (envelope != nullptr ? envelope->max_packed_size() : 0);
  if (!buffer_ || room > capacity_ - size_ - envelopes_.size()) {
    deliver_messages();
    renew_buffer({}, std::max(chunk_bytes_, room));
  }
  const bool is_key = envelope != nullptr && envelope->is_tombstone;
  is_key ? framer_->observe_key(bytes) : framer_->observe_message(bytes);
  if (envelope != nullptr) envelope->pack(envelopes_);
  std::copy(bytes.begin(), bytes.end(), buffer_.get() + size_);
  size_ += bytes.size();
  messages_.push_back({static_cast<uint32_t>(size_), position});
  // A transaction's last chunk must be left for `end_transaction`.
  if (!in_transaction_ && has_enough_messages()) deliver_messages();
}

bool ChunkFeed::has_enough_messages() const {
  return records_in_step_ + messages_.size() >= settings_.step_records ||
         messages_.size() >= chunk_bytes_ / sizeof(InputChunk::Message);
}

void ChunkFeed::end_transaction() {
  in_transaction_ = false;
  if (is_unfinished_ || has_enough_messages()) deliver_messages();
}

void ChunkFeed::reach(LogPlace place) {
  if (!settings_.reach) return;
  flush();
  settings_.reach(place);
}

void ChunkFeed::deliver_messages() {
  if (messages_.empty()) return;
  size_ += envelopes_.copy(buffer_.get() + size_, envelopes_.size());
  envelopes_.clear();
  QueuedChunk queued{.chunk = chunk_of({buffer_.get(), size_}), .records = messages_.size()};
  queued.chunk.messages = std::exchange(messages_, {});
  deliver(std::move(queued));
  renew_buffer({}, chunk_bytes_);
}

void ChunkFeed::ensure_framer() {
  if (!framer_) framer_ = restored_framer(format_, target_, places_.framer_state());
}

void ChunkFeed::skip_to(MessagePosition next) {
  if (!settings_.resumption) return;
  // A long run of messages that are passed over must not fill the memory.
  std::vector<MessagePosition>& skips = places_.pending().skips;
  if (!skips.empty() && skips.back().partition == next.partition) skips.pop_back();
  skips.push_back(next);
}

void ChunkFeed::set_cursor(const std::string& cursor) { places_.pending().cursor = cursor; }

void ChunkFeed::set_note(const std::string& key, const std::string& value) {
  if (settings_.resumption) places_.pending().notes[key] = value;
}

void ChunkFeed::ticket(Ticket records, size_t record_bytes, StepEnd end) {
  ensure_framer();
  if (const std::optional<uint64_t> all = settings_.records) {
    report_lag(*all - std::min(*all, records.first + records.count));
  }
  if (end != StepEnd::BySize) {
    skip_to({0, static_cast<int64_t>(records.first + records.count)});
    return deliver_({.chunk = chunk_of_ticket(records),
                     .decoder = framer_->decoder(),
                     .records = records.count,
                     .ends_step = end == StepEnd::After,
                     .place = take_place()});
  }
  while (records.count != 0) {
    const size_t count = std::min(records.count, settings_.step_records - records_in_step_);
    bytes_in_step_ += count * record_bytes;
    skip_to({0, static_cast<int64_t>(records.first + count)});
    deliver({.chunk = chunk_of_ticket({records.first, count}), .records = count});
    records = {records.first + count, records.count - count};
  }
}

void ChunkFeed::flush() {
  if (!settings_.positional) finish(false);
}

void ChunkFeed::report(Progress progress, int32_t partition) {
  // A source of messages flushes when it waits, and reports far more often.
  if (std::exchange(settings_.announces_start, false) || stream_ || settings_.report) flush();
  if (settings_.report && !settings_.positional) settings_.report(progress, partition);
  if (partitions_behind_ != 0) track_catching_up(progress, partition);
}

void ChunkFeed::when_delivered(const std::function<void()>& done) {
  flush();
  deliver_({.on_delivered = done});
}

void ChunkFeed::track_catching_up(Progress progress, int32_t partition) {
  const auto [entry, is_new] = has_been_at_end_.try_emplace(partition, false);
  partitions_behind_ += is_new ? 1 : 0;
  if (progress == Progress::Behind || std::exchange(entry->second, true)) return;
  is_reached_ = true;
  if (--partitions_behind_ != 0 || !settings_.on_caught_up) return;
  flush();
  settings_.on_caught_up();
}

void ChunkFeed::attempt_failed(std::string_view cause) {
  if (!settings_.must_be_reached || is_reached_ || size_ != 0) return;
  throw RunError(fmt::format(
      "{}\n  hint: it has `priority: application`, so the run does not start without it; at any "
      "other priority it is retried",
      cause));
}

void ChunkFeed::expect_bytes(uint64_t stored) {
  if (settings_.gauge != nullptr) settings_.gauge->expected_bytes = stored;
}

void ChunkFeed::count_bytes(uint64_t stored) {
  if (settings_.gauge != nullptr) settings_.gauge->read_bytes += stored;
}

void ChunkFeed::report_lag(uint64_t records) {
  if (settings_.gauge != nullptr) settings_.gauge->lag_records = records;
}

void ChunkFeed::finish(bool reject_rest) {
  if (cutting_ || in_transaction_) return;
  if (!stream_) {
    deliver_messages();
  } else {
    cut_stream(false);
    const std::string_view rest(buffer_.get(), size_);
    if (reject_rest && rest.find_first_not_of(" \t\r\n") != std::string_view::npos) {
      deliver({.chunk = chunk_of(rest), .decoder = cut_off_decoder()});
    }
  }
  deliver_place();
}

void ChunkFeed::deliver_place() {
  if (!settings_.resumption || !settings_.resumption->rereads.empty() || !places_.has_news())
    return;
  deliver_({.stream = stream_,
            .skipped_lines = std::exchange(skipped_lines_, 0),
            .place = take_place()});
}

ChunkPlace ChunkFeed::take_place() {
  return settings_.resumption ? places_.take(framer_.get(), stream_ != nullptr) : ChunkPlace();
}

void ChunkFeed::deliver(QueuedChunk chunk) {
  if (!chunk.decoder) chunk.decoder = framer_->decoder();
  is_reached_ = true;
  chunk.stream = stream_;
  chunk.place = take_place();
  chunk.skipped_lines = std::exchange(skipped_lines_, 0);
  bytes_in_step_ += chunk.chunk.bytes.size();
  records_in_step_ += chunk.records;
  chunk.unfinished = is_unfinished_ = in_transaction_;
  chunk.ends_step = !in_transaction_ && (bytes_in_step_ >= settings_.step_bytes ||
                                         records_in_step_ >= settings_.step_records);
  if (chunk.ends_step) bytes_in_step_ = records_in_step_ = 0;
  deliver_(std::move(chunk));
}

InputChunk ChunkFeed::chunk_of(std::string_view bytes) const {
  if (bytes.size() >= capacity_ / 4) return {bytes, buffer_};
  // A small chunk must not pin a large buffer, or the queue's bound would mean little.
  std::shared_ptr<char[]> copy = padded_copy(bytes, bytes.size());
  return {{copy.get(), bytes.size()}, std::move(copy)};
}

void ChunkFeed::renew_buffer(std::string_view rest, size_t capacity) {
  buffer_ = padded_copy(rest, capacity);
  capacity_ = capacity;
  size_ = rest.size();
}

}  // namespace frun
