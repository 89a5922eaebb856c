#include "formats/avro/avro_records.hpp"

#include <fmt/core.h>

#include <utility>
#include "core/data/unaligned.hpp"

namespace frun {
namespace {

/// Passes over Debezium's stand-in for a value of `node`. If that is not next, `in` is spent.
bool take_unavailable(AvroCursor& in, const AvroNode* node) {
  if (size_t branch = 0; node->type == AvroType::Union) {
    if (!in.read_count(branch) || branch >= node->members.size()) return false;
    node = node->members[branch];
  }
  using enum AvroType;
  if (node->type != String && node->type != Bytes && node->type != Array) return false;
  const size_t size = unavailable_avro_size(in.rest());
  std::string_view bytes;
  return size != 0 && in.read_fixed(size, bytes);
}

}  // namespace

[[gnu::always_inline]] inline bool AvroRecordReader::try_step(const AvroStep& step,
                                                              RecordWriter::Slot& slot,
                                                              AvroCursor& in) {
  using Op = AvroStep::Op;
  int64_t number = 0;
  std::string_view bytes;
  const auto store_plain = [&]<class Wire, class Stored>(Wire value, Stored /*type*/) {
    if (!in.read_plain(value)) return false;
    writer_.set_stored(slot, static_cast<Stored>(value));
    return !std::is_same_v<Stored, bool> || value <= 1;
  };
  switch (step.op) {
    case Op::SkipLong: return in.read_long(number);
    case Op::SkipBytes: return in.read_bytes(bytes);
    case Op::Integer:
      if (!in.read_long(number) || number < step.min || number > step.max) return false;
      writer_.set_stored(slot, number * step.factor);
      return true;
    case Op::Boolean: return store_plain(uint8_t{}, bool{});
    case Op::Float: return store_plain(float{}, double{});
    case Op::Double: return store_plain(double{}, double{});
    case Op::Decimal:
      if (!in.read_bytes(bytes) || bytes.empty() || bytes.size() > sizeof number) return false;
      number = static_cast<int64_t>(__builtin_bswap64(load_unaligned<uint64_t>(bytes.data()))) >>
               (64 - 8 * bytes.size());
      writer_.set_stored(slot, number);
      return number >= step.min && number <= step.max;
    case Op::Text:
    case Op::Binary:
      if (!in.read_bytes(bytes) || (step.op == Op::Text && !is_padded_utf8(bytes))) return false;
      writer_.set_bytes(slot, bytes);
      return true;
    default: return false;
  }
}

bool AvroRecordReader::take_step(const AvroStep& step, RecordWriter::Slot& slot) {
  bool done = false;
  if (step.op == AvroStep::Op::Peek) {
    // The allowance comes back too: the step that skips the field spends it.
    const AvroWalker start = walker_;
    const AvroReading* reading = values_.descend(*step.reading);
    const bool is_absent = reading != nullptr && reading->kind == AvroReading::Kind::Absent;
    if (reading != nullptr && !is_absent && !claim(slot)) return false;
    done = is_absent || (reading != nullptr && values_.read(*reading, slot));
    if (done) walker_ = start;
  } else {
    done =
        step.reading == nullptr ? walker_.skip(*step.node, 1) : values_.read(*step.reading, slot);
  }
  if (!done) fault_ = values_.take_fault(step.reading == nullptr ? "" : slot.field().name);
  return done;
}

inline bool AvroRecordReader::claim(RecordWriter::Slot& slot) {
  if (writer_.claim(slot)) [[likely]]
    return true;
  fault_ = fmt::format("column \"{}\" is given twice", slot.field().name);
  return false;
}

template <bool kSkipsUnavailable>
inline RowOutcome AvroRecordReader::read_row(const std::vector<AvroStep>& steps) {
  RowOutcome outcome = RowOutcome::Read;
  // A copy stays in registers.
  AvroCursor in = walker_.in;
  for (const AvroStep& step : steps) {
    const bool is_column = step.column != AvroStep::kNoColumn;
    RecordWriter::Slot& slot = is_column ? writer_.slot(step.column) : writer_.ignored_slot();
    bool is_null = false;
    if (step.null_branch != AvroStep::kNotNullable) {
      size_t branch = 0;
      if (!in.read_count(branch) || branch > 1) [[unlikely]] {
        walker_.in = in;
        fault_ = walker_.take_fault();
        return RowOutcome::Rejected;
      }
      is_null = branch == step.null_branch;
    }
    if constexpr (kSkipsUnavailable) {
      const bool is_decoded = !is_null && slot.kind() != RecordWriter::Slot::Kind::Skipped;
      if (AvroCursor ahead = in; is_decoded && take_unavailable(ahead, step.node)) {
        if (step.op != AvroStep::Op::Peek) in = ahead;
        outcome = RowOutcome::ReadInPart;
        continue;
      }
    }
    if (is_column && step.op != AvroStep::Op::Peek && !claim(slot)) return RowOutcome::Rejected;
    if (is_null) {
      writer_.set_null(slot);
    } else if (const AvroCursor start = in; !try_step(step, slot, in)) {
      walker_.in = start;
      if (!take_step(step, slot)) return RowOutcome::Rejected;
      in = walker_.in;
    }
  }
  walker_.in = in;
  return outcome;
}

inline bool AvroRecordReader::check_end(bool must_end) {
  if (!must_end || walker_.in.left() == 0) return true;
  fault_ = fmt::format(
      "malformed Avro: {} bytes follow the record, so it has another schema, or `skip_schema_id` "
      "is wrong",
      walker_.in.left());
  return false;
}

inline bool AvroRecordReader::read_record(const AvroPlan& plan, const char* start, bool must_end) {
  if (plan.envelope()) return read_event(plan, start, must_end);
  const AvroCursor from = walker_.in;
  if (read_row<false>(plan.steps()) == RowOutcome::Read) [[likely]] {
    if (!check_end(must_end)) return false;
    writer_.commit({start, walker_.in.at()});
    return true;
  }
  walker_.in = from;
  if (!walker_.skip(plan.root(), 0)) {
    fault_ = walker_.take_fault();
    return false;
  }
  if (!check_end(must_end)) return false;
  writer_.reject({start, walker_.in.at()}, std::exchange(fault_, {}));
  return true;
}

bool AvroRecordReader::read_event(const AvroPlan& plan, const char* start, bool must_end) {
  const AvroPlan::Envelope& envelope = *plan.envelope();
  std::optional<AvroCursor> before;
  std::optional<AvroCursor> after;
  std::string_view op;
  for (size_t i = 0; i < plan.root().members.size(); ++i) {
    const AvroNode* node = plan.root().members[i];
    size_t branch = 0;
    bool valid = node->type != AvroType::Union || walker_.read_branch(*node, branch);
    if (valid && node->type == AvroType::Union) node = node->members[branch];
    if (valid && node->type != AvroType::Null) {
      if (i == envelope.before) before = walker_.in;
      if (i == envelope.after) after = walker_.in;
      valid = i == envelope.op ? walker_.in.read_bytes(op) : walker_.skip(*node, 1);
    }
    if (!valid) {
      fault_ = walker_.take_fault();
      return false;
    }
  }
  if (!check_end(must_end)) return false;
  const AvroCursor end = walker_.in;
  const std::string_view record(start, end.at());
  const auto read = [&](DebeziumRow row) {
    const bool is_old = row == DebeziumRow::Before;
    walker_.in = is_old ? *before : *after;
    const RowOutcome outcome = row == DebeziumRow::AvailableAfter
                                   ? read_row<true>(plan.steps())
                                   : read_row<false>(is_old ? plan.before_steps() : plan.steps());
    if (outcome == RowOutcome::Rejected) writer_.reject(record, std::exchange(fault_, {}));
    return outcome;
  };
  apply_debezium_event({op, before.has_value(), after.has_value()}, record, target_, writer_, read);
  walker_.in = end;
  return true;
}

void AvroRecordReader::read_message(const AvroPlan& plan, std::string_view message,
                                    size_t header_size) {
  walker_.start(message.substr(header_size));
  if (!read_record(plan, message.data(), true)) writer_.reject(message, std::exchange(fault_, {}));
}

void AvroRecordReader::read_run(const AvroPlan& plan, std::string_view bytes, size_t header_size,
                                std::optional<size_t> count) {
  walker_.start(bytes);
  if (count && !walker_.count_items(*count)) return writer_.reject(bytes, walker_.take_fault());
  size_t done = 0;
  for (; count ? done < *count : walker_.in.left() != 0; ++done) {
    const std::string_view rest = walker_.in.rest();
    std::string_view header;
    if (!walker_.in.read_fixed(header_size, header)) {
      return writer_.reject(rest, walker_.take_fault());
    }
    if (read_record(plan, rest.data(), false)) continue;
    if (count && *count - done > 1) {
      fault_ += fmt::format("; the rest of its block is rejected with it, {} records in all",
                            *count - done);
    }
    return writer_.reject(rest, std::exchange(fault_, {}));
  }
  if (walker_.in.left() == 0) return;
  writer_.reject(walker_.in.rest(), "malformed Avro: a block has bytes after its last record");
}

}  // namespace frun
