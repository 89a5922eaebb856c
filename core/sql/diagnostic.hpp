#pragma once

#include <exception>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/sql/source_text.hpp"

namespace frun {

/// A fault in a spec, in SQL or on the command line.
struct Diagnostic {
  Span span;
  /// A fact, in lower case and without a full stop.
  std::string message;
  /// What to do about it; may be empty.
  std::string hint;

  /// "file:line:column: error: message", then the source line with a caret, then the hint.
  /// Ends with a newline.
  std::string render() const;
};

using Diagnostics = std::vector<Diagnostic>;

/// Carries faults of the user's text (exit 2). `what()` renders them all.
class DiagnosticError : public std::exception {
 public:
  explicit DiagnosticError(Diagnostics diagnostics);
  DiagnosticError(Span span, std::string message, std::string hint = {});

  const Diagnostics& diagnostics() const { return diagnostics_; }
  const char* what() const noexcept override;

 private:
  Diagnostics diagnostics_;
  /// Made on demand, because most errors are only gathered into others.
  mutable std::string rendered_;
};

/// `did you mean "NEAREST"?`, or nothing when no candidate is near `name`.
std::string did_you_mean(std::string_view name, std::span<const std::string> candidates);

}  // namespace frun
