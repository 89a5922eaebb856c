#pragma once

#include <span>
#include <utility>

#include "core/sql/ast.hpp"
#include "core/sql/tokenizer.hpp"

namespace frun {

/// What the grammar's actions call. A node's span runs from its first token or child, which each
/// function takes first, to the last token that the parser has consumed.
class TreeBuilder {
 public:
  /// Where a token or a node begins.
  struct Start {
    Start(const Token* token) : offset(token->begin) {}  // NOLINT(google-explicit-constructor)
    template <class Node>
    Start(const Node* node) : offset(node->span.begin) {}  // NOLINT(google-explicit-constructor)

    uint32_t offset;
  };

  /// A source of a FROM clause, and the join before it, which the first lacks.
  struct JoinLink {
    ast::Join* join = nullptr;
    ast::Source* source = nullptr;
    bool awaits_condition = false;
  };
  using JoinChain = std::vector<JoinLink>;

  TreeBuilder(SourceText::Ptr source, ast::Script& script)
      : source_(std::move(source)), script_(script) {}

  void consumed(const Token& token) { end_ = token.end; }
  Span last_consumed() const { return {source_, end_ - 1, end_}; }
  Span span(Start start) const { return {source_, start.offset, end_}; }
  Span span_of(const Token* token) const { return {source_, token->begin, token->end}; }

  /// Hands `node` to the script, because the parser's stack holds only pointers.
  template <class T>
  T* keep(T node) {
    auto owned = std::make_shared<T>(std::move(node));
    script_.nodes.push_back(owned);
    return owned.get();
  }
  template <class T>
  std::vector<T>* list(T first) {
    return keep(std::vector<T>{std::move(first)});
  }
  /// The items of a list, which is null where it was left out.
  template <class T>
  static std::vector<T> take(std::vector<T>* list) {
    return list ? std::move(*list) : std::vector<T>();
  }

  ast::Name name(const Token* token) const;
  ast::Property property(const Token* key, const Token* value) const;
  ast::Type* type(Start start, ast::Type type);
  ast::Type* add_word(ast::Type* type, const std::string& word) const;
  ast::Constraint* constraint(Start start, ast::Constraint::Kind kind,
                              const ast::Expr* value = nullptr);

  ast::Expr* expr(Start start, ast::Expr::Node node);
  ast::Expr* literal(const Token* token, ast::Literal::Kind kind);
  /// A keyword as the string that stands for it in a call.
  ast::Expr* keyword(const Token* token) { return literal(token, ast::Literal::Kind::String); }
  ast::Expr* operation(Start start, std::string name, ast::Exprs args, bool negated = false);
  ast::Expr* row(Start start, ast::Exprs items);
  ast::Expr* binary(const ast::Expr* left, const Token* symbol, const ast::Expr* right);
  /// AND or OR, which extends `left` if that is the same.
  ast::Expr* chain(ast::Expr* left, const Token* word, const ast::Expr* right);
  ast::Expr* trim(Start start, const Token* side, const ast::Expr* characters,
                  const ast::Expr* text);
  /// The operator that a symbol stands for.
  static std::string operator_name(const Token* symbol);

  ast::Source* source(Start start, ast::Source::Node node);
  ast::Join* join(Start keywords, ast::Join::Kind kind);
  /// Joins the sources from left to right.
  ast::Source* joined(std::span<const JoinLink> chain);
  /// The join that an ON or USING belongs to: the last without one. All that follows it becomes its
  /// right side, as in `a JOIN b JOIN c ON x ON y`.
  ast::Join* close_join(JoinChain& chain, const Token* word);

  ast::Query* query(Start start, ast::Query::Body body);
  /// TABLE `name`, as SELECT * FROM `name`.
  ast::Query* whole_table(Start start, const Token* name);
  /// A UNION extends `left` if that is the same.
  ast::Query* set_operation(ast::Query* left, ast::SetOperation::Kind kind, bool all,
                            const ast::Query* right);
  ast::Query* with_clauses(Start start, const ast::With* with, ast::Query* body,
                           ast::OrderItems* order_by, const ast::Limit* limit);

  void statement(Start start, const Token* name, ast::Statement::Node node);
  void request(ast::Request request) { script_.requests.push_back(std::move(request)); }

 private:
  SourceText::Ptr source_;
  ast::Script& script_;
  uint32_t end_ = 0;
};

}  // namespace frun
