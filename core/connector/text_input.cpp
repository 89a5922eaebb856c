#include "core/connector/text_input.hpp"

#include <fmt/core.h>

#include <array>

namespace frun {
namespace {

struct StreamSignature {
  std::string_view bytes;
  const char* kind;
};

constexpr std::array kForeignSignatures{
    StreamSignature{"\xFF\xFE", "UTF-16 or UTF-32 text"},
    StreamSignature{"\xFE\xFF", "UTF-16 text"},
    StreamSignature{{"\0\0\xFE\xFF", 4}, "UTF-32 text"},
    StreamSignature{"\x1F\x8B", "compressed with gzip"},
    StreamSignature{"\x28\xB5\x2F\xFD", "compressed with zstd"},
    StreamSignature{"\xFD\x37\x7A\x58", "compressed with xz"},
    StreamSignature{"PK\x03\x04", "a ZIP archive or a spreadsheet"},
    StreamSignature{"PAR1\x15", "a Parquet file"},
};

[[noreturn]] void refuse_stream(std::string_view kind) {
  throw RunError(fmt::format("the input is {}; convert it to plain UTF-8 text", kind));
}

/// False if more bytes are needed to tell what the stream holds.
bool check_stream_start(std::string_view bytes, bool at_end) {
  const auto may_become = [&](std::string_view start) {
    return !at_end && bytes.size() < start.size() && start.starts_with(bytes);
  };
  for (const StreamSignature& signature : kForeignSignatures) {
    if (bytes.starts_with(signature.bytes)) refuse_stream(signature.kind);
    if (may_become(signature.bytes)) return false;
  }
  if (bytes.size() < 2) return at_end;
  // Without a mark, UTF-16 shows in the zero half of its first character.
  if ((bytes[0] == 0) != (bytes[1] == 0)) {
    throw RunError(
        "the input is UTF-16 text or binary; if it is text, set `encoding` to UTF-16LE or "
        "UTF-16BE");
  }
  return !may_become(kByteOrderMark);
}

}  // namespace

Framer::Cut TextFramer::cut(std::string_view bytes, bool at_end, size_t max_records) {
  if (progress_ != Progress::AtStart) return cut_text(bytes, at_end, max_records);
  if (!check_stream_start(bytes, at_end)) return {};
  progress_ = Progress::Started;
  const std::string_view text = without_byte_order_mark(bytes);
  Cut cut = cut_text(text, at_end, max_records);
  cut.skip += bytes.size() - text.size();
  return cut;
}

Framer::Cut TextFramer::guard_last_line(std::string_view bytes, bool at_end, Cut cut) {
  if (bytes.empty()) return cut;
  const auto breaks_line = [](char c) { return c == '\n' || c == '\r'; };
  if (progress_ == Progress::EndedMidLine && !breaks_line(bytes.front())) {
    throw RunError(
        "the input's last line had no line break and was read as a whole record, but has since "
        "grown\n  hint: put a line break where it ended, or start over with --fresh");
  }
  const size_t taken = cut.skip + cut.size;
  if (taken == 0) return cut;
  const bool ends_mid_line = at_end && taken == bytes.size() && !breaks_line(bytes.back());
  progress_ = ends_mid_line ? Progress::EndedMidLine : Progress::Started;
  return cut;
}

}  // namespace frun
