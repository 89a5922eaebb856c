#pragma once

#include <doctest/doctest.h>

#include <string>
#include <string_view>
#include <vector>

#include "core/connector/registry.hpp"

namespace frun {

using Lines = std::vector<std::string>;

const ConnectorRegistry& test_formats();

/// A keyless table with all its columns decoded, and no defaults.
DecodeTarget test_table(Schema schema);
/// (id INTEGER NOT NULL, name VARCHAR)
DecodeTarget people_table();
/// One nullable column `v`.
DecodeTarget table_of(DataType type);
/// A nullable column of each type.
Schema every_type();
/// Seeded rows for `every_type`, with NULLs, extremes and awkward strings.
std::vector<WeightedRow> awkward_rows(size_t count, unsigned seed);

/// A row as "1, 'Ann'", after "-1 x " for another weight than 1. An update shows "_" for a column
/// that it leaves alone.
std::string show_row(const Schema& schema, const WeightedRow& row, std::string_view updated = {});

struct Decoded {
  Lines rows;
  /// The text of each row's record.
  Lines records;
  Lines rejects;
  Lines reasons;

  bool operator==(const Decoded&) const = default;
  /// Whether there is just one reject, whose reason holds `words`.
  bool rejected_for(std::string_view words) const;
};

/// Drives an input format as a source and a worker do.
class TestInput {
 public:
  TestInput(std::string_view format, std::string options, DecodeTarget target);

  InputFormat& format() { return *format_; }

  /// The bytes arrive in pieces that end at `cuts`.
  Decoded read(std::string_view bytes, std::vector<size_t> cuts = {},
               size_t max_records = Framer::kNoLimit) const;
  /// What is handed on while the stream is still open.
  Decoded read_so_far(std::string_view bytes) const;
  Decoded read_messages(const Lines& messages) const;
  /// As `read`, and checks that no cut and no limit on records changes the result.
  Decoded read_every_way(std::string_view bytes) const;

 private:
  Decoded stream(std::string_view bytes, const std::vector<size_t>& cuts, size_t max_records,
                 bool ends) const;

  std::unique_ptr<InputFormat> format_;
  DecodeTarget target_;
};

/// The header, and then the rows.
OutputChunk encode_rows(std::string_view format, std::string options, const EncodeTarget& target,
                        const std::vector<WeightedRow>& rows,
                        const std::vector<uint64_t>& key_hashes = {});
Lines messages_of(const OutputChunk& chunk);

/// `text` after a few seeded edits that use the bytes of `alphabet`.
std::string damaged(std::string text, std::string_view alphabet, unsigned seed);

}  // namespace frun

template <>
struct doctest::StringMaker<frun::Lines> {
  static String convert(const frun::Lines& lines) {
    std::string joined;
    for (const std::string& line : lines) joined += "\n    <" + line + ">";
    return joined.c_str();
  }
};
