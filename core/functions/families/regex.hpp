#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <string>

#include "core/functions/vectorize.hpp"

namespace re2 {
class RE2;
}

namespace frun {

/// A regular expression, which may match anywhere in a string.
///
/// Threads: shared by all workers. Each matches with its own automaton, so none waits for another.
class Regex {
 public:
  /// Throws std::invalid_argument.
  explicit Regex(std::string_view pattern);
  ~Regex();

  bool matches(std::string_view text) const;
  /// In `replacement`, $1, $name and ${name} stand for groups, and $$ for a dollar sign.
  void replace_all(StringBuffer& out, std::string_view text, std::string_view replacement) const;

 private:
  struct Automaton {
    std::once_flag compiled;
    std::unique_ptr<const re2::RE2> regex;
  };

  const re2::RE2& own_automaton() const;

  std::string pattern_;
  mutable std::array<Automaton, 64> automata_;
};

}  // namespace frun
