#include "core/spec/sql_parameters.hpp"

#include <absl/strings/ascii.h>

#include "core/sql/tokenizer.hpp"

namespace frun {
namespace {

/// The NAME of each ${NAME} and ${NAME:-...}.
std::vector<std::string> referenced_names(std::string_view text) {
  std::vector<std::string> names;
  for (size_t at = 0; (at = text.find("${", at)) != std::string_view::npos;) {
    const size_t begin = at += 2;
    while (at < text.size() && (absl::ascii_isalnum(text[at]) || text[at] == '_')) ++at;
    const std::string_view rest = text.substr(at);
    if (at > begin && (rest.starts_with('}') || rest.starts_with(":-"))) {
      names.emplace_back(text.substr(begin, at - begin));
    }
  }
  return names;
}

}  // namespace

std::vector<ParameterUse> find_parameter_uses(const SourceText::Ptr& sql) {
  using Form = ParameterUse::Form;
  std::vector<ParameterUse> uses;
  const std::vector<Token> tokens = tokenize(sql->text());
  for (size_t i = 2; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    if (token.kind != TokenKind::String) continue;
    const auto follows = [&](std::string_view word, char symbol) {
      return tokens[i - 2].value == word && sql->text()[tokens[i - 1].begin] == symbol;
    };
    const Span span{sql, token.begin, token.end};
    if (follows("param", '(')) uses.push_back({token.value, Form::Call, span});
    for (std::string& name : referenced_names(token.value)) {
      uses.push_back(
          {std::move(name), follows("connectors", '=') ? Form::InConnector : Form::InString, span});
    }
  }
  return uses;
}

}  // namespace frun
