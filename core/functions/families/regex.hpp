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
  /// A group of the first match, where 0 is all of it. Nothing if that group matched nothing.
  std::optional<std::string_view> extract(std::string_view text, int64_t group) const;
  /// In `replacement`, $1, $name and ${name} stand for groups, and $$ for a dollar sign.
  void replace_all(StringBuffer& out, std::string_view text, std::string_view replacement) const;

 private:
  struct Automaton {
    std::once_flag compiled;
    std::unique_ptr<const re2::RE2> regex;
  };

  const re2::RE2& own_automaton(bool unicode) const;
  const re2::RE2& automaton_for(std::string_view text) const;

  /// With \d, \s and \w as in ASCII, and as in Unicode. The second is slow to compile, so that
  /// waits for a string that needs it.
  std::array<std::string, 2> patterns_;
  bool has_classes_;
  mutable std::array<std::array<Automaton, 2>, 64> automata_;
};

}  // namespace frun
