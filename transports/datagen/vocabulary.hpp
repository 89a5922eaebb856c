#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace frun {

/// What is done to a phrase once it is written.
enum class PhraseEnding : uint8_t {
  None,
  LowerCase,
  /// Of its first letter.
  UpperCase,
  /// These append a check digit.
  Luhn,
  Isbn10,
  Isbn13,
};

/// One kind of text. `forms` are equally likely, and have `|` between them. In a form:
///
///     #            a digit
///     {3-12}       a number, with both ends included
///     {name}       a text of the kind `name`, which is defined earlier
///     {name*}      as many as the field's range says, with spaces between
///     {name+}      the same, with nothing between
///     {name*3-5}   from 3 to 5, with spaces between
struct PhraseRule {
  /// One that starts with `_` is only for other rules.
  std::string_view name;
  std::string_view forms;
  PhraseEnding ending = PhraseEnding::None;
};

std::span<const PhraseRule> vocabulary();

}  // namespace frun
