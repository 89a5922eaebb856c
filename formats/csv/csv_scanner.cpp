#include "formats/csv/csv_scanner.hpp"

#include <algorithm>

#include "core/data/byte_scan.hpp"
#include "core/data/text_scanner.hpp"

namespace frun {
namespace {

/// How far the search for the end of a quoted field got.
struct QuotedEnd {
  enum class Status : uint8_t { Closed, Broken, Incomplete };

  Status status;
  /// The closing quote; if incomplete, where to go on.
  size_t quote = 0;
  size_t field_end = 0;
  bool has_escapes = false;
};

QuotedEnd find_closing_quote(const CsvDialect& dialect, std::string_view text, size_t from,
                             bool at_end) {
  using Status = QuotedEnd::Status;
  const char quote = dialect.quote;
  const QuoteOrEscape special{quote, dialect.escape.value_or(quote)};
  bool has_escapes = false;
  for (size_t at = from;; at += 2) {
    at = find_byte(text, at, special);
    const bool is_last = at + 1 >= text.size();
    if (is_last && !at_end) return {Status::Incomplete, at};
    if (at == text.size() || (is_last && text[at] != quote)) return {Status::Broken, at};
    if (text[at] != quote || (!is_last && dialect.double_quote && text[at + 1] == quote)) {
      has_escapes = true;
      continue;
    }
    size_t end = at + 1;
    while (end < text.size() && dialect.trims(text[end])) ++end;
    if (end == text.size() && !at_end) return {Status::Incomplete, at};
    const bool closed = end == text.size() || dialect.ends_field(text[end]);
    return {closed ? Status::Closed : Status::Broken, at, end, has_escapes};
  }
}

bool is_overlong_quote(std::string_view text, size_t open, size_t reached) {
  if (reached - open <= kMaxMultilineFieldBytes) return false;
  const std::string_view start = text.substr(open, kMaxMultilineFieldBytes);
  return find_line_break(start, 0) != start.size();
}

/// Sets each bit up to which an odd number are set.
uint64_t odd_so_far(uint64_t bits) {
  for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
}

bool starts_csv_field(const CsvDialect& dialect, std::string_view record, size_t at) {
  while (at > 0 && dialect.trims(record[at - 1])) --at;
  return at == 0 || record[at - 1] == dialect.delimiter;
}

}  // namespace

std::string_view unescape_csv(const CsvDialect& dialect, std::string_view text,
                              std::string& scratch) {
  scratch.resize(std::max(scratch.size(), text.size() + sizeof(ShortVector)));
  ByteCursor specials(text, 0,
                      QuoteOrEscape{dialect.quote, dialect.escape.value_or(dialect.quote)});
  char* out = scratch.data();
  size_t done = 0;
  for (size_t at = specials.next(); at != text.size(); at = specials.next()) {
    if (at == done && done != 0) continue;  // It is the one that was escaped.
    out = copy_part(text, done, at, out);
    done = at + 1;
  }
  out = copy_part(text, done, text.size(), out);
  return {scratch.data(), out};
}

size_t find_line_break(std::string_view text, size_t at) {
  return find_byte(text, at, [](auto bytes) { return (bytes == '\n') | (bytes == '\r'); });
}

std::optional<CsvField> read_csv_field(const CsvDialect& dialect, std::string_view text, size_t at,
                                       std::string& scratch) {
  while (at < text.size() && dialect.trims(text[at])) ++at;
  CsvField field;
  field.quoted = dialect.quoting && at < text.size() && text[at] == dialect.quote;
  if (field.quoted) {
    const QuotedEnd end = find_closing_quote(dialect, text, at + 1, true);
    if (end.status != QuotedEnd::Status::Closed || is_overlong_quote(text, at, end.quote)) {
      return std::nullopt;
    }
    field.text = text.substr(at + 1, end.quote - at - 1);
    field.end = end.field_end;
    if (end.has_escapes) {
      field.text = unescape_csv(dialect, field.text, scratch);
      field.in_place = false;
    }
  } else {
    field.end = find_byte(text, at, LineBreaksAnd{dialect.delimiter});
    field.text = text.substr(at, field.end - at);
  }
  if (dialect.trim) field.text = trim_ascii_space(field.text);
  return field;
}

bool is_blank_csv_row(const CsvDialect& dialect, std::string_view record) {
  return std::ranges::all_of(record, [&](char c) { return c == dialect.delimiter || c == ' '; });
}

std::optional<size_t> skip_csv_lines(std::string_view text, size_t count, bool at_end) {
  size_t at = 0;
  for (; count != 0; --count) {
    at = find_line_break(text, at);
    const std::string_view rest = text.substr(at);
    if (!at_end && (rest.empty() || rest == "\r")) return std::nullopt;
    if (rest.empty()) break;
    at += rest.starts_with("\r\n") ? 2 : 1;
  }
  return at;
}

std::optional<std::string_view> next_csv_record(const CsvDialect& dialect, std::string_view text,
                                                size_t at, bool at_end) {
  while ((at = skip_line_breaks(text, at)) < text.size()) {
    const std::optional<size_t> size = CsvScanner().scan(dialect, text.substr(at), at_end);
    if (!size) break;
    if (text[at] != dialect.comment) return text.substr(at, *size);
    at += *size;
  }
  return std::nullopt;
}

size_t skip_regular_csv(const CsvDialect& dialect, std::string_view text, size_t at) {
  const size_t first_quote =
      dialect.quoting ? std::min(text.find(dialect.quote, at), text.size()) : text.size();
  size_t start = first_quote;
  while (start > at && !is_line_break(text[start - 1])) --start;
  if (first_quote == text.size() || dialect.escape || !dialect.double_quote || dialect.comment) {
    return start;
  }

  // A bit for each byte of a block. A doubled quote is taken for one that closes and one that
  // opens.
  const auto match = [&](size_t block, auto bytes) {
    return match_block(text.data() + block, bytes);
  };
  uint64_t was_inside = 0;
  uint64_t after_border = 1;
  uint64_t after_closing = 0;
  for (size_t block = start; block + kScanBlockSize <= text.size(); block += kScanBlockSize) {
    const uint64_t quotes = match(block, ByteIs{dialect.quote});
    const uint64_t breaks = match(block, LineBreaksAnd{'\n'});
    const uint64_t borders = quotes | breaks | match(block, ByteIs{dialect.delimiter});
    const uint64_t inside = odd_so_far(quotes) ^ was_inside;
    const uint64_t closing = quotes & ~inside;
    const uint64_t strays = (quotes & inside & ~(borders << 1 | after_border)) |
                            ((closing << 1 | after_closing) & ~borders);
    if (block + kScanBlockSize - start > kMaxMultilineFieldBytes) break;
    const uint64_t ends = breaks & ~inside & (strays - 1) & ~strays;
    if (ends != 0) start = block + std::bit_width(ends);
    if (strays != 0) break;
    was_inside = -(inside >> 63);
    after_border = borders >> 63;
    after_closing = closing >> 63;
  }
  return start;
}

std::optional<size_t> CsvScanner::scan(const CsvDialect& dialect, std::string_view text,
                                       bool at_end) {
  ignores_quotes_ |= !dialect.quoting || text[0] == dialect.comment;
  while (true) {
    if (open_) {
      const QuotedEnd end = find_closing_quote(dialect, text, at_, at_end);
      // The length is judged once, when the search first passes it.
      const bool overlong =
          at_ - *open_ <= kMaxMultilineFieldBytes && is_overlong_quote(text, *open_, end.quote);
      if (end.status == QuotedEnd::Status::Incomplete && !overlong) {
        at_ = end.quote;
        return std::nullopt;
      }
      ignores_quotes_ = overlong || end.status == QuotedEnd::Status::Broken;
      at_ = ignores_quotes_ ? *open_ : end.field_end;
      open_.reset();
    }
    at_ = find_byte(text, at_, LineBreaksAnd{ignores_quotes_ ? '\n' : dialect.quote});
    if (at_ == text.size() && !at_end) return std::nullopt;
    if (at_ == text.size() || is_line_break(text[at_])) break;
    if (starts_csv_field(dialect, text, at_)) open_ = at_;
    ++at_;
  }
  const size_t size = at_;
  *this = {};
  return size;
}

}  // namespace frun
