#pragma once

#include "core/operators/operator.hpp"
#include "core/plan/node.hpp"

namespace frun {

/// Puts out each row once for each element of its ARRAY or MAP, with the row's weight. Batches are
/// passed on as they fill, however long a collection is.
///
/// State: none.
/// Cost:  O(bytes of the collections in the change).
class Unnest final : public Operator {
 public:
  /// `node` must outlive the operator.
  explicit Unnest(const Node& node) : unnest_(std::get<UnnestNode>(node.op)) {}

  void push(size_t port, const Batch& batch, const Task& task) override;

 private:
  struct Elements;

  /// Leaves `elements` empty.
  void emit_elements(const Batch& batch, Elements& elements, const Task& task) const;

  const UnnestNode& unnest_;
};

}  // namespace frun
