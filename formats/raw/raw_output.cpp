#include <fmt/core.h>

#include <algorithm>

#include "core/connector/registry.hpp"
#include "core/connector/row_changes.hpp"
#include "formats/raw/raw.hpp"
#include "formats/raw/raw_options.hpp"

namespace frun {
namespace {

class RawEncoder final : public Encoder {
 public:
  RawEncoder(const EncodeTarget& target, const RawOptions& options)
      : column_(*options.find_column(target.schema)),
        name_(target.schema[column_].name),
        lines_(options.lines),
        has_keys_(target.is_keyed_by_sink),
        index_(has_keys_ ? target.index : std::vector<size_t>()),
        grouping_{.messages = target.messages, .max_records = 1} {}

  void encode(const Batch& batch, std::span<const uint64_t> key_hashes,
              OutputChunk& out) const override {
    const Column& column = batch.columns[column_];
    const ColumnView<StringRef> values = column.view<StringRef>();
    ChangeWriter writer(grouping_, batch.size, key_hashes, out);
    size_t messages = out.message_ends.size();
    for (const OutputChange& change : list_changes(batch, index_)) {
      const size_t row = change.row();
      const bool is_null = !change.after || column.is_null(row);
      if (is_null && !has_keys_) refuse("is NULL", "filter such rows out, or use COALESCE");
      if (is_null) {
        writer.end_record(writer.begin_record(row), row, change.copies);
        out.nulls.resize(messages);
        out.nulls.resize(messages += change.copies, OutputChunk::NullValue);
        continue;
      }
      messages += change.copies;
      const std::string_view bytes = values[row].view();
      char* at = writer.reserve(writer.begin_record(row), bytes.size() + 1);
      at = std::copy(bytes.begin(), bytes.end(), at);
      if (lines_) {
        if (bytes.find('\n') != std::string_view::npos) {
          refuse("holds a line break", "replace it, or set `mode` to \"blob\"");
        }
        *at++ = '\n';
      }
      writer.end_record(at, row, change.copies);
    }
    writer.finish();
    if (!out.nulls.empty()) out.nulls.resize(messages);
  }

 private:
  [[noreturn]] void refuse(std::string_view fault, std::string_view hint) const {
    throw RunError(
        fmt::format("column \"{}\" {}, which the raw format cannot write; {}", name_, fault, hint));
  }

  size_t column_;
  std::string name_;
  bool lines_;
  /// NULLs and deletes are then tombstones.
  bool has_keys_;
  std::vector<size_t> index_;
  ChangeGrouping grouping_;
};

class RawOutput final : public OutputFormat {
 public:
  explicit RawOutput(RawOptions options) : options_(std::move(options)) {}

  std::string check(const EncodeTarget& target) const override {
    std::string fault = options_.check_column(target.schema);
    if (!fault.empty() || (target.is_keyed_by_sink && target.takes_upserts())) return fault;
    return check_only_inserts(target, "the raw format");
  }

  bool pairs_changes(const EncodeTarget& target) const override { return target.has_updates(); }

  std::unique_ptr<Encoder> make_encoder(const EncodeTarget& target) const override {
    return std::make_unique<RawEncoder>(target, options_);
  }

 private:
  RawOptions options_;
};

}  // namespace

void register_raw_output(ConnectorRegistry& registry) {
  registry.add_output_format<RawOutput>(
      raw_spec("Writes the bytes of one column of an append-only view.",
               "Each value exactly as it is, or followed by a line break."));
}

}  // namespace frun
