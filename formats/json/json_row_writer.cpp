#include "formats/json/json_row_writer.hpp"

namespace frun {

JsonRowWriter::JsonRowWriter(Schema schema, const JsonFlavor& flavor, bool quotes_decimals)
    : flavor_(flavor), schema_(std::move(schema)) {
  for (Field& field : schema_) {
    std::optional<DataType> other = json_output_type(field.type, flavor);
    if (other) std::swap(*other, field.type);
    members_.push_back({JsonFragment((members_.empty() ? "" : ",") + json_quoted(field.name) + ':'),
                        style_of(field.type, quotes_decimals), other});
  }
}

JsonRowWriter::Rows JsonRowWriter::prepare(Batch batch) const {
  JsonRespeller respeller;
  ItemWriter value;
  for (size_t i = 0; i < members_.size(); ++i) {
    if (!members_[i].respelled) continue;
    const DataType& type = *members_[i].respelled;
    ColumnBuilder spelled(schema_[i].type.physical(), batch.size);
    for (size_t row = 0; row < batch.size; ++row) {
      value.clear();
      value.add(type, batch.columns[i], row);
      store_item(spelled, row, schema_[i].type, respeller.write(type, flavor_, value.item()));
    }
    batch.columns[i] = spelled.finish(batch.size);
  }
  std::vector<ColumnText> columns = ColumnText::of(schema_, batch);
  return {std::move(batch), std::move(columns)};
}

JsonRowWriter::Style JsonRowWriter::style_of(const DataType& type, bool quote_decimals) {
  if (type.is_text()) return Style::Text;
  if (type.is_binary()) return Style::Bytes;
  if (type.is_nested()) return Style::Nested;
  if (type.is_float()) return Style::Float;
  if (type.id == TypeId::Decimal && quote_decimals) return Style::Quoted;
  return type.is_numeric() || type.id == TypeId::Boolean ? Style::Bare : Style::Quoted;
}

}  // namespace frun
