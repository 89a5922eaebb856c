#include "transports/datagen/phrase.hpp"

#include <algorithm>
#include <array>

#include "core/data/error.hpp"
#include "core/data/text.hpp"
#include "core/data/text_scanner.hpp"

namespace frun {
namespace {

const std::deque<Phrase>& all_phrases() {
  static const std::deque<Phrase> phrases = [] {
    std::deque<Phrase> made;
    for (const PhraseRule& rule : vocabulary()) made.push_back({rule, made});
    return made;
  }();
  return phrases;
}

/// Removes and returns what comes before the first of `ends`, and removes that end too.
std::string_view take_until(std::string_view& text, std::string_view ends) {
  const std::string_view taken = text.substr(0, text.find_first_of(ends));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

char check_digit(std::string_view text, PhraseEnding scheme) {
  int sum = 0;
  int place = 0;  // From the right, where the check digit will be 0.
  for (size_t at = text.size(); at-- > 0;) {
    if (text[at] == '-') continue;
    const int digit = text[at] - '0';
    const bool is_odd = ++place % 2 == 1;
    if (scheme == PhraseEnding::Isbn10) sum += digit * (place + 1);
    if (scheme == PhraseEnding::Isbn13) sum += is_odd ? 3 * digit : digit;
    if (scheme == PhraseEnding::Luhn) sum += is_odd ? 2 * digit % 10 + digit / 5 : digit;
  }
  const int modulus = scheme == PhraseEnding::Isbn10 ? 11 : 10;
  return "0123456789X"[(modulus - sum % modulus) % modulus];
}

void end_phrase(std::string& out, size_t start, PhraseEnding ending) {
  switch (ending) {
    case PhraseEnding::None: return;
    case PhraseEnding::LowerCase:
      for (size_t i = start; i < out.size(); ++i) out[i] = to_ascii_lower(out[i]);
      return;
    case PhraseEnding::UpperCase:
      if (out[start] >= 'a' && out[start] <= 'z') out[start] -= 'a' - 'A';
      return;
    default: out += check_digit(std::string_view(out).substr(start), ending);
  }
}

}  // namespace

Phrase::Phrase(const PhraseRule& rule, const std::deque<Phrase>& earlier) : rule_(rule) {
  for (std::string_view forms = rule.forms; !forms.empty();) {
    forms_.push_back(parse_form(take_until(forms, "|"), earlier));
  }
}

Phrase::Form Phrase::parse_form(std::string_view form, const std::deque<Phrase>& earlier) {
  Form parts;
  while (!form.empty()) {
    const size_t mark = form.find_first_of("#{");
    const char marker = mark == std::string_view::npos ? '\0' : form[mark];
    const std::string_view text = take_until(form, "#{");
    Part& part = parts.emplace_back();
    if (marker != '\0')
      part = parse_reference(marker == '#' ? "0-9" : take_until(form, "}"), earlier);
    part.text = text;
  }
  return parts;
}

Phrase::Part Phrase::parse_reference(std::string_view reference,
                                     const std::deque<Phrase>& earlier) {
  Part part{.kind = Part::Kind::Number, .spaced = !reference.ends_with('+')};
  if (reference.front() > '9') {
    const bool takes_range = reference.ends_with('+') || reference.ends_with('*');
    part.kind = takes_range ? Part::Kind::RangeOfPhrases : Part::Kind::Phrases;
    const std::string_view name = take_until(reference, "*+");
    for (const Phrase& phrase : earlier) {
      if (phrase.rule_.name == name) part.phrase = &phrase;
    }
    FRUN_ASSERT(part.phrase != nullptr);
  }
  if (reference.empty()) return part;
  part.low = parse_integer(take_until(reference, "-")).value();
  part.high = parse_integer(reference).value();
  return part;
}

const Phrase* Phrase::find(std::string_view name) {
  for (const Phrase& phrase : all_phrases()) {
    if (phrase.rule_.name == name && !name.starts_with('_')) return &phrase;
  }
  return nullptr;
}

std::vector<std::string> Phrase::names() {
  std::vector<std::string> names;
  for (const PhraseRule& rule : vocabulary()) {
    if (!rule.name.starts_with('_')) names.emplace_back(rule.name);
  }
  return names;
}

void Phrase::append(std::string& out, size_t length, Random& random) const {
  const size_t start = out.size();
  for (const Part& part : random.one_of(forms_)) {
    out += part.text;
    if (part.kind == Part::Kind::Nothing) continue;
    const uint64_t number =
        part.kind == Part::Kind::RangeOfPhrases ? length : random.between(part.low, part.high);
    if (part.kind == Part::Kind::Number) {
      std::array<char, kMaxScalarTextSize> digits;
      out.append(digits.data(), write_integer(digits.data(), number) - digits.data());
      continue;
    }
    for (uint64_t i = 0; i < number; ++i) {
      if (i != 0 && part.spaced) out += ' ';
      part.phrase->append(out, length, random);
    }
  }
  end_phrase(out, start, rule_.ending);
}

double Phrase::max_bytes(double length) const {
  double most = 0;
  for (const Form& form : forms_) {
    double bytes = rule_.ending >= PhraseEnding::Luhn ? 1 : 0;
    for (const Part& part : form) {
      bytes += static_cast<double>(part.text.size());
      if (part.kind == Part::Kind::Number) {
        bytes += static_cast<double>(std::to_string(part.high).size());
      } else if (part.phrase != nullptr) {
        const double count =
            part.kind == Part::Kind::Phrases ? static_cast<double>(part.high) : length;
        bytes += count * (part.phrase->max_bytes(length) + (part.spaced ? 1 : 0));
      }
    }
    most = std::max(most, bytes);
  }
  return most;
}

}  // namespace frun
