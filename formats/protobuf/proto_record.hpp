#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/connector/mapping.hpp"
#include "core/connector/record_writer.hpp"
#include "formats/protobuf/proto_values.hpp"

namespace frun {

/// Where a table's columns lie in one message type. Immutable.
class ProtoLayout {
 public:
  /// `weight` is null, or the field that holds each change's. Throws ProtoError if a column can
  /// never take its field, or if none has one.
  ProtoLayout(const ProtoMessage& type, const ProtoField* weight, const Mapping& mapping,
              const DecodeTarget& target);
  ProtoLayout(const ProtoLayout&) = delete;

  const ProtoMessage& type() const { return *whole_.message; }
  bool has_column(size_t column) const { return has_column_[column]; }

 private:
  friend class ProtoRecords;

  struct Column {
    size_t index = 0;
    bool is_read = false;
    ProtoReading reading;
    /// The item that stands for an absent value.
    std::string absent;
  };

  /// A field, or one element or entry of it, with the columns that lie in it.
  struct Place {
    const ProtoField* field = nullptr;
    /// For a repeated field; without it, the place is all values.
    std::optional<PathStep> choice;
    std::vector<Column> columns;
    std::vector<Place> inner;
  };

  struct Binder;

  /// The record, as if a field held it.
  ProtoField whole_;
  const ProtoField* weight_;
  std::vector<Column> whole_columns_;
  std::vector<Place> places_;
  std::vector<bool> has_column_;
};

/// Decodes the messages of one chunk.
class ProtoRecords {
 public:
  /// `advice` ends the reason of a message that is not of its type at all.
  ProtoRecords(RecordWriter& writer, const InputChunk& chunk, std::string_view advice)
      : writer_(writer), chunk_(chunk.bytes), advice_(advice) {}

  /// `message` is the part of `record` after its framing.
  void read(const ProtoLayout& layout, std::string_view record, std::string_view message);

 private:
  using Column = ProtoLayout::Column;
  using Place = ProtoLayout::Place;

  bool read_whole(const ProtoLayout& layout, std::string_view message);
  bool read_places(size_t level, const std::vector<Place>& places);
  bool read_lists(size_t level, const Place& place);
  /// Finds the element or the entry that `place` names, and moves `level` to its owner.
  bool choose(size_t& level, const Place& place, std::optional<WireValue>& value);
  bool store(size_t level, const Column& column, WireValue value);
  bool convert(size_t level, const Column& column, WireValue value);
  void store_absent(const Place& place);
  void store_bytes(RecordWriter::Slot& slot, std::string_view bytes);
  void commit(const ProtoLayout& layout, std::string_view record);
  bool blame(const Column& column);

  RecordWriter& writer_;
  std::string_view chunk_;
  std::string_view advice_;
  ProtoValues values_;
};

}  // namespace frun
