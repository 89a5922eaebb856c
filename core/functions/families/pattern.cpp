#include <re2/re2.h>

#include "core/data/text_scanner.hpp"
#include "core/data/unaligned.hpp"
#include "core/functions/characters.hpp"
#include "core/functions/families/families.hpp"
#include "core/functions/families/regex.hpp"
#include "core/functions/prepared.hpp"

namespace frun {
namespace {

/// A pattern whose only wildcard is % is a search for its literal parts. Any other is a regular
/// expression.
class LikePattern {
 public:
  LikePattern(std::string_view pattern, std::string_view escape, bool ignore_case) {
    std::string regex = ignore_case ? "(?is)^" : "(?s)^";
    bool needs_regex = ignore_case;
    const auto take = [&] {
      const std::string_view character = Characters::first(pattern);
      pattern.remove_prefix(character.size());
      return character;
    };
    while (!pattern.empty()) {
      std::string_view character = take();
      if (character == "%") {
        regex += ".*";
        parts_.emplace_back();
      } else if (character == "_") {
        regex += '.';
        needs_regex = true;
      } else {
        if (character == escape) character = take();
        if (character.empty()) throw std::invalid_argument("the pattern ends in its escape");
        regex += RE2::QuoteMeta({character.data(), character.size()});
        parts_.back() += character;
      }
    }
    if (needs_regex) regex_.emplace(regex + "$");
  }

  [[gnu::always_inline]] bool matches(std::string_view text) const {
    if (regex_) return regex_->matches(text);
    const std::string& prefix = parts_.front();
    const std::string& suffix = parts_.back();
    const size_t ends = prefix.size() + suffix.size();
    if (&prefix == &suffix) return text.size() == prefix.size() && is_at(text.data(), prefix);
    return text.size() >= ends && is_at(text.data(), prefix) &&
           is_at(text.end() - suffix.size(), suffix) &&
           (parts_.size() == 2 ||
            has_middle_parts({text.data() + prefix.size(), text.size() - ends}));
  }

 private:
  /// Short parts take two overlapping loads, where memcmp would be a call.
  [[gnu::always_inline]] static bool is_at(const char* text, std::string_view part) {
    const auto ends_match = [&]<class Word>(Word /*width*/) {
      const size_t last = part.size() - sizeof(Word);
      return load_unaligned<Word>(text) == load_unaligned<Word>(part.data()) &&
             load_unaligned<Word>(text + last) == load_unaligned<Word>(part.data() + last);
    };
    if (part.size() < 2) return part.empty() || *text == part.front();
    if (part.size() <= 8) return part.size() < 4 ? ends_match(uint16_t{}) : ends_match(uint32_t{});
    return ends_match(uint64_t{}) &&
           (part.size() <= 16 || std::memcmp(text, part.data(), part.size()) == 0);
  }

  bool has_middle_parts(std::string_view text) const {
    for (const std::string& part : std::span(parts_).subspan(1, parts_.size() - 2)) {
      const size_t at = text.find(part);
      if (at == std::string_view::npos) return false;
      text.remove_prefix(at + part.size());
    }
    return true;
  }

