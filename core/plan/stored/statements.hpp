#pragma once

#include <optional>
#include <unordered_map>

#include "core/plan/program.hpp"

namespace frun {

/// A Definition without comments, layout, the case of words, and properties that change no result.
struct StoredStatement {
  Definition::Kind kind = Definition::Kind::Table;
  std::string name;
  /// As SQL writes them. The name of a parameter is followed by a digest of its value.
  std::vector<std::string> tokens;
  std::string settings;
};

/// A Span that stays true when comments and layout change.
struct StoredSpan {
  size_t statement = 0;
  size_t first_token = 0;
  size_t last_token = 0;
};

/// A program's statements, and where their tokens are written.
class ProgramStatements {
 public:
  explicit ProgramStatements(const Program& program);

  const std::vector<StoredStatement>& all() const { return statements_; }

  /// A line for each difference from `stored` that state cannot follow.
  std::vector<std::string> differences_from(const std::vector<StoredStatement>& stored) const;

  std::optional<StoredSpan> store(const Span& span) const;
  /// Where `span`, of the statement `stored`, is now. Nowhere if that statement is gone.
  Span locate(const StoredSpan& span, const StoredStatement& stored) const;

 private:
  using Places = std::vector<std::pair<uint32_t, uint32_t>>;

  void add(const Definition& definition, const Program& program);
  std::optional<size_t> find(const StoredStatement& like) const;
  /// Says where and how `statement` differs from `was`, if it does.
  std::optional<std::string> describe_change(const StoredStatement& was, size_t statement) const;

  SourceText::Ptr source_;
  std::vector<StoredStatement> statements_;
  /// For each statement, in the order of the text: the begin and end of each token.
  std::vector<Places> places_;
  std::unordered_map<std::string, size_t> by_title_;
};

}  // namespace frun
