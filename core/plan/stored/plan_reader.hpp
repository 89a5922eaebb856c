#pragma once

#include <memory>

#include "core/plan/stored/plan_format.hpp"

namespace frun::stored {

/// A stored plan, whose expressions are bound again as they are asked for. So a view that has been
/// removed may use a function that is gone too. Everything throws RunError if the text is no plan.
class PlanReader {
 public:
  /// `program` and `statements`, which are its, must outlive the reader.
  PlanReader(std::string_view text, const Program& program, const ProgramStatements& statements);
  ~PlanReader();

  bool is_ordered() const;
  const std::vector<StoredStatement>& statements() const;
  std::vector<TableEntry> tables() const;
  std::vector<ViewEntry> views() const;
  /// With only their ids and inputs.
  std::vector<NodeEntry> node_outlines() const;
  /// Without its inputs. Only for a program whose statements have not changed.
  Node node(size_t place) const;

 private:
  class Decoder;
  std::unique_ptr<Decoder> decoder_;
};

}  // namespace frun::stored