  /// What lies before, between and after the percent signs.
  std::vector<std::string> parts_ = {""};
  std::optional<Regex> regex_;
};

/// `call` has a string and a pattern.
template <class Pattern>
ExprPtr bind_match(const CallBuilder& call, Prepared<Pattern> prepared) {
  const auto match = [prepared](std::string_view text,
                                std::string_view source) mutable -> Checked<bool> {
    const Pattern* pattern = prepared.get(source);
    if (pattern == nullptr) return Fault::InvalidArgument;
    return pattern->matches(text);
  };
  if (call.args.size() == 2) return call.strict(kBooleanType, match, prepared.can_fail());
  return call.strict(
      kBooleanType,
      [match = match](std::string_view text, std::string_view source,
                      const StringRef& /*escape*/) mutable { return match(text, source); },
      prepared.can_fail());
}

template <bool kIgnoreCase>
ExprPtr bind_like(CallBuilder& call) {
  std::string escape;
  if (call.args.size() == 3) {
    escape = call.text_constant(2).value_or("");
    if (call.args[2]->kind != ExprKind::Constant || Characters::count(escape) > 1 ||
        escape == "%" || escape == "_") {
      call.refuse("ESCAPE takes one constant character other than % and _");
    }
  }
  return bind_match(call, Prepared<LikePattern>(call, 1, escape, kIgnoreCase));
}

ExprPtr bind_regexp_replace(CallBuilder& call) {
  if (call.args.size() == 2) call.args.push_back(make_constant(kVarcharType, std::string()));
  Prepared<Regex> prepared(call, 1);
  return call.strict(
      kVarcharType,
      [prepared](StringBuffer& out, std::string_view text, std::string_view source,
                 std::string_view replacement) mutable -> Checked<std::string_view> {
        const Regex* regex = prepared.get(source);
        if (regex == nullptr) return Fault::InvalidArgument;
        regex->replace_all(out, text, replacement);
        return out.view();
      },
      prepared.can_fail());
}

ExprPtr bind_regexp_extract(CallBuilder& call) {
  if (call.args.size() == 2) call.args.push_back(make_constant(kIntegerType, int64_t{0}));
  Prepared<Regex> prepared(call, 1);
  return call.strict(
      kVarcharType,
      [prepared](std::string_view text, std::string_view source,
                 int64_t group) mutable -> Checked<std::optional<std::string_view>> {
        const Regex* regex = prepared.get(source);
        if (regex == nullptr) return Fault::InvalidArgument;
        return regex->extract(text, group);
      },
      prepared.can_fail());
}

}  // namespace

void register_pattern_functions(FunctionRegistry& registry) {
  using enum Takes;
  registry.begin_family("Patterns");
  registry
      .add({{"like"},
            "s [NOT] LIKE pattern [ESCAPE c]",
            "Matches the whole string: `%` is any text, and `_` any character.",
            {"'50% off' LIKE '__#%%' ESCAPE '#'", "true"}})
      .overload({Text, Text}, bind_like<false>)
      .overload({Text, Text, Text}, bind_like<false>);
  registry
      .add({{"ilike"},
            "s [NOT] ILIKE pattern [ESCAPE c]",
            "LIKE, ignoring case.",
            {"'Émile' ILIKE 'ém%'", "true"}})
      .overload({Text, Text}, bind_like<true>)
      .overload({Text, Text, Text}, bind_like<true>);
  registry
      .add({{"rlike"},
            "s [NOT] RLIKE regex, RLIKE(s, regex)",
            "Whether a regular expression, in RE2's syntax, matches anywhere. `\\d`, `\\s` and "
            "`\\w` cover Unicode; `\\b` knows only ASCII words.",
            {"'order 66' RLIKE '[0-9]+$'", "true"}})
      .overload({Text, Text},
                [](CallBuilder& call) { return bind_match(call, Prepared<Regex>(call, 1)); });
  registry
      .add({{"regexp_replace"},
            "REGEXP_REPLACE(s, regex [, replacement])",
            "Replaces or removes each match. `$1`, `$name` and `${name}` stand for groups, and "
            "`$$` for `$`.",
            {R"(REGEXP_REPLACE('Doe, Jo', '(?<last>\w+), (\w+)', '$2 ${last}'))", "Jo Doe"}})
      .overload({Text, Text}, bind_regexp_replace)
      .overload({Text, Text, Text}, bind_regexp_replace);
  registry
      .add({{"regexp_extract"},
            "REGEXP_EXTRACT(s, regex [, group])",
            "The first match, or the group of it with that number. NULL if there is none.",
            {"REGEXP_EXTRACT('a=1&id=42', 'id=([0-9]+)', 1)", "42"}})
      .overload({Text, Text}, bind_regexp_extract)
      .overload({Text, Text, Integer}, bind_regexp_extract);
}

}  // namespace frun
