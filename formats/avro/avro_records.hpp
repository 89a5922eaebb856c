#pragma once

#include <string>
#include <string_view>

#include "formats/avro/avro_values.hpp"

namespace frun {

/// Reads the records of one chunk into a RecordWriter.
class AvroRecordReader {
 public:
  AvroRecordReader(const DecodeTarget& target, RecordWriter& writer)
      : target_(target), writer_(writer), values_(walker_, writer) {}

  /// Reads a message, which is one record after `header_size` bytes.
  void read_message(const AvroPlan& plan, std::string_view message, size_t header_size);

  /// Reads records that each follow `header_size` bytes, up to the end of `bytes`. If given,
  /// `count` is how many there should be. Once a record's end cannot be found, the rest is one
  /// reject.
  void read_run(const AvroPlan& plan, std::string_view bytes, size_t header_size,
                std::optional<size_t> count);

 private:
  /// Reads the record at the walker, which starts at `start`, and gives whether its end was found.
  /// If not, or if it has to end the walker's bytes and does not, it leaves a fault and no reject.
  bool read_record(const AvroPlan& plan, const char* start, bool must_end);
  bool read_event(const AvroPlan& plan, const char* start, bool must_end);
  bool check_end(bool must_end);

  template <bool kSkipsUnavailable>
  RowOutcome read_row(const std::vector<AvroStep>& steps);
  /// The steps that make no call. False says nothing of the value.
  bool try_step(const AvroStep& step, RecordWriter::Slot& slot, AvroCursor& in);
  bool take_step(const AvroStep& step, RecordWriter::Slot& slot);
  bool claim(RecordWriter::Slot& slot);

  const DecodeTarget& target_;
  RecordWriter& writer_;
  AvroWalker walker_;
  AvroValueReader values_;
  std::string fault_;
};

}  // namespace frun
