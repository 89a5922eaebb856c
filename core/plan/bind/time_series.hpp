#pragma once

#include <map>

#include "core/plan/bind/query.hpp"

// Binds LATENESS and the clock.

namespace frun::binder {

/// NOW() and the standard's names for it and its parts. Null for any other `name`.
ExprPtr bind_clock(std::string_view name, const Span& span);

/// The LATENESS of `field`, which is column number `column`.
Lateness bind_lateness(const Context& context, const Field& field, size_t column,
                       const ast::Expr& amount);

/// The LATENESS statements of a program, which may stand before or after their views.
class ViewLateness {
 public:
  void add(const ast::Statement& statement) {
    by_view_[statement.name.text].statements.push_back(&statement);
  }
  void mark_used(const std::string& view);
  /// Makes the view's query drop its late rows.
  void apply(const Context& context, const ast::Name& view, BoundQuery& query) const;
  /// Throws for a statement that names no view.
  void check_all_used() const;

 private:
  struct OfView {
    std::vector<const ast::Statement*> statements;
    bool used = false;
  };

  std::map<std::string, OfView> by_view_;
};

}  // namespace frun::binder
