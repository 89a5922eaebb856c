#include <utf8proc.h>

#include "core/data/byte_scan.hpp"
#include "core/data/text_scanner.hpp"
#include "core/functions/families/families.hpp"
#include "core/functions/families/slicing.hpp"
#include "core/functions/item_function.hpp"

namespace frun {
namespace {

/// Removes the first character from `text`, which is not empty.
int32_t take_code_point(std::string_view& text) {
  int32_t code = static_cast<uint8_t>(text.front());
  if (code < 0x80) {
    text.remove_prefix(1);
    return code;
  }
  const auto size = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()),
                                     static_cast<utf8proc_ssize_t>(text.size()), &code);
  text.remove_prefix(size > 0 ? size : 1);
  return size > 0 ? code : 0xfffd;
}

void append_code_point(StringBuffer& out, int32_t code) {
  char* bytes = out.reserve(4);
  out.commit(bytes + utf8proc_encode_char(code, reinterpret_cast<uint8_t*>(bytes)));
}

char ascii_in_case(char c, bool upper) {
  const bool flips = static_cast<uint8_t>(c - (upper ? 'a' : 'A')) < 26;
  return static_cast<char>(c ^ (flips ? 0x20 : 0));
}

void append_in_case(StringBuffer& out, int32_t code, bool upper) {
  constexpr int32_t kSharpS = 0xdf;
  if (code < 0x80) {
    char* byte = out.reserve(1);
    *byte = ascii_in_case(static_cast<char>(code), upper);
    return out.commit(byte + 1);
  }
  if (upper && code == kSharpS) return out.append("SS");
  append_code_point(out, upper ? utf8proc_toupper(code) : utf8proc_tolower(code));
}

template <bool kUpper>
std::string_view change_case(StringBuffer& out, const StringRef& string) {
  // A short string changes whole, in its StringRef, where its size is too small to be a letter.
  if (const auto bytes = load_vector<ShortVector>(&string);
      string.is_inline() && true_lanes(bytes < 0) == 0) {
    const auto flips = (bytes >= (kUpper ? 'a' : 'A')) & (bytes <= (kUpper ? 'z' : 'Z'));
    const ShortVector changed = bytes ^ (flips & 0x20);
    char* copy = out.reserve(sizeof changed);
    std::memcpy(copy, &changed, sizeof changed);
    return {copy + sizeof changed - StringRef::kInlineSize, string.size()};
  }
  std::string_view text = string.view();
  char* ascii = out.reserve(text.size());
  uint8_t bits = 0;
  for (const char c : text) {
    *ascii++ = ascii_in_case(c, kUpper);
    bits |= c;
  }
  if (bits < 0x80) out.commit(ascii);
  while (bits >= 0x80 && !text.empty()) append_in_case(out, take_code_point(text), kUpper);
  return out.view();
}

bool is_letter_or_digit(int32_t code) {
  if (code < 0x80) {
    const char c = to_ascii_lower(static_cast<char>(code));
    return is_ascii_digit(c) || (c >= 'a' && c <= 'z');
  }
  const char group = *utf8proc_category_string(code);
  return group == 'L' || group == 'N';
}

bool is_not_space(int32_t code) {
  return code < 0x80 ? !is_ascii_space(static_cast<char>(code))
                     : *utf8proc_category_string(code) != 'Z';
}

template <bool (*kInWord)(int32_t)>
std::string_view capitalize_words(StringBuffer& out, std::string_view text) {
  for (bool starts_word = true; !text.empty();) {
    const int32_t code = take_code_point(text);
    append_in_case(out, code, starts_word);
    starts_word = !kInWord(code);
  }
  return out.view();
}

/// With a separator, which is the first argument, the other arguments may be NULL.
ExprPtr bind_join(const CallBuilder& call, bool has_separator) {
  const size_t first_part = has_separator ? 1 : 0;
  const size_t required = has_separator ? 1 : call.args.size();
  const bool nullable = std::any_of(call.args.data(), call.args.data() + required,
                                    [](const ExprPtr& arg) { return arg->nullable; });
  return call.custom(unlimited_type_of(call.type(0)), nullable, false,
                     [=](const KernelCall& batch) {
                       RowOutput out(batch, Physical::String, batch.active);
                       for (const Column& arg : batch.args.first(required)) out.live &= arg.valid();
                       StringBuffer buffer;
                       out.live.for_each([&](size_t row) {
                         buffer.truncate(0);
                         std::string_view separator;
                         for (const Column& part : batch.args.subspan(first_part)) {
                           if (part.is_null(row)) continue;
                           buffer.append(separator);
                           buffer.append(part.view<StringRef>()[row].view());
                           if (has_separator)
                             separator = batch.args[0].view<StringRef>()[row].view();
                         }
                         out.set_string(row, buffer.view());
                       });
                       return out.finish(false);
                     });
}

