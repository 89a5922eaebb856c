#include "transports/postgres/pgoutput_reader.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace frun {
namespace {

constexpr std::string_view kNewSnapshotHint = "--fresh starts again from a new snapshot";

[[noreturn]] void fail_replication_message() {
  throw RunError("PostgreSQL has sent a replication message that cannot be read");
}

/// Whether deletes and updates become rejects, whatever they hold.
bool rejects_changes(const DecodeTarget& target) {
  return target.append_only && !target.soft_delete;
}

bool is_needed_to_delete(const DecodeTarget& target, size_t column) {
  const std::vector<size_t>& key = target.primary_key;
  return key.empty() || target.soft_delete || std::ranges::count(key, column) != 0;
}

}  // namespace

std::string_view ReplicationMessage::bytes(size_t size) {
  if (size > rest_.size()) fail_replication_message();
  const std::string_view taken = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return taken;
}

uint64_t ReplicationMessage::number(size_t size) {
  uint64_t value = 0;
  for (const char byte : bytes(size)) value = value << 8 | static_cast<uint8_t>(byte);
  return value;
}

std::string_view ReplicationMessage::name() {
  const std::string_view taken = bytes(rest_.find('\0'));
  bytes(1);
  return taken;
}

void check_replica_identity(const DecodeTarget& target, const FieldPlaces& places,
                            const std::vector<bool>& identifies, std::string_view table) {
  if (rejects_changes(target)) return;
  for (size_t column = 0; column < places.size(); ++column) {
    if (!is_needed_to_delete(target, column) || !places[column] || identifies[*places[column]])
      continue;
    throw RunError(fmt::format(
        "PostgreSQL does not log the old value of column \"{0}\" of {1}, which table \"{2}\" needs "
        "to delete a row\n"
        "  hint: give \"{2}\" the same PRIMARY KEY, or run ALTER TABLE {1} REPLICA IDENTITY FULL; "
        "then use --fresh if state is kept",
        target.schema[column].name, table, target.table));
  }
}

void fail_replaced_table(const PostgresTable& table) {
  throw RunError(fmt::format("another table has taken the place of {}\n  hint: {}", table.name,
                             kNewSnapshotHint));
}

std::optional<Lsn> PgoutputReader::read(ReplicationMessage& message) {
  switch (const char kind = message.letter()) {
    case 'B': in_transaction_ = true; break;
    case 'C':
      in_transaction_ = false;
      message.bytes(1 + sizeof(Lsn));  // Flags, and where the commit record starts.
      return message.number(sizeof(Lsn));
    case 'R': read_relation(message); break;
    case 'I':
    case 'U':
    case 'D':
      if (message.number(4) == settings_.table.oid) read_change(kind, message);
      break;
    case 'T': read_truncate(message); break;
    case 'O':  // An origin.
    case 'Y':  // A type's name.
      break;
    default: fail_replication_message();
  }
  return std::nullopt;
}

void PgoutputReader::read_relation(ReplicationMessage& message) {
  const PostgresTable& table = settings_.table;
  const bool is_ours = message.number(4) == table.oid;
  const std::string_view schema = message.name();
  const std::string_view name = message.name();
  if (!is_ours) {
    if (fmt::format("{}.{}", schema, name) == table.plain_name) fail_replaced_table(table);
    return;
  }
  message.letter();  // Its REPLICA IDENTITY, which the columns' flags show too.
  std::vector<PostgresField> fields(message.number(2));
  identifies_.clear();
  for (PostgresField& field : fields) {
    identifies_.push_back((message.number(1) & 1) != 0);
    field.name = message.name();
    field.type = static_cast<uint32_t>(message.number(4));
    field.modifier = static_cast<int32_t>(message.number(4));
  }
  places_ = place_postgres_fields(settings_.target, fields, table.name, [](auto) {});
  has_checked_identity_ = false;
  CapturedTable now = CapturedTable::of(table.oid, fields, places_);
  for (const std::string& change : check_columns(now)) {
    settings_.warn(change + "; rows that were read before keep their values until they change");
  }
  settings_.captured = std::move(now);
}

