#pragma once

#include <deque>
#include <string>
#include <vector>

#include "transports/datagen/vocabulary.hpp"
#include "transports/random.hpp"

namespace frun {

/// A kind of text that looks real, such as a name or an address: a PhraseRule, ready to write.
class Phrase {
 public:
  /// The rule may name any of `earlier`, which must outlive this.
  Phrase(const PhraseRule& rule, const std::deque<Phrase>& earlier);

  /// Null if no strategy has this name.
  static const Phrase* find(std::string_view name);
  static std::vector<std::string> names();

  /// `length` was drawn from the field's range, and counts words, sentences or the like.
  void append(std::string& out, size_t length, Random& random) const;
  /// No text is longer, for lengths up to `length`.
  double max_bytes(double length) const;

 private:
  /// Text, and then a number or some phrases.
  struct Part {
    enum class Kind : uint8_t { Nothing, Number, Phrases, RangeOfPhrases };

    std::string_view text;
    Kind kind = Kind::Nothing;
    /// Bounds on the number, or on how many phrases.
    uint64_t low = 1;
    uint64_t high = 1;
    const Phrase* phrase = nullptr;
    bool spaced = true;
  };
  using Form = std::vector<Part>;

  static Form parse_form(std::string_view form, const std::deque<Phrase>& earlier);
  /// What stands between braces.
  static Part parse_reference(std::string_view reference, const std::deque<Phrase>& earlier);

  PhraseRule rule_;
  std::vector<Form> forms_;
};

}  // namespace frun