ExprPtr bind_trim(CallBuilder& call) {
  const std::string_view side = *call.text_constant(0);
  const bool leading = side == "leading" || side == "both";
  const bool trailing = side == "trailing" || side == "both";
  if (!leading && !trailing) call.refuse("TRIM takes LEADING, TRAILING or BOTH");
  return call.strict(kVarcharType, [=](std::string_view unwanted, std::string_view text) {
    const auto is_unwanted = [&](std::string_view character) {
      return !character.empty() && unwanted.find(character) != std::string_view::npos;
    };
    while (leading && is_unwanted(Characters::first(text))) {
      text.remove_prefix(Characters::first(text).size());
    }
    while (trailing && is_unwanted(Characters::last(text))) {
      text.remove_suffix(Characters::last(text).size());
    }
    return text;
  });
}

std::string_view replace_all(StringBuffer& out, std::string_view text, std::string_view needle,
                             std::string_view replacement) {
  Occurrences found(text, needle);
  size_t start = 0;
  for (size_t at = found.next(); at != text.size(); at = found.next()) {
    out.append(text.substr(start, at - start));
    out.append(replacement);
    start = at + needle.size();
  }
  if (start == 0) return text;
  out.append(text.substr(start));
  return out.view();
}

std::string_view split_part(std::string_view text, std::string_view delimiter, int64_t number) {
  if (number < 0) {
    number += 2;
    for (Occurrences found(text, delimiter); found.next() != text.size();) ++number;
  }
  if (number < 1) return {};
  Occurrences found(text, delimiter);
  size_t start = 0;
  for (; number > 1; --number) {
    const size_t at = found.next();
    if (at == text.size()) return {};
    start = at + delimiter.size();
  }
  return text.substr(start, found.next() - start);
}

Checked<std::string_view> repeat_text(StringBuffer& out, std::string_view text, int64_t count) {
  if (int128{count} * text.size() > kMaxStringSize) return Fault::Overflow;
  for (; count > 0 && !text.empty(); --count) out.append(text);
  return out.view();
}

std::string_view reverse_text(StringBuffer& out, std::string_view text) {
  while (!text.empty()) {
    const std::string_view last = Characters::last(text);
    out.append(last);
    text.remove_suffix(last.size());
  }
  return out.view();
}

Item split_text(ItemWriter& out, std::string_view text, std::string_view delimiter) {
  out.begin_list();
  if (delimiter.empty() || !text.empty()) {
    Occurrences found(text, delimiter);
    size_t start = 0;
    for (size_t at = found.next(); at != text.size(); at = found.next()) {
      out.add_string(text.substr(start, at - start));
      start = at + delimiter.size();
    }
    out.add_string(text.substr(start));
  }
  return finish_list(out);
}

ExprPtr bind_split(CallBuilder& call) {
  if (call.args.size() == 1) call.args.push_back(make_constant(kVarcharType, ","));
  return call.strict(array_type(kVarcharType),
                     [parts = ItemWriter()](StringBuffer& /*copies*/, std::string_view text,
                                            std::string_view delimiter) mutable {
                       parts.clear();
                       return split_text(parts, text, delimiter).bytes();
                     });
}

/// Binary values are joined in hexadecimal.
ExprPtr bind_concat_ws(CallBuilder& call) {
  for (ExprPtr& arg : call.args) {
    if (arg->type.is_nested()) call.refuse("CONCAT_WS cannot join " + arg->type.to_string());
    if (!arg->type.is_text()) arg = implicit_cast(arg, kVarcharType);
  }
  return bind_join(call, true);
}

void register_string_parts(FunctionRegistry& registry) {
  using enum Takes;
  registry.add({{"left"}, "LEFT(s, count)", "The first characters.", {"LEFT('abcde', 2)", "ab"}})
      .overload({Text, Integer}, bind_left<Characters>);
  registry.add({{"right"}, "RIGHT(s, count)", "The last characters.", {"RIGHT('abcde', 2)", "de"}})
      .overload({Text, Integer}, bind_right<Characters>);
  registry
      .add({{"substring"},
            "SUBSTRING(s FROM start [FOR count])",
            "The characters at those positions. Positions below 1 are empty.",
            {"SUBSTRING('stream' FROM 0 FOR 4)", "str"}})
      .overload({Text, Integer}, bind_substring<Characters>)
      .overload({Text, Integer, Integer}, bind_substring<Characters>);
  registry
      .add({{"substr"},
            "SUBSTR(s, start [, count])",
            "As SUBSTRING, but a negative start counts from the end, and 0 is 1.",
            {"SUBSTR('stream', -4, 2)", "re"}})
      .overload({Text, Integer}, bind_substr<Characters>)
      .overload({Text, Integer, Integer}, bind_substr<Characters>);
  registry
      .add(
          {{"split"},
           "SPLIT(s [, delimiter])",
           "An array of the parts between delimiters, by default commas. An empty string has none.",
           {"SPLIT('a/b/', '/')", R"(["a","b",""])"}})
      .overload({Text}, bind_split)
      .overload({Text, Text}, bind_split);
  registry
      .add({{"split_part"},
            "SPLIT_PART(s, delimiter, n)",
            "The nth part, counted from the end if `n` is negative; empty if there is none.",
            {"SPLIT_PART('a/b/c', '/', -1)", "c"}})
      .strict({Text, Text, Integer}, kVarcharType, split_part);
  registry
      .add({{"trim"},
            "TRIM([LEADING, TRAILING or BOTH] [characters FROM] s)",
            "Removes any of the characters, by default spaces, from the ends.",
            {"TRIM(LEADING '0+' FROM '+0010')", "10"}})
      .overload({Keyword, Text, Text}, bind_trim);
  registry
      .add({{"position"},
            "POSITION(part IN s)",
            "Where `part` first occurs, or 0.",
            {"POSITION('ß' IN 'größe')", "4"}})
      .overload({Text, Text}, bind_position<Characters>);
}

