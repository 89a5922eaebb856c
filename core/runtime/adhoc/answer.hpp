#pragma once

#include <memory>

#include "core/connector/output_format.hpp"

namespace frun {

/// The rows of a query, as text that is made piece by piece. It needs nothing of the pipeline.
class Answer {
 public:
  /// `rows` own their strings, and have positive weights. `format` writes them as a view's final
  /// contents; without one, they make a table.
  Answer(Schema schema, std::vector<Batch> rows, std::unique_ptr<OutputFormat> format);

  /// Up to a batch of rows, or nothing at the end.
  std::string next();

 private:
  /// Each with the weight 1.
  Batch take_rows();

  std::vector<Batch> rows_;
  std::unique_ptr<OutputFormat> format_;
  std::unique_ptr<Encoder> encoder_;
  std::string header_;
  std::string footer_;
  /// The next row, and how often it has been given.
  size_t batch_ = 0;
  size_t row_ = 0;
  int64_t repeats_ = 0;
};

}  // namespace frun
