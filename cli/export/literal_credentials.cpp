#include "cli/export/literal_credentials.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include "core/sql/tokenizer.hpp"

// `find_credentials` hides whatever might be one, which costs nothing. What is found here is
// refused, so these rules are narrower. They match bytes, and \xff is kRemoteValue.

namespace frun {
namespace {

constexpr const char* kCredentialName =
    R"((?i:password|passwd|passphrase|secret|token|credentials?|authorization|cookie|signature|)"
    R"((?:api|access|private|secret|auth|client|subscription|functions)[-_.]?key(?:_id)?|)"
    R"(key\.pem|(?:oauthbearer|jaas)\.config|\b(?:auth|pwd)|_(?:pass|pwd)))";
constexpr const char* kReferenceHint =
    "write ${env:NAME}, ${secret:kubernetes:NAME/KEY}, or a parameter with `secret: true` and no "
    "value";

/// Each pattern's only group is the credential.
struct CredentialPatterns {
  static RE2 pattern(const char* text) {
    return {fmt::format(fmt::runtime(text), kCredentialName), RE2::Latin1};
  }

  RE2 url_password = pattern(R"(://[^/\s:@]*:([^/\s\xff]+)@)");
  RE2 url_token = pattern(R"(https?://([^/\s:@\xff]{{16,}})@)");
  RE2 url_key = pattern(R"([?&](?i:sig|key|code)=([^\s&'"\xff]{{16,}}))");
  RE2 assignment = pattern(R"((?:^|[\s?&;])[\w.-]*{}\s*=\s*['"]?([^\s&;'"\xff]+))");
  RE2 commented_entry =
      pattern(R"({}['"]?:\s*['"]?(?:(?i:bearer|basic) )?([^\s,'"}}\xff]+)['"]?\s*(?:$|[,}}]))");
};

enum class TextKind : uint8_t {
  Code,     ///< SQL, where `token='x'` is a comparison.
  Value,    ///< Of an option.
  Comment,  ///< Or a description. It may show how a credential is written.
};

bool is_placeholder(const std::string& text) {
  static const RE2 pattern(R"([A-Z_]+|[$<*.\[{].*|(?i:true|false|null|pass(word)?|secret|x+))");
  return RE2::FullMatch(text, pattern);
}

bool holds_credential(const std::string& text, TextKind kind) {
  static const CredentialPatterns patterns;
  const auto has = [&](const RE2& pattern) {
    re2::StringPiece rest(text);
    for (std::string found; RE2::FindAndConsume(&rest, pattern, &found);) {
      if (kind != TextKind::Comment || !is_placeholder(found)) return true;
    }
    return false;
  };
  return holds_private_key(text) || has(patterns.url_password) || has(patterns.url_token) ||
         has(patterns.url_key) || (kind != TextKind::Code && has(patterns.assignment)) ||
         (kind == TextKind::Comment && has(patterns.commented_entry));
}

/// Whether the value of a credential is more than references and a scheme's name.
bool is_literal(const std::string& text) {
  static const RE2 nothing(R"(\s*(?i:bearer|basic|token)?\s*)");
  return !has_remote_value(text) && !RE2::FullMatch(text, nothing);
}

/// A chat service's webhook is secured by a long random part of its path.
bool is_webhook_with_token(const Setting& setting, const std::string& text) {
  // The search goes on at the slash after the last part found.
  static const RE2 long_part(R"((?:^|[^/])/([-\w:]{20,}))", RE2::Latin1);
  static const RE2 words("[-_a-z]+", RE2::Latin1);
  if (setting.component != "webhook_output" || setting.option != "url") return false;
  for (re2::StringPiece rest(text), part; RE2::FindAndConsume(&rest, long_part, &part);) {
    if (!RE2::FullMatch(part, words)) return true;
  }
  return false;
}

/// Such as a secret parameter's default, for trying the spec out.
bool is_bare_loopback_url(const std::string& text) {
  static const RE2 pattern(R"(\w+://(\w+@)?(localhost|127\.0\.0\.1|)(:\d+)?(/\w{0,15})?)",
                           RE2::Latin1);
  return RE2::FullMatch(text, pattern);
}

/// What written text shows: each reference's default, or else kRemoteValue.
std::string without_references(std::string text) {
  static const RE2 with_default(R"(\$\{[^{}]*?:-([^{}]+)\})", RE2::Latin1);
  static const RE2 bare(R"(\$\{([^{}:]|:[^{}-])*(:-)?\})", RE2::Latin1);
  constexpr int kDeepestReference = 8;
  for (int depth = 0; depth <= kDeepestReference; ++depth) {
    const int replaced = RE2::GlobalReplace(&text, bare, std::string{kRemoteValue});
    if (replaced + RE2::GlobalReplace(&text, with_default, R"(\1)") == 0) break;
  }
  return text;
}

