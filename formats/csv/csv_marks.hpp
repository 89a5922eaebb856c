#pragma once

#include "formats/csv/csv_scanner.hpp"

namespace frun {

/// The places of a text's delimiters, line breaks and quotes. Listing them first leaves a decoder
/// no branch that depends on the length of a field.
///
/// Threads: each has one list, so at most one of these may be in use on it.
class CsvMarks {
 public:
  class Cursor {
   public:
    explicit Cursor(const uint32_t* mark) : mark_(mark) {}

    /// The offset of the next mark. After the last, the text's size, once.
    size_t next() { return *mark_++; }

   private:
    const uint32_t* mark_;
  };

  /// `text` is under 4 GiB, and kScanBlockSize readable bytes follow it.
  CsvMarks(const CsvDialect& dialect, std::string_view text);

  /// If so, the text is valid UTF-8.
  bool is_ascii() const { return is_ascii_; }

  /// `offset` is at most the text's size, and at least that of the last call.
  Cursor from(size_t offset) {
    while (*first_ < offset) ++first_;
    return Cursor(first_);
  }

 private:
  const uint32_t* first_;
  bool is_ascii_;
};

}  // namespace frun
