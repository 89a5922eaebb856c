#include "core/runtime/adhoc/answer.hpp"

#include <algorithm>
#include <utility>

#include "core/data/text.hpp"
#include "core/runtime/terminal_text.hpp"

namespace frun {
namespace {

/// Writes rows between ASCII rules, with numbers on the right.
class TableEncoder final : public Encoder {
 public:
  TableEncoder(Schema schema, std::span<const Batch> rows) : schema_(std::move(schema)) {
    for (size_t column = 0; column < schema_.size(); ++column) {
      size_t width = display_width(printable(schema_[column].name));
      for (const Batch& batch : rows) {
        for (size_t row = 0; row < batch.size && width < kMaxPaddedWidth; ++row) {
          width = std::max(width, display_width(cell(batch, row, column)));
        }
      }
      widths_.push_back(std::min(width, kMaxPaddedWidth));
    }
  }

  std::string rule() const {
    std::string line;
    for (const size_t width : widths_) line.append("+").append(width + 2, '-');
    return line + "+\n";
  }

  std::string header() const override {
    std::string text = rule();
    for (size_t column = 0; column < schema_.size(); ++column) {
      append_cell(text, printable(schema_[column].name), column);
    }
    return text + "|\n" + rule();
  }

  void encode(const Batch& batch, std::span<const uint64_t> /*key_hashes*/,
              OutputChunk& out) const override {
    for (size_t row = 0; row < batch.size; ++row) {
      for (size_t column = 0; column < schema_.size(); ++column) {
        append_cell(out.bytes, cell(batch, row, column), column);
      }
      out.bytes += "|\n";
    }
  }

 private:
  /// A longer value juts out, so that it does not widen every row.
  static constexpr size_t kMaxPaddedWidth = 120;

  std::string cell(const Batch& batch, size_t row, size_t column) const {
    return printable(format_value(schema_[column].type, batch.columns[column].value(row)));
  }

  void append_cell(std::string& line, const std::string& text, size_t column) const {
    const size_t padding = widths_[column] - std::min(widths_[column], display_width(text));
    const size_t before = schema_[column].type.is_numeric() ? padding : 0;
    line.append("| ").append(before, ' ').append(text).append(padding - before + 1, ' ');
  }

  Schema schema_;
  std::vector<size_t> widths_;
};

}  // namespace

Answer::Answer(Schema schema, std::vector<Batch> rows, std::unique_ptr<OutputFormat> format)
    : rows_(std::move(rows)), format_(std::move(format)) {
  if (format_) {
    encoder_ = format_->make_encoder(
        {.schema = std::move(schema), .append_only = true, .final_contents = true});
  } else {
    auto table = std::make_unique<TableEncoder>(std::move(schema), rows_);
    footer_ = table->rule();
    encoder_ = std::move(table);
  }
  header_ = encoder_->header();
}

std::string Answer::next() {
  OutputChunk chunk;
  if (batch_ < rows_.size()) encoder_->encode(take_rows(), {}, chunk);
  chunk.bytes.insert(0, std::exchange(header_, {}));
  if (batch_ == rows_.size()) chunk.bytes += std::exchange(footer_, {});
  return std::move(chunk.bytes);
}

Batch Answer::take_rows() {
  Batch& batch = rows_[batch_];
  const ColumnView<int64_t> weights = batch.weights.view<int64_t>();
  std::vector<RowIndex> taken;
  while (row_ < batch.size && taken.size() < kBatchRows) {
    taken.push_back(row_);
    if (++repeats_ < weights[row_]) continue;
    ++row_;
    repeats_ = 0;
  }
  Batch rows = batch.gather(taken);
  rows.weights = Batch::unit_weights();
  if (row_ == batch.size) {
    batch = {};
    ++batch_;
    row_ = 0;
  }
  return rows;
}

}  // namespace frun
