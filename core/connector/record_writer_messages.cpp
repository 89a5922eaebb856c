// The members of RecordWriter that deal with tombstones, and with CONNECTOR_METADATA().

#include <fmt/core.h>

#include <algorithm>

#include "core/connector/record_writer.hpp"

namespace frun {

void RecordWriter::read_tombstone(std::string_view key, const ReadKey& read_key) {
  in_tombstone_ = true;
  whole_fields_ = ~uint32_t{0};
  if (target_.tombstones == Tombstones::AreRows) {
    commit(key);
  } else if (target_.primary_key.empty() || !envelopes_[message_].key) {
    reject(key, "a tombstone deletes by its key, and this one or its table has none");
  } else if (key_columns_.empty()) {
    commit(key);
  } else if (!(read_key && read_key(key)) && !read_json_key(key)) {
    read_bare_key(key);
  }
  in_tombstone_ = false;
  whole_fields_ = static_cast<uint32_t>(slots_.size());
}

bool RecordWriter::read_json_key(std::string_view key) {
  if (!key.starts_with('{')) return false;
  if (!key_type_) {
    Schema fields;
    for (const size_t column : key_columns_) fields.push_back(target_.schema[column]);
    key_type_ = row_type(std::move(fields));
  }
  const std::optional<Item> row = json().read(*key_type_, key);
  if (!row) return false;
  ItemReader values(*row);
  for (const size_t column : key_columns_) {
    Slot& slot = slots_[column];
    const Item value = values.next();
    claim(slot);
    if (slot.kind_ != Slot::Kind::Skipped) set_item(slot, value);
  }
  commit(key);
  return true;
}

void RecordWriter::read_bare_key(std::string_view key) {
  if (key_columns_.size() != 1) {
    return reject(key,
                  fmt::format("table \"{}\" has a key of {} columns, so a tombstone's key must "
                              "be a record with a value for each, such as a JSON object",
                              target_.table, key_columns_.size()));
  }
  Slot& slot = slots_[key_columns_[0]];
  claim(slot);
  if (slot.kind_ == Slot::Kind::Binary) {
    set_bytes(slot, key);
  } else if (slot.kind_ != Slot::Kind::Skipped && !is_well_formed_utf8(key)) {
    return reject(key, "the tombstone's key is not text in UTF-8");
  } else if (!set_text(slot, key)) {
    return reject_value(key, slot, fmt::format("\"{}\"", key), "it is a tombstone's key");
  }
  commit(key);
}

void RecordWriter::note_origin(std::string_view record, bool is_delete, bool takes_defaults) {
  origins_[row_] = {record, message_, is_delete};
  const std::span<const size_t> columns = target_.metadata->columns();
  for (size_t i = 0; i < columns.size(); ++i) {
    const Slot& slot = slots_[columns[i]];
    if (slot.given_in_ != record_ && (takes_defaults || slot.is_key_)) absent_[i].set(row_);
  }
}

void RecordWriter::fill_from_metadata(DecodedBatch& batch) {
  const RowMask kept =
      target_.metadata->fill(target_, {chunk_, envelopes_, origins_, absent_}, batch.rows, out_);
  std::ranges::fill(absent_, RowMask());
  if (kept.count() == batch.rows.size) return;
  std::vector<RowIndex> rows;
  kept.for_each([&](size_t row) { rows.push_back(static_cast<RowIndex>(row)); });
  batch.rows = batch.rows.gather(rows);
  if (target_.locate_records) batch.records = batch.records.gather(rows);
  if (!target_.primary_key.empty()) batch.updated_columns = batch.updated_columns.gather(rows);
}

}  // namespace frun
