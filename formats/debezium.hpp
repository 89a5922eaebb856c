#pragma once

#include <string>
#include <string_view>

#include "core/connector/record_writer.hpp"

// What Debezium's change events mean, whether they come as JSON or as Avro.

namespace frun {

// Debezium sends a stand-in for a large value that an update left alone. For an array, it has the
// stand-in's text as its one element, or each of its bytes as a number.

bool is_unavailable_json(std::string_view value);
/// Of the stand-in with which the bytes of an Avro string, bytes or array start; 0 if they do not.
size_t unavailable_avro_size(std::string_view bytes);

struct DebeziumEvent {
  std::string_view op;
  bool has_before = false;
  bool has_after = false;
};

/// Why `event` cannot be applied to `target`, or nothing.
std::string debezium_refusal(const DebeziumEvent& event, const DecodeTarget& target);
/// Adds the likely cause to the reason why an event's old row cannot be deleted.
std::string explain_partial_before(const std::string& reason, const DecodeTarget& target);

std::string explain_truncate(const DecodeTarget& target);
/// Why a new row with a stand-in is rejected.
std::string explain_unavailable();

enum class DebeziumRow : uint8_t {
  Before,
  After,
  /// `after`, without the decoded columns that hold a stand-in.
  AvailableAfter,
};

enum class RowOutcome : uint8_t {
  Rejected,
  Read,
  /// Some field was left out as unavailable.
  ReadInPart,
};

/// Writes the changes of `event`: all of them, or else a reject. `read(DebeziumRow)` sets that
/// row's fields in `writer`, or rejects `record`, and returns a RowOutcome.
template <class Read>
void apply_debezium_event(const DebeziumEvent& event, std::string_view record,
                          const DecodeTarget& target, RecordWriter& writer, Read read) {
  if (event.op == "t") {
    if (!target.ignores_truncate) writer.halt(record, explain_truncate(target));
    return;
  }
  if (std::string reason = debezium_refusal(event, target); !reason.empty()) {
    return writer.reject(record, std::move(reason));
  }
  if (event.has_after) {
    const RowOutcome outcome =
        read(event.op == "r" ? DebeziumRow::After : DebeziumRow::AvailableAfter);
    if (outcome == RowOutcome::Rejected) return;
    if (outcome == RowOutcome::ReadInPart) {
      const bool has_old_row = event.op == "u" && !target.primary_key.empty();
      return has_old_row ? writer.commit(record, ChangeKind::Update)
                         : writer.reject(record, explain_unavailable());
    }
    if (!event.has_before || target.ignores_conflicts) return writer.commit(record);
    // That was only a trial, so that the old row is never deleted without the new one following.
    std::string reason = writer.refusal(ChangeKind::Insert);
    if (!reason.empty()) return writer.reject(record, std::move(reason));
    writer.discard();
  }
  if (!event.has_before || read(DebeziumRow::Before) == RowOutcome::Rejected) return;
  const std::string reason = writer.refusal(ChangeKind::Delete);
  if (!reason.empty()) return writer.reject(record, explain_partial_before(reason, target));
  writer.commit(record, ChangeKind::Delete);
  if (event.has_after && read(DebeziumRow::After) != RowOutcome::Rejected) writer.commit(record);
}

/// What the name of a Kafka Connect or Debezium type says of its values.
struct ConnectMeaning {
  enum class Kind : uint8_t {
    None,
    Date,
    Time,
    ZonedTime,
    LocalTimestamp,
    Instant,
    Duration,
    Decimal,
    VariableDecimal,
    Json,
    Uuid,
    ZonedTimestamp,
  };

  Kind kind = Kind::None;
  /// Of a time, a timestamp or a duration.
  int64_t nanos_per_unit = 0;
};
ConnectMeaning connect_meaning(std::string_view name);

/// `count` units of a date, a time, a timestamp or a duration; else the integer itself.
SourceValue counted_value(ConnectMeaning meaning, int64_t count);
/// A time with an offset, such as 10:15:30+01:00, as the time in UTC; else the text itself.
SourceValue zoned_time_value(std::string_view text);
/// `bytes`, in big-endian two's complement, over 10^`scale`. Nothing if no DECIMAL holds that.
std::optional<Decimal> read_unscaled_decimal(std::string_view bytes, int64_t scale);

}  // namespace frun
