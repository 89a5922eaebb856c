#include "core/sql/tree_builder.hpp"

#include "core/sql/diagnostic.hpp"

namespace frun {
namespace {

bool has_clauses(const ast::Query& query) {
  return query.with || !query.order_by.empty() || query.limit;
}

}  // namespace

ast::Name TreeBuilder::name(const Token* token) const {
  return {token->value, token->kind != TokenKind::Word, span_of(token)};
}

ast::Property TreeBuilder::property(const Token* key, const Token* value) const {
  return {name(key), SourceText::embedded(source_, value->value, value->anchors), span_of(value)};
}

ast::Type* TreeBuilder::type(Start start, ast::Type type) {
  type.span = span(start);
  return keep(std::move(type));
}

ast::Type* TreeBuilder::add_word(ast::Type* type, const std::string& word) const {
  type->name += " " + word;
  type->span.end = end_;
  return type;
}

ast::Constraint* TreeBuilder::constraint(Start start, ast::Constraint::Kind kind,
                                         const ast::Expr* value) {
  return keep(ast::Constraint{.kind = kind, .span = span(start), .value = value});
}

ast::Expr* TreeBuilder::expr(Start start, ast::Expr::Node node) {
  return keep(ast::Expr{std::move(node), span(start)});
}

ast::Expr* TreeBuilder::literal(const Token* token, ast::Literal::Kind kind) {
  return keep(ast::Expr{ast::Literal{kind, token->value}, span_of(token)});
}

ast::Expr* TreeBuilder::operation(Start start, std::string name, ast::Exprs args, bool negated) {
  return expr(start, ast::Operation{std::move(name), std::move(args), negated});
}

ast::Expr* TreeBuilder::row(Start start, ast::Exprs items) {
  return expr(start, ast::Constructor{ast::Constructor::Kind::Row, std::move(items)});
}

std::string TreeBuilder::operator_name(const Token* symbol) {
  if (symbol->value == "!=") return "<>";
  return symbol->value == "<=>" ? "is_not_distinct_from" : symbol->value;
}

ast::Expr* TreeBuilder::binary(const ast::Expr* left, const Token* symbol, const ast::Expr* right) {
  return operation(left, operator_name(symbol), {left, right});
}

ast::Expr* TreeBuilder::chain(ast::Expr* left, const Token* word, const ast::Expr* right) {
  auto* same = std::get_if<ast::Operation>(&left->node);
  if (!same || same->name != word->value) return binary(left, word, right);
  same->args.push_back(right);
  left->span.end = end_;
  return left;
}

ast::Expr* TreeBuilder::trim(Start start, const Token* side, const ast::Expr* characters,
                             const ast::Expr* text) {
  const auto string = [&](std::string value) {
    return expr(start, ast::Literal{ast::Literal::Kind::String, std::move(value)});
  };
  return operation(
      start, "trim",
      {string(side ? side->value : "both"), characters ? characters : string(" "), text});
}

ast::Source* TreeBuilder::source(Start start, ast::Source::Node node) {
  return keep(ast::Source{std::move(node), span(start)});
}

ast::Join* TreeBuilder::join(Start keywords, ast::Join::Kind kind) {
  return keep(ast::Join{.kind = kind, .keywords = span(keywords)});
}

ast::Source* TreeBuilder::joined(std::span<const JoinLink> chain) {
  ast::Source* left = chain.front().source;
  for (const JoinLink& link : chain.subspan(1)) {
    link.join->left = left;
    link.join->right = link.source;
    left = source(left, std::move(*link.join));
    left->span.end = link.source->span.end;
  }
  return left;
}

ast::Join* TreeBuilder::close_join(JoinChain& chain, const Token* word) {
  size_t open = chain.size() - 1;
  while (open > 0 && !chain[open].awaits_condition) --open;
  if (open == 0) throw DiagnosticError(span_of(word), "no JOIN before this takes a condition");
  chain[open] = {chain[open].join, joined(std::span(chain).subspan(open))};
  chain.resize(open + 1);
  return chain[open].join;
}

ast::Query* TreeBuilder::query(Start start, ast::Query::Body body) {
  return keep(ast::Query{std::move(body), span(start)});
}

ast::Query* TreeBuilder::whole_table(Start start, const Token* name) {
  return query(start, ast::Select{.items = {{expr(start, ast::Star{})}},
                                  .from = source(name, ast::NamedSource{this->name(name)})});
}

ast::Query* TreeBuilder::set_operation(ast::Query* left, ast::SetOperation::Kind kind, bool all,
                                       const ast::Query* right) {
  auto* same = std::get_if<ast::SetOperation>(&left->body);
  if (kind != ast::SetOperation::Kind::Union || !same || same->kind != kind || same->all != all ||
      has_clauses(*left)) {
    return query(left, ast::SetOperation{kind, all, {left, right}});
  }
  same->operands.push_back(right);
  left->span.end = end_;
  return left;
}

ast::Query* TreeBuilder::with_clauses(Start start, const ast::With* with, ast::Query* body,
                                      ast::OrderItems* order_by, const ast::Limit* limit) {
  ast::Query* result = has_clauses(*body) ? query(start, body) : body;
  result->span = span(start);
  result->with = with;
  result->order_by = take(order_by);
  result->limit = limit;
  return result;
}

void TreeBuilder::statement(Start start, const Token* name, ast::Statement::Node node) {
  script_.statements.push_back({this->name(name), std::move(node), span(start)});
}

}  // namespace frun