void register_string_builders(FunctionRegistry& registry) {
  using enum Takes;
  registry.add({{"||"}, "a || b", "Joins two strings.", {"'row ' || 7", "row 7"}})
      .overload({Text, Text}, bind_concat);
  registry
      .add({{"concat"},
            "CONCAT(s, ...)",
            "Joins strings; NULL if any is.",
            {"CONCAT('a', 1, 'b')", "a1b"}})
      .overload({Text, More}, bind_concat);
  registry
      .add({{"concat_ws"},
            "CONCAT_WS(separator, s, ...)",
            "Joins the strings that are not NULL, with the separator between them.",
            {"CONCAT_WS('-', 'a', NULL, 'b')", "a-b"}})
      .overload({Text, Any, More}, bind_concat_ws);
  registry
      .add({{"overlay"},
            "OVERLAY(s PLACING part FROM start [FOR count])",
            "Replaces `count` characters, by default as many as `part` has.",
            {"OVERLAY('stream' PLACING 'c' FROM 2)", "scream"}})
      .overload({Text, Text, Integer}, bind_overlay<Characters>)
      .overload({Text, Text, Integer, Integer}, bind_overlay<Characters>);
  registry
      .add({{"replace"},
            "REPLACE(s, from, to)",
            "Replaces each occurrence. An empty `from` changes nothing.",
            {"REPLACE('a-b-c', '-', '+')", "a+b+c"}})
      .strict({Text, Text, Text}, kVarcharType, replace_all);
  registry
      .add({{"repeat"},
            "REPEAT(s, count)",
            "Repeats a string, up to 1 GiB.",
            {"REPEAT('ab', 3)", "ababab"}})
      .strict({Text, Integer}, kVarcharType, repeat_text);
  registry
      .add({{"reverse"}, "REVERSE(s)", "The characters, last first.", {"REVERSE('año')", "oña"}})
      .strict({Text}, kVarcharType, reverse_text);
}

void register_character_functions(FunctionRegistry& registry) {
  using enum Takes;
  registry
      .add({{"char_length", "character_length", "length", "len"},
            "CHAR_LENGTH(s), CHARACTER_LENGTH(s), LENGTH(s), LEN(s)",
            "The number of characters.",
            {"LENGTH('año')", "3"}})
      .overload({Text}, bind_length<Characters>);
  registry.add({{"upper"}, "UPPER(s)", "In upper case.", {"UPPER('größe')", "GRÖSSE"}})
      .strict({Text}, kVarcharType, change_case<true>);
  registry.add({{"lower"}, "LOWER(s)", "In lower case.", {"LOWER('SQL [92]')", "sql [92]"}})
      .strict({Text}, kVarcharType, change_case<false>);
  registry
      .add({{"initcap"},
            "INITCAP(s)",
            "Capitalizes each run of letters and digits.",
            {"INITCAP('jean-LUC')", "Jean-Luc"}})
      .strict({Text}, kVarcharType, capitalize_words<is_letter_or_digit>);
  registry
      .add({{"initcap_spaces"},
            "INITCAP_SPACES(s)",
            "Capitalizes what lies between spaces.",
            {"INITCAP_SPACES('jean-LUC p')", "Jean-luc P"}})
      .strict({Text}, kVarcharType, capitalize_words<is_not_space>);
  registry
      .add({{"ascii"},
            "ASCII(s)",
            "The code point of the first character, or 0.",
            {"ASCII('é')", "233"}})
      .strict({Text}, kIntegerType, [](std::string_view text) -> int64_t {
        return text.empty() ? 0 : take_code_point(text);
      });
  registry
      .add({{"chr"},
            "CHR(code)",
            "The character with that code point, or an empty string.",
            {"CHR(233)", "é"}})
      .strict({Integer}, kVarcharType, [](StringBuffer& out, int64_t code) {
        const auto narrow = static_cast<int32_t>(code);
        if (narrow == code && utf8proc_codepoint_valid(narrow)) append_code_point(out, narrow);
        return out.view();
      });
}

}  // namespace

ExprPtr bind_concat(CallBuilder& call) { return bind_join(call, false); }

void register_string_functions(FunctionRegistry& registry) {
  registry.begin_family("Strings");
  register_character_functions(registry);
  register_string_parts(registry);
  register_string_builders(registry);
}

}  // namespace frun
