#pragma once

#include <string>
#include <string_view>

#include "core/connector/record_writer.hpp"

// What Debezium's change events mean, whether they come as JSON or as Avro.

namespace frun {

/// Debezium's stand-in for a large value that an update left alone.
inline constexpr std::string_view kUnavailableValue = "__debezium_unavailable_value";

struct DebeziumEvent {
  std::string_view op;
  bool has_before = false;
  bool has_after = false;
};

/// Why `event` cannot be applied to `target`, or nothing.
std::string debezium_refusal(const DebeziumEvent& event, const DecodeTarget& target);
/// Adds the likely cause to the reason why an event's old row cannot be deleted.
std::string explain_partial_before(const std::string& reason, const DecodeTarget& target);

enum class DebeziumRow : uint8_t {
  Before,
  After,
  /// `after`, without the fields that hold kUnavailableValue.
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
  if (std::string reason = debezium_refusal(event, target); !reason.empty()) {
    return writer.reject(record, std::move(reason));
  }
  if (event.has_before && !(event.has_after && target.ignores_conflicts)) {
    if (event.has_after) {
      // A trial, so that the old row is never deleted without the new one following.
      if (read(DebeziumRow::After) == RowOutcome::Rejected) return;
      std::string reason = writer.refusal(ChangeKind::Insert);
      if (!reason.empty()) return writer.reject(record, std::move(reason));
      writer.discard();
    }
    if (read(DebeziumRow::Before) == RowOutcome::Rejected) return;
    const std::string reason = writer.refusal(ChangeKind::Delete);
    if (!reason.empty()) return writer.reject(record, explain_partial_before(reason, target));
    writer.commit(record, ChangeKind::Delete);
  }
  if (!event.has_after) return;
  const bool keeps_old_values = event.op == "u" && !event.has_before;
  const RowOutcome outcome =
      read(keeps_old_values ? DebeziumRow::AvailableAfter : DebeziumRow::After);
  if (outcome == RowOutcome::Rejected) return;
  writer.commit(record, outcome == RowOutcome::Read ? ChangeKind::Insert : ChangeKind::Update);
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