class CredentialCheck {
 public:
  explicit CredentialCheck(Survey& survey) : survey_(survey) {}

  void check(const Setting& setting) {
    if (setting.section == "tests" || setting.section == "deploy") return;
    const TextKind kind = setting.section == "description" ? TextKind::Comment
                          : setting.option == "query"      ? TextKind::Code
                                                           : TextKind::Value;
    const auto shows_one = [&](const std::string& text) {
      return (names_credential(setting.key) && is_literal(text)) || holds_credential(text, kind) ||
             is_webhook_with_token(setting, text);
    };
    if (!shows_one(setting.text) && !shows_one(without_references(setting.written))) return;
    refuse(setting.span,
           fmt::format("\"{}\"", setting.key.empty() ? setting.section : setting.key));
    for (const SpecVariable& parameter : survey_.variables) {
      if (parameter.fallback && absl::StrContains(setting.written, "${" + parameter.name)) {
        survey_.spec.secret_spans.push_back(parameter.fallback->span);
      }
    }
  }

  void check(const SpecVariable& parameter) {
    const auto shows_one = [&](const std::string& text) {
      const bool is_credential = parameter.is_secret || names_credential(parameter.name);
      return (is_credential && is_literal(text)) || holds_credential(text, TextKind::Value);
    };
    if (parameter.assigned && shows_one(*parameter.assigned)) {
      survey_.refuse({}, message("--set " + parameter.name),
                     "leave it out, and put the value in the Secret");
    }
    if (parameter.fallback && !is_bare_loopback_url(parameter.fallback->text) &&
        shows_one(without_references(parameter.fallback->text))) {
      refuse(parameter.fallback->span, "the default of " + parameter.name);
    }
    if (holds_credential(parameter.description, TextKind::Comment)) {
      survey_.refuse({}, message("the description of " + parameter.name), "remove it");
    }
  }

  /// Whatever follows a `#` that starts a word counts, also within a string.
  void check_yaml_comments(const SourceText::Ptr& yaml) {
    const std::string_view text = yaml->text();
    for (size_t at = 0; (at = text.find('#', at)) != text.npos; ++at) {
      if (at > 0 && !absl::ascii_isspace(text[at - 1])) continue;
      const size_t end = std::min(text.find('\n', at), text.size());
      check_comments(yaml, at + 1, end);
      at = end;
    }
  }

  void check_sql(const SourceText::Ptr& sql) {
    const std::vector<Token> tokens = tokenize(sql->text());
    for (size_t i = 0; i < tokens.size(); ++i) {
      const Token& token = tokens[i];
      check_comments(sql, i == 0 ? 0 : tokens[i - 1].end, token.begin);
      const bool holds_connectors = i >= 2 && tokens[i - 2].value == "connectors";
      if (token.kind == TokenKind::String && !holds_connectors &&
          holds_credential(token.value, TextKind::Code)) {
        refuse({sql, token.begin, token.end}, "this string",
               "read it with PARAM(), from a parameter with `secret: true`");
      }
    }
  }

 private:
  static std::string message(const std::string& subject) {
    return fmt::format("{} holds a credential, which the export would show", subject);
  }

  void refuse(const Span& span, const std::string& subject, const char* hint = kReferenceHint) {
    survey_.spec.secret_spans.push_back(span);
    survey_.refuse(span, message(subject), hint);
  }

  void check_comments(const SourceText::Ptr& source, size_t begin, size_t end) {
    const std::string_view text = source->text().substr(0, end);
    for (size_t line_end = 0; begin < end; begin = line_end + 1) {
      line_end = std::min(text.find('\n', begin), end);
      const Span line{source, static_cast<uint32_t>(begin), static_cast<uint32_t>(line_end)};
      if (line.text().find_first_not_of(' ') != text.npos &&
          holds_credential(without_references(std::string(line.text())), TextKind::Comment)) {
        refuse(line, "this comment", "remove it, or write a placeholder in capitals");
      }
    }
  }

  Survey& survey_;
};

}  // namespace

bool names_credential(const std::string& name) {
  static const RE2 pattern(fmt::format("{}$", kCredentialName), RE2::Latin1);
  return RE2::PartialMatch(name, pattern);
}

bool holds_private_key(const std::string& text) {
  static const RE2 pattern("-----BEGIN [A-Z ]*PRIVATE KEY", RE2::Latin1);
  return RE2::PartialMatch(text, pattern);
}

void refuse_literal_credentials(Survey& survey) {
  CredentialCheck credentials(survey);
  for (const Setting& setting : survey.settings) credentials.check(setting);
  for (const SpecVariable& variable : survey.variables) credentials.check(variable);
  const Spec& spec = survey.spec;
  if (spec.sources.front() != spec.sql) credentials.check_yaml_comments(spec.sources.front());
  if (spec.sql) credentials.check_sql(spec.sql);
}

}  // namespace frun
