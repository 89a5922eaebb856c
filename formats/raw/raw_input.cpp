#include <simdjson.h>

#include <algorithm>

#include "core/connector/record_writer.hpp"
#include "core/connector/registry.hpp"
#include "core/connector/text_input.hpp"
#include "core/connector/transcoder.hpp"
#include "formats/raw/raw.hpp"
#include "formats/raw/raw_options.hpp"

namespace frun {
namespace {

/// A line of text ends with LF or CRLF, and a line of bytes with LF. An empty one is no record.
std::string_view raw_line_at(std::string_view bytes, size_t at, size_t end, bool is_text) {
  if (is_text && end > at && bytes[end - 1] == '\r') --end;
  return bytes.substr(at, end - at);
}

class RawDecoder final : public Decoder {
 public:
  RawDecoder(const DecodeTarget& target, const RawOptions& options)
      : target_(target),
        column_(*options.find_column(target.schema)),
        is_text_(target.schema[column_].type.is_text()),
        lines_(options.lines) {}

  bool is_text() const { return is_text_; }
  bool lines() const { return lines_; }

  void decode(const InputChunk& chunk, DecodeOutput& out) const override {
    size_t first_size = chunk.messages.empty() ? chunk.bytes.size() : chunk.messages[0].end;
    if (lines_) first_size = std::min(first_size, chunk.bytes.find('\n'));
    RecordWriter writer(target_, chunk, first_size, out);
    const auto read = [&](std::string_view bytes) {
      const bool all_valid = is_valid(bytes);
      if (!lines_) return write(writer, bytes, all_valid);
      for (size_t at = 0; at < bytes.size();) {
        const size_t end = std::min(bytes.find('\n', at), bytes.size());
        const std::string_view line = raw_line_at(bytes, at, end, is_text_);
        if (!line.empty()) write(writer, line, all_valid || is_valid(line));
        at = end + 1;
      }
    };
    if (is_text_) {
      writer.for_each_text(read);
    } else {
      writer.for_each_message(read);
    }
    writer.finish();
  }

 private:
  bool is_valid(std::string_view bytes) const {
    return !is_text_ || simdjson::validate_utf8(bytes.data(), bytes.size());
  }

  void write(RecordWriter& writer, std::string_view record, bool valid) const {
    if (!valid) {
      return writer.reject(record, std::string(kInvalidUtf8Reason) + ", or use a VARBINARY column");
    }
    RecordWriter::Slot& slot = writer.slot(column_);
    writer.claim(slot);
    if (slot.kind() != RecordWriter::Slot::Kind::Skipped) writer.set_bytes(slot, record);
    writer.commit(record);
  }

  DecodeTarget target_;
  size_t column_;
  bool is_text_;
  bool lines_;
};

class RawFramer final : public TextFramer {
 public:
  explicit RawFramer(std::shared_ptr<const RawDecoder> decoder) : decoder_(std::move(decoder)) {}

  Cut cut(std::string_view bytes, bool at_end, size_t max_records) override {
    return decoder_->is_text() ? TextFramer::cut(bytes, at_end, max_records)
                               : cut_text(bytes, at_end, max_records);
  }

  std::shared_ptr<const Decoder> decoder() override { return decoder_; }

 private:
  Cut cut_text(std::string_view bytes, bool at_end, size_t max_records) override {
    if (!decoder_->lines())
      return at_end && !bytes.empty() ? Cut{.size = bytes.size(), .records = 1} : Cut{};
    Cut cut;
    if (max_records == kNoLimit) {
      const size_t last = bytes.substr(searched_).rfind('\n');
      if (last != std::string_view::npos) cut.size = searched_ + last + 1;
      if (at_end) cut.size = bytes.size();
    } else {
      cut = count_lines(bytes, at_end, max_records);
    }
    searched_ = cut.records == max_records ? 0 : bytes.size() - cut.size;
    return guard_last_line(bytes, at_end, cut);
  }

  Cut count_lines(std::string_view bytes, bool at_end, size_t max_records) const {
    Cut cut;
    while (cut.records < max_records && cut.size < bytes.size()) {
      const size_t end = std::min(bytes.find('\n', std::max(cut.size, searched_)), bytes.size());
      if (end == bytes.size() && !at_end) break;
      if (!raw_line_at(bytes, cut.size, end, decoder_->is_text()).empty()) ++cut.records;
      cut.size = std::min(end + 1, bytes.size());
    }
    return cut;
  }

  std::shared_ptr<const RawDecoder> decoder_;
  /// So many of the bytes left over hold no line break.
  size_t searched_ = 0;
};

class RawInput final : public InputFormat {
 public:
  explicit RawInput(RawOptions options) : options_(std::move(options)) {}

  std::string check(const Schema& schema) const override {
    std::string fault = options_.check_column(schema);
    if (fault.empty() && options_.encoding &&
        !schema[*options_.find_column(schema)].type.is_text()) {
      return "`encoding` is for a VARCHAR column, since VARBINARY takes bytes as they are";
    }
    return fault;
  }

  std::optional<std::string> text_encoding() const override { return options_.encoding; }

  InferredTable infer(const Sample& sample) const override {
    const auto is_text = [&](std::string_view bytes) {
      // The last character may be cut off.
      if (sample.is_cut_off) bytes = bytes.substr(0, bytes.find_last_of("\n ") + 1);
      return simdjson::validate_utf8(bytes.data(), bytes.size());
    };
    const TypeId type =
        std::ranges::all_of(sample.pieces, is_text) ? TypeId::Varchar : TypeId::Varbinary;
    return {.columns = {{{options_.column_name.value_or("data"), {type}, false}}}};
  }

  bool can_delete() const override { return false; }

  std::unique_ptr<Framer> make_framer(const DecodeTarget& target) const override {
    return std::make_unique<RawFramer>(std::make_shared<RawDecoder>(target, options_));
  }

 private:
  RawOptions options_;
};

}  // namespace

void register_raw_input(ConnectorRegistry& registry) {
  registry.add_input_format<RawInput>(
      raw_spec("Reads bytes into one column, unparsed.",
               "A row for each message or whole file, or for each line that is not empty.")
          .optional("encoding", &RawOptions::encoding,
                    "The character set of text for a VARCHAR column. Unset, UTF-8.")
          .validate([](const RawOptions& options, const OptionCheck& check) {
            const std::string fault = options.encoding ? check_encoding(*options.encoding) : "";
            if (!fault.empty()) check.fail("encoding", fault);
          }));
}

}  // namespace frun
