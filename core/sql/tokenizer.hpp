#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/sql/source_text.hpp"

namespace frun {

enum class TokenKind : uint8_t {
  Word,  ///< A keyword or a name; the parser decides.
  QuotedName,
  Number,
  String,
  Binary,
  Symbol,
  Invalid,
  End,
};

struct Token {
  TokenKind kind = TokenKind::End;
  uint32_t begin = 0;
  uint32_t end = 0;
  /// A word in lower case, what is between quotes with escapes resolved, or why it is Invalid.
  std::string value;
  /// For quoted tokens: where the parts of `value` were written.
  std::vector<SourceText::Anchor> anchors;
};

/// Skips a leading byte order mark, white space, comments and hints. The last token is End.
std::vector<Token> tokenize(std::string_view sql);

}  // namespace frun
