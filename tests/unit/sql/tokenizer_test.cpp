#include "core/sql/tokenizer.hpp"

#include <doctest/doctest.h>

namespace frun {
namespace {

/// Each token as a letter for its kind, a colon and its value.
std::string tokens_of(std::string_view sql) {
  constexpr std::string_view kLetters = "wqnsbo!";
  std::string text;
  for (const Token& token : tokenize(sql)) {
    if (token.kind == TokenKind::End) break;
    text += text.empty() ? "" : " ";
    text += kLetters[static_cast<size_t>(token.kind)] + (":" + token.value);
  }
  return text;
}

TEST_CASE("names are lower-case unless quoted") {
  CHECK(tokens_of(R"(Emp "Emp" "a""b" ÉTÉ a$1 2nd)") == R"(w:emp q:Emp q:a"b w:été w:a$1 w:2nd)");
}

TEST_CASE("numbers and symbols take the longest reading") {
  CHECK(tokens_of("1 1. .5 1.5e-3 1E5 1e 0x1F") == "n:1 n:1. n:.5 n:1.5e-3 n:1E5 w:1e w:0x1f");
  CHECK(tokens_of("a<=>b<=-1::c") == "w:a o:<=> w:b o:<= o:- n:1 o::: w:c");
}

TEST_CASE("strings resolve their escapes") {
  CHECK(tokens_of("'it''s' '' x'AB'") == "s:it's s: b:AB");
  CHECK(tokens_of("'a' -- note\n 'b' 'c'") == "s:ab s:c");
  CHECK(tokens_of(R"(U&'\0041\\\+01F389' u&"d!0061" UESCAPE '!')") == "s:A\\🎉 q:da");
}

TEST_CASE("a byte order mark, CRLF, comments and hints change nothing") {
  CHECK(tokens_of("\xEF\xBB\xBF"
                  "a -- b\r\n/*+ c */'d\r\ne'") == "w:a s:d\ne");
}

TEST_CASE("what cannot be read names its cause") {
  CHECK(tokens_of("'a") == "!:this string is never closed");
  CHECK(tokens_of("\"a") == "!:this quoted name is never closed");
  CHECK(tokens_of("/* a") == "!:this comment is never closed");
  CHECK(tokens_of("\"\"") == "!:a quoted name cannot be empty");
  CHECK(tokens_of("a\u00A0b") == "w:a !:unexpected character U+00A0 w:b");
  CHECK(tokens_of("'\xE9'") == "!:the text is not valid UTF-8");
  CHECK(tokens_of("\xFF\xFE"
                  "a") == "!:the text is not valid UTF-8");
  CHECK(tokens_of(R"(U&'\D800')") ==
        "!:a Unicode escape takes four hexadecimal digits, or + and six");
}

}  // namespace
}  // namespace frun
