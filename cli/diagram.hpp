#pragma once

#include "core/plan/plan.hpp"
#include "core/spec/pipeline.hpp"

namespace frun {

/// A pipeline's connectors, tables, operators and views, and how rows flow between them.
class Diagram {
 public:
  Diagram(const Pipeline& pipeline, const Plan& plan, const PlanNotes& notes);

  std::string dot() const;
  std::string mermaid() const;

 private:
  enum class Shape : uint8_t { Connector, Table, Operator, View };
  struct Box {
    Shape shape;
    /// Printable, and without secrets.
    std::vector<std::string> lines;
  };
  struct Arrow {
    size_t from;
    size_t to;
    /// It closes a recursion's loop.
    bool feeds_back = false;
  };

  /// Leaves out empty lines, and returns the box's number.
  size_t add_box(Shape shape, const std::vector<std::string>& lines);
  void add_tables(const PlanNotes& notes);
  void add_operators(const PlanNotes& notes);
  void add_views();

  const Pipeline& pipeline_;
  const Plan& plan_;
  std::vector<Box> boxes_;
  std::vector<Arrow> arrows_;
  std::map<size_t, size_t> table_boxes_;
  /// A scan has the box of its table.
  std::map<const Node*, size_t> node_boxes_;
};

}  // namespace frun