std::vector<std::string> PgoutputReader::check_columns(const CapturedTable& now) const {
  using enum CapturedTable::Change;
  const DecodeTarget& target = settings_.target;
  std::vector<std::string> changes;
  for (size_t column = 0; column < target.schema.size(); ++column) {
    const CapturedTable::Change kind = settings_.captured.change_of(column, now);
    if (kind == None) continue;
    const std::string& change = changes.emplace_back(
        fmt::format("column \"{}\" of {} has {}", target.schema[column].name, settings_.table.name,
                    kind == Retyped ? "another type"
                    : kind == Added ? "been added"
                                    : "gone"));
    if (kind != Retyped && !is_keyed() && !target.append_only) {
      throw RunError(fmt::format(
          "{}, so deletes would not match the rows of table \"{}\", which has no key\n  hint: {}",
          change, target.table, kNewSnapshotHint));
    }
    if (settings_.ignores_column_changes) continue;
    throw RunError(
        fmt::format("{}, and PostgreSQL does not log what that did to its rows\n"
                    "  hint: {}, and `on_column_change: ignore` keeps the values that were read",
                    change, kNewSnapshotHint));
  }
  return changes;
}

void PgoutputReader::read_change(char kind, ReplicationMessage& message) {
  if (places_.empty()) fail_replication_message();
  if (kind != 'I' && !std::exchange(has_checked_identity_, true)) {
    check_replica_identity(settings_.target, places_, identifies_, settings_.table.name);
  }
  // An update has old values only under REPLICA IDENTITY FULL, or if its identity has changed.
  const bool has_old = message.letter() != 'N';
  if (has_old) read_tuple(message, old_);
  if (kind == 'D') {
    if (!has_old) fail_replication_message();
    return add_record(RecordLetter::Delete, old_);
  }
  if (has_old) message.letter();
  read_tuple(message, new_);
  kind == 'I' ? add_record(RecordLetter::Insert, new_) : add_update(has_old);
}

void PgoutputReader::read_tuple(ReplicationMessage& message, Tuple& tuple) const {
  tuple.resize(message.number(2));
  if (tuple.size() != identifies_.size()) fail_replication_message();
  for (Datum& datum : tuple) {
    datum.kind = message.letter();
    if (datum.kind != 't' && datum.kind != 'n' && datum.kind != 'u') fail_replication_message();
    datum.text = datum.kind == 't' ? message.bytes(message.number(4)) : std::string_view();
  }
}

void PgoutputReader::add_update(bool has_old) {
  const DecodeTarget& target = settings_.target;
  for (size_t field = 0; has_old && field < new_.size(); ++field) {
    if (new_[field].kind == 'u' && identifies_[field]) new_[field] = old_[field];
  }
  if (rejects_changes(target)) return add_record(RecordLetter::Update, new_);

  const auto is_unknown = [this](const auto& place) { return place && new_[*place].kind == 'u'; };
  const auto unknown = std::ranges::find_if(places_, is_unknown);
  const auto differs = [this](size_t key) { return old_[*places_[key]] != new_[*places_[key]]; };
  if (!has_old || (is_keyed() && std::ranges::none_of(target.primary_key, differs))) {
    return add_record(unknown == places_.end() ? RecordLetter::Insert : RecordLetter::Update, new_);
  }
  if (unknown != places_.end()) {
    throw RunError(fmt::format(
        "an update has changed the key of a row of {0}, and PostgreSQL has not logged its large "
        "value in column \"{1}\"\n  hint: run ALTER TABLE {0} REPLICA IDENTITY FULL; then {2}",
        settings_.table.name, target.schema[unknown - places_.begin()].name, kNewSnapshotHint));
  }
  add_record(RecordLetter::Delete, old_);
  add_record(RecordLetter::Insert, new_);
}

void PgoutputReader::add_record(RecordLetter letter, const Tuple& tuple) {
  std::string& record = records_.begin_record(letter);
  for (size_t column = 0; column < places_.size(); ++column) {
    const std::optional<size_t>& place = places_[column];
    record += '\t';
    // Values that cannot be read must not keep a key from being deleted.
    const bool is_needless =
        letter == RecordLetter::Delete && !is_needed_to_delete(settings_.target, column);
    if (!place || tuple[*place].kind == 'u' || is_needless) {
      record += kAbsentValue;
    } else if (tuple[*place].kind == 'n') {
      record += kCopyNull;
    } else {
      append_copy_escaped(record, tuple[*place].text);
    }
  }
}

void PgoutputReader::read_truncate(ReplicationMessage& message) const {
  uint64_t tables = message.number(4);
  message.letter();  // CASCADE and RESTART IDENTITY.
  for (; tables != 0; --tables) {
    if (message.number(4) != settings_.table.oid || settings_.ignores_truncate) continue;
    throw RunError(
        fmt::format("{} was truncated, and PostgreSQL does not log which rows that deleted\n"
                    "  hint: {}, and `on_truncate: ignore` keeps those rows",
                    settings_.table.name, kNewSnapshotHint));
  }
}

}  // namespace frun
