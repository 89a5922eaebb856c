// One statement of Feldera's SQL. Actions only build the tree of ast.hpp.
//
// A terminal in capitals that follows the reserved words below is a keyword, spelled as it is
// named, and needs no other declaration. parser.cpp passes it as ID where it is used as a name.

%include {
#include "core/data/error.hpp"
#include "core/sql/automaton.hpp"
#include "core/sql/diagnostic.hpp"
#include "core/sql/tree_builder.hpp"

using namespace frun::ast;
using frun::Token;
using frun::TreeBuilder;

// Lemon's driver hands every hook all that it might need.
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-variable"
// Lemon leaves out the names of terminals otherwise.
#undef NDEBUG
#define YYNOERRORRECOVERY
#define Sql_ENGINEALWAYSONSTACK
}

%name Sql
%token_prefix TK_
%token_type {const Token*}
%extra_context {TreeBuilder* b}
%start_symbol statement

%stack_size 1000
%stack_overflow {
  throw frun::DiagnosticError(b->last_consumed(), "the statement is nested too deeply",
                              "move the inner parts into views of their own");
}
// Only accepted terminals are pushed.
%syntax_error { FRUN_UNREACHABLE(); }

// No text spells REQUEST: the parser pushes it before an ad-hoc statement.
%token REQUEST ID NUMBER STRING BINARY_STRING.
%token COMMA RP LP RB LB DOT ARROW NAMED_ARROW INFIX_CAST.
%token EQ NE LT LE GT GE NULL_SAFE_EQ PLUS DASH STAR SLASH PERCENT CONCAT.

// Reserved words, from SELECT to WITH.
%token SELECT FROM WHERE GROUP HAVING ORDER LIMIT UNION INTERSECT EXCEPT AS ON USING JOIN INNER
       LEFT RIGHT FULL OUTER CROSS NATURAL AND OR NOT IN NULL CASE WHEN THEN DISTINCT CREATE TABLE
       VALUES WITH.

// A rule marked [SHORT] yields to a longer one.
%nonassoc SHORT.
%left UNION EXCEPT MINUS.
%left INTERSECT.
%left OR.
%left AND.
%right NOT.
%left IS.
%left EQ NE LT LE GT GE NULL_SAFE_EQ.
%left PLUS DASH.
%left STAR SLASH PERCENT CONCAT.
%left AT.
%right SIGN.
%nonassoc RP TO IGNORE RESPECT.

%token_class comparison EQ|NE|LT|LE|GT|GE|NULL_SAFE_EQ.
%token_class rows_word ROW|ROWS.
// Stands for YEAR, DAYS and the like.
%token TIME_UNIT.

// Names

%type names {Names*}
names(A) ::= ID(N). { A = b->list(b->name(N)); }
names(A) ::= names(A) COMMA ID(N). { A->push_back(b->name(N)); }

%type name_list {Names*}
name_list(A) ::= LP names(N) RP. { A = N; }

%type name_list_opt {Names*}
name_list_opt(A) ::= . { A = nullptr; }
name_list_opt(A) ::= name_list(A).

%type name_or_list {Names*}
name_or_list(A) ::= ID(N). { A = b->list(b->name(N)); }
name_or_list(A) ::= name_list(A).

%type alias {Name*}
alias(A) ::= ID(N). { A = b->keep(b->name(N)); }
alias(A) ::= AS ID|STRING(N). { A = b->keep(b->name(N)); }

// Statements

statement ::= CREATE(S) TABLE if_not_exists(I) ID(N) LP table_elements(T) RP properties_opt(P). {
  T->if_not_exists = I;
  T->properties = b->take(P);
  b->statement(S, N, std::move(*T));
}
statement ::= CREATE(S) view_kind(K) VIEW ID(N) name_list_opt(C) properties_opt(P) AS query(Q). {
  b->statement(S, N, CreateView{K, b->take(C), b->take(P), Q});
}
statement ::= CREATE(S) INDEX ID(N) ON ID(R) name_list(C). {
  b->statement(S, N, CreateIndex{b->name(R), b->take(C)});
}
statement ::= CREATE(S) TYPE ID(N) AS type(T) nullability. { b->statement(S, N, CreateType{T}); }
statement ::= CREATE(S) TYPE ID(N) AS LP(L) fields(F) RP. {
  b->statement(S, N, CreateType{b->type(L, {.name = "row", .fields = b->take(F)})});
}
statement ::= CREATE(S) function_kind(K) if_not_exists ID(N) LP fields_opt(P) RP
              RETURNS type(T) nullability(U) function_body(E). {
  b->statement(S, N, CreateFunction{K, b->take(P), {b->name(N), T, *U}, E});
}
statement ::= DECLARE(S) RECURSIVE VIEW ID(N) LP fields(F) RP. {
  b->statement(S, N, DeclareRecursiveView{b->take(F)});
}
statement ::= LATENESS(S) ID(N) DOT ID(C) expr(E). {
  b->statement(S, N, SetLateness{b->name(C), E});
}
statement ::= SET(S) ID(N) EQ sum(E). { b->statement(S, N, SetOption{E}); }
statement ::= SET(S) ID(N) EQ ON(V). { b->statement(S, N, SetOption{b->expr(V, b->name(V))}); }

statement ::= REQUEST query(Q). { b->request({Q}); }
statement ::= REQUEST INSERT INTO ID(N) query(Q). { b->request({Q, b->name(N)}); }
statement ::= REQUEST INSERT INTO ID(N) name_list(C) query(Q). {
  b->request({Q, b->name(N), b->take(C)});
}

%type if_not_exists {bool}
if_not_exists(A) ::= . { A = false; }
if_not_exists(A) ::= IF NOT EXISTS. { A = true; }

%type view_kind {CreateView::Kind}
view_kind(A) ::= . { A = CreateView::Kind::Plain; }
view_kind(A) ::= LOCAL. { A = CreateView::Kind::Local; }
view_kind(A) ::= MATERIALIZED. { A = CreateView::Kind::Materialized; }

%type function_kind {CreateFunction::Kind}
function_kind(A) ::= FUNCTION. { A = CreateFunction::Kind::Scalar; }
function_kind(A) ::= AGGREGATE. { A = CreateFunction::Kind::Aggregate; }
function_kind(A) ::= LINEAR AGGREGATE. { A = CreateFunction::Kind::LinearAggregate; }

%type function_body {Expr*}
function_body(A) ::= . { A = nullptr; }
function_body(A) ::= AS expr(E). { A = E; }

%type properties_opt {Properties*}
properties_opt(A) ::= . { A = nullptr; }
properties_opt(A) ::= WITH LP properties(P) RP. { A = P; }

%type properties {Properties*}
properties(A) ::= STRING(K) EQ STRING(V). { A = b->list(b->property(K, V)); }
properties(A) ::= properties(A) COMMA STRING(K) EQ STRING(V). { A->push_back(b->property(K, V)); }

%type table_elements {CreateTable*}
table_elements(A) ::= column(C). { A = b->keep(CreateTable{.columns = {std::move(*C)}}); }
table_elements(A) ::= table_constraint(C). { A = b->keep(CreateTable{.constraints = {*C}}); }
table_elements(A) ::= table_elements(A) COMMA column(C). { A->columns.push_back(std::move(*C)); }
table_elements(A) ::= table_elements(A) COMMA table_constraint(C). { A->constraints.push_back(*C); }

%type table_constraint {Constraint*}
table_constraint(A) ::= PRIMARY(S) KEY name_list(C). {
  A = b->keep(Constraint{Constraint::Kind::PrimaryKey, b->span(S), b->take(C)});
}
table_constraint(A) ::= FOREIGN(S) KEY name_list(C) references. {
  A = b->keep(Constraint{Constraint::Kind::ForeignKey, b->span(S), b->take(C)});
}
references ::= REFERENCES ID name_list_opt.

%type column {Column*}
column(A) ::= ID(N) type(T). { A = b->keep(Column{b->name(N), T}); }
column(A) ::= column(A) column_constraint(C). { A->constraints.push_back(*C); }

%type column_constraint {Constraint*}
column_constraint(A) ::= NOT(S) NULL. { A = b->constraint(S, Constraint::Kind::NotNull); }
column_constraint(A) ::= NULL(S). { A = b->constraint(S, Constraint::Kind::Null); }
column_constraint(A) ::= PRIMARY(S) KEY. { A = b->constraint(S, Constraint::Kind::PrimaryKey); }
column_constraint(A) ::= FOREIGN(S) KEY references. {
  A = b->constraint(S, Constraint::Kind::ForeignKey);
}
column_constraint(A) ::= DEFAULT(S) sum(E). { A = b->constraint(S, Constraint::Kind::Default, E); }
column_constraint(A) ::= LATENESS(S) sum(E). {
  A = b->constraint(S, Constraint::Kind::Lateness, E);
}
column_constraint(A) ::= WATERMARK(S) sum(E). {
  A = b->constraint(S, Constraint::Kind::Watermark, E);
}
column_constraint(A) ::= INTERNED(S). { A = b->constraint(S, Constraint::Kind::Interned); }

// Types

%type fields_opt {Fields*}
fields_opt(A) ::= . { A = nullptr; }
fields_opt(A) ::= fields(A).

%type fields {Fields*}
fields(A) ::= ID(N) type(T) nullability(U). { A = b->list(Field{b->name(N), T, *U}); }
fields(A) ::= fields(A) COMMA ID(N) type(T) nullability(U). { A->push_back({b->name(N), T, *U}); }

%type nullability {std::optional<bool>*}
nullability(A) ::= . { A = b->keep(std::optional<bool>()); }
nullability(A) ::= nullability(A) INTERNED.
nullability(A) ::= NULL. { A = b->keep(std::optional(true)); }
nullability(A) ::= NOT NULL. { A = b->keep(std::optional(false)); }

%type type {Type*}
type(A) ::= sized_type(A).
type(A) ::= sized_type(T) WITHOUT TIME ZONE. { A = b->add_word(T, "without time zone"); }
type(A) ::= sized_type(T) WITH TIME ZONE. { A = b->add_word(T, "with time zone"); }
type(A) ::= INTERVAL(S) interval_units(T). { A = T; A->span = b->span(S); }
type(A) ::= type(T) ARRAY. { A = b->type(T, {.name = "array", .elements = {T}}); }
type(A) ::= MAP(S) LT type(K) COMMA type(V) GT. {
  A = b->type(S, {.name = "map", .elements = {K, V}});
}
type(A) ::= ROW(S) LP fields(F) RP. { A = b->type(S, {.name = "row", .fields = b->take(F)}); }

%type sized_type {Type*}
sized_type(A) ::= type_name(A).
sized_type(A) ::= type_name(A) LP NUMBER(P) RP. {
  A->parameters = {P->value};
  A->span = b->span(A);
}
sized_type(A) ::= type_name(A) LP NUMBER(P) COMMA NUMBER(S) RP. {
  A->parameters = {P->value, S->value};
  A->span = b->span(A);
}

%type type_name {Type*}
type_name(A) ::= ID(N). { A = b->type(N, {N->value}); }
type_name(A) ::= type_name(T) PRECISION|VARYING|UNSIGNED(W). { A = b->add_word(T, W->value); }

%type interval_units {Type*}
interval_units(A) ::= interval_unit(U). [SHORT] {
  A = b->type(U, {.name = "interval", .units = {b->name(U)}});
}
interval_units(A) ::= interval_unit(F) TO interval_unit(L). {
  A = b->type(F, {.name = "interval", .units = {b->name(F), b->name(L)}});
}

interval_unit(A) ::= TIME_UNIT(A).
interval_unit(A) ::= TIME_UNIT(A) LP NUMBER RP.
interval_unit(A) ::= TIME_UNIT(A) LP NUMBER COMMA NUMBER RP.

// Queries. Those in parentheses are kept apart from the rest, so that `((SELECT 1))` can stay a
// query until what follows shows that the outer parentheses belong to an expression or a join.

%type query {Query*}
query(A) ::= bare_query(A).
query(A) ::= paren_query(A).

%type paren_query {Query*}
paren_query(A) ::= LP(S) bare_query(Q) RP. { A = Q; A->span = b->span(S); }
paren_query(A) ::= LP(S) paren_query(Q) RP. { A = Q; A->span = b->span(S); }

%type bare_query {Query*}
bare_query(A) ::= query_body(A).
bare_query(A) ::= operand(Q) order_by(O) limit_opt(L). { A = b->with_clauses(Q, nullptr, Q, O, L); }
bare_query(A) ::= operand(Q) limit(L). { A = b->with_clauses(Q, nullptr, Q, nullptr, L); }
bare_query(A) ::= WITH(S) with(W) operand(Q) order_by_opt(O) limit_opt(L). {
  A = b->with_clauses(S, W, Q, O, L);
}

%type with {With*}
with(A) ::= common_table(T). { A = b->keep(With{false, {std::move(*T)}}); }
with(A) ::= RECURSIVE common_table(T). { A = b->keep(With{true, {std::move(*T)}}); }
with(A) ::= with(A) COMMA common_table(T). { A->tables.push_back(std::move(*T)); }

%type common_table {CommonTable*}
common_table(A) ::= ID(N) name_list_opt(C) AS paren_query(Q). {
  A = b->keep(CommonTable{b->name(N), b->take(C), Q});
}

%type operand {Query*}
operand(A) ::= query_body(A).
operand(A) ::= paren_query(A).

%type query_body {Query*}
query_body(A) ::= select(A).
query_body(A) ::= VALUES(S) exprs(R). { A = b->query(S, Values{b->take(R)}); }
query_body(A) ::= VALUE(S) value_rows(R). { A = b->query(S, Values{b->take(R)}); }
query_body(A) ::= TABLE(S) ID(N). { A = b->whole_table(S, N); }
query_body(A) ::= operand(L) UNION set_all(K) operand(R). {
  A = b->set_operation(L, SetOperation::Kind::Union, K, R);
}
query_body(A) ::= operand(L) INTERSECT set_all(K) operand(R). {
  A = b->set_operation(L, SetOperation::Kind::Intersect, K, R);
}
query_body(A) ::= operand(L) EXCEPT|MINUS set_all(K) operand(R). {
  A = b->set_operation(L, SetOperation::Kind::Except, K, R);
}

%type select {Query*}
select(A) ::= SELECT(S) select_head(H) items(I) from(F) where(W) group_by(G) having(V)
              windows_opt(N) qualify(Q). {
  A = b->query(S, Select{H->distinct, H->distinct_on, b->take(I), F, W, G, V, b->take(N), Q});
}

// After VALUE, which is also a common name, rows need their parentheses.
%type value_rows {Exprs*}
value_rows(A) ::= LP(S) exprs(I) RP. { A = b->list<const Expr*>(b->row(S, b->take(I))); }
value_rows(A) ::= value_rows(A) COMMA LP(S) exprs(I) RP. { A->push_back(b->row(S, b->take(I))); }

%type set_all {bool}
set_all(A) ::= . { A = false; }
set_all(A) ::= DISTINCT. { A = false; }
set_all(A) ::= ALL. { A = true; }

%type distinct {bool}
distinct(A) ::= . { A = false; }
distinct(A) ::= ALL. { A = false; }
distinct(A) ::= DISTINCT. { A = true; }

%type select_head {Select*}
select_head(A) ::= distinct(D). { A = b->keep(Select{D}); }
select_head(A) ::= DISTINCT ON LP exprs(E) RP. { A = b->keep(Select{true, b->take(E)}); }

%type items {Items*}
items(A) ::= item(I). { A = b->list(*I); }
items(A) ::= items(A) COMMA item(I). { A->push_back(*I); }

%type item {Item*}
item(A) ::= star(E). { A = b->keep(Item{E}); }
item(A) ::= expr(E). { A = b->keep(Item{E}); }
item(A) ::= expr(E) alias(N). { A = b->keep(Item{E, N}); }

%type star {Expr*}
star(A) ::= STAR(S) star_options(O). { A = b->expr(S, std::move(*O)); }
star(A) ::= term(Q) DOT STAR star_options(O). { O->qualifier = Q; A = b->expr(Q, std::move(*O)); }

%type star_options {Star*}
star_options(A) ::= excluded(E). { A = b->keep(Star{.excluded = b->take(E)}); }
star_options(A) ::= excluded(E) REPLACE LP items(R) RP. {
  A = b->keep(Star{.excluded = b->take(E), .replaced = b->take(R)});
}

%type excluded {std::vector<Star::Column>*}
excluded(A) ::= . [SHORT] { A = nullptr; }
excluded(A) ::= EXCLUDE|EXCEPT LP star_columns(C) RP. { A = C; }

%type star_columns {std::vector<Star::Column>*}
star_columns(A) ::= star_column(C). { A = b->list(*C); }
star_columns(A) ::= star_columns(A) COMMA star_column(C). { A->push_back(*C); }

%type star_column {Star::Column*}
star_column(A) ::= ID(N). { A = b->keep(Star::Column{nullptr, b->name(N)}); }
star_column(A) ::= ID(T) DOT ID(N). { A = b->keep(Star::Column{b->keep(b->name(T)), b->name(N)}); }

%type where {Expr*}
where(A) ::= . { A = nullptr; }
where(A) ::= WHERE expr(E). { A = E; }

%type group_by {GroupBy*}
group_by(A) ::= . { A = nullptr; }
group_by(A) ::= GROUP BY ALL. { A = b->keep(GroupBy{}); }
group_by(A) ::= GROUP BY distinct(D) group_items(I). { A = b->keep(GroupBy{b->take(I), D}); }

%type group_items {Exprs*}
group_items(A) ::= group_item(E). { A = b->list<const Expr*>(E); }
group_items(A) ::= group_items(A) COMMA group_item(E). { A->push_back(E); }

%type group_item {Expr*}
group_item(A) ::= expr(A).
group_item(A) ::= CUBE(S) LP exprs(I) RP. {
  A = b->expr(S, Constructor{Constructor::Kind::Cube, b->take(I)});
}
group_item(A) ::= ROLLUP(S) LP exprs(I) RP. {
  A = b->expr(S, Constructor{Constructor::Kind::Rollup, b->take(I)});
}
group_item(A) ::= GROUPING(S) SETS LP group_items(I) RP. {
  A = b->expr(S, Constructor{Constructor::Kind::GroupingSets, b->take(I)});
}

%type having {Expr*}
having(A) ::= . { A = nullptr; }
having(A) ::= HAVING expr(E). { A = E; }

%type qualify {Expr*}
qualify(A) ::= . { A = nullptr; }
qualify(A) ::= QUALIFY expr(E). { A = E; }

%type order_by_opt {OrderItems*}
order_by_opt(A) ::= . { A = nullptr; }
order_by_opt(A) ::= order_by(A).

%type order_by {OrderItems*}
order_by(A) ::= ORDER BY order_items(O). { A = O; }
order_by(A) ::= ORDER BY ALL direction(D). { A = b->list(*D); }

%type order_items {OrderItems*}
order_items(A) ::= expr(E) direction(D). { D->expr = E; A = b->list(*D); }
order_items(A) ::= order_items(A) COMMA expr(E) direction(D). { D->expr = E; A->push_back(*D); }

%type direction {OrderItem*}
direction(A) ::= descending(D). { A = b->keep(OrderItem{nullptr, D}); }
direction(A) ::= descending(D) NULLS FIRST. { A = b->keep(OrderItem{nullptr, D, true}); }
direction(A) ::= descending(D) NULLS LAST. { A = b->keep(OrderItem{nullptr, D, false}); }

%type descending {bool}
descending(A) ::= . { A = false; }
descending(A) ::= ASC. { A = false; }
descending(A) ::= DESC. { A = true; }

%type limit_opt {Limit*}
limit_opt(A) ::= . { A = nullptr; }
limit_opt(A) ::= limit(A).

%type limit {Limit*}
limit(A) ::= count(C). { A = b->keep(Limit{C}); }
limit(A) ::= offset(O). { A = b->keep(Limit{nullptr, O}); }
limit(A) ::= count(C) offset(O). { A = b->keep(Limit{C, O}); }
limit(A) ::= offset(O) count(C). { A = b->keep(Limit{C, O}); }
limit(A) ::= LIMIT sum(O) COMMA sum(C). { A = b->keep(Limit{C, O}); }
limit(A) ::= LIMIT sum(O) COMMA ALL. { A = b->keep(Limit{nullptr, O}); }

%type count {Expr*}
count(A) ::= LIMIT sum(E). { A = E; }
count(A) ::= LIMIT ALL. { A = nullptr; }
count(A) ::= FETCH FIRST|NEXT NUMBER(N) rows_word ONLY. {
  A = b->literal(N, Literal::Kind::Number);
}
count(A) ::= FETCH(S) FIRST|NEXT rows_word ONLY. {
  A = b->expr(S, Literal{Literal::Kind::Number, "1"});
}

%type offset {Expr*}
offset(A) ::= OFFSET sum(E). { A = E; }
offset(A) ::= OFFSET sum(E) rows_word. { A = E; }

// FROM

%type from {Source*}
from(A) ::= . { A = nullptr; }
from(A) ::= FROM sources(S). { A = b->joined(*S); }

%type sources {TreeBuilder::JoinChain*}
sources(A) ::= source(S). { A = b->list(TreeBuilder::JoinLink{nullptr, S}); }
sources(A) ::= sources(A) conditioned_join(J) source(R). { A->push_back({J, R, true}); }
sources(A) ::= sources(A) ON(S) expr(E). { b->close_join(*A, S)->on = E; }
sources(A) ::= sources(A) USING(S) name_list(C). {
  b->close_join(*A, S)->using_columns = b->take(C);
}
sources(A) ::= sources(A) plain_join(J) source(R). { A->push_back({J, R}); }
sources(A) ::= sources(A) asof_join(J) source(R) MATCH_CONDITION expr(M) ON expr(E). {
  J->match_condition = M;
  J->on = E;
  A->push_back({J, R});
}

%type conditioned_join {Join*}
conditioned_join(A) ::= JOIN(S). { A = b->join(S, Join::Kind::Inner); }
conditioned_join(A) ::= INNER(S) JOIN. { A = b->join(S, Join::Kind::Inner); }
conditioned_join(A) ::= LEFT(S) outer JOIN. { A = b->join(S, Join::Kind::Left); }
conditioned_join(A) ::= RIGHT(S) outer JOIN. { A = b->join(S, Join::Kind::Right); }
conditioned_join(A) ::= FULL(S) outer JOIN. { A = b->join(S, Join::Kind::Full); }
conditioned_join(A) ::= SEMI(S) JOIN. { A = b->join(S, Join::Kind::Semi); }
conditioned_join(A) ::= LEFT(S) SEMI JOIN. { A = b->join(S, Join::Kind::Semi); }
conditioned_join(A) ::= ANTI(S) JOIN. { A = b->join(S, Join::Kind::Anti); }
conditioned_join(A) ::= LEFT(S) ANTI JOIN. { A = b->join(S, Join::Kind::Anti); }
outer ::= .
outer ::= OUTER.

%type plain_join {Join*}
plain_join(A) ::= COMMA(S). { A = b->join(S, Join::Kind::Cross); }
plain_join(A) ::= CROSS(S) JOIN. { A = b->join(S, Join::Kind::Cross); }
plain_join(A) ::= NATURAL conditioned_join(J). { A = J; A->natural = true; }
plain_join(A) ::= CROSS(S) APPLY. { A = b->join(S, Join::Kind::Cross); A->apply = true; }
plain_join(A) ::= OUTER(S) APPLY. { A = b->join(S, Join::Kind::Left); A->apply = true; }

%type asof_join {Join*}
asof_join(A) ::= ASOF(S) JOIN. { A = b->join(S, Join::Kind::Inner); }
asof_join(A) ::= LEFT(S) ASOF JOIN. { A = b->join(S, Join::Kind::Left); }

%type source {Source*}
source(A) ::= unnamed_source(A).
source(A) ::= unnamed_source(A) alias(N) name_list_opt(C). {
  A->alias = N;
  if (C) A->column_aliases = b->take(C);
}

%type unnamed_source {Source*}
unnamed_source(A) ::= ID(N). { A = b->source(N, NamedSource{b->name(N)}); }
unnamed_source(A) ::= ID(N) LP fields(F) RP. {
  A = b->source(N, NamedSource{b->name(N), b->take(F)});
}
unnamed_source(A) ::= LP sources(S) RP. { A = b->joined(*S); }
unnamed_source(A) ::= computed_source(A).
unnamed_source(A) ::= LATERAL(S) computed_source(C). {
  A = C;
  A->lateral = true;
  A->span = b->span(S);
}
unnamed_source(A) ::= unnamed_source(I) PIVOT(S) LP items(G)
                      FOR name_or_list(X) IN LP items(V) RP RP. {
  A = b->source(S, Pivot{I, b->take(G), b->take(X), b->take(V)});
}
unnamed_source(A) ::= unnamed_source(I) UNPIVOT(S) include_nulls(N) LP name_or_list(M)
                      FOR name_or_list(X) IN LP unpivot_values(V) RP RP. {
  A = b->source(S, Unpivot{I, N, b->take(M), b->take(X), b->take(V)});
}

%type computed_source {Source*}
computed_source(A) ::= paren_query(Q). [SHORT] { A = b->source(Q, DerivedSource{Q}); }
computed_source(A) ::= UNNEST(S) LP exprs(E) RP. { A = b->source(S, Unnest{b->take(E)}); }
computed_source(A) ::= UNNEST(S) LP exprs(E) RP WITH ORDINALITY. {
  A = b->source(S, Unnest{b->take(E), true});
}
computed_source(A) ::= ID(N) LP arguments(E) RP. {
  A = b->source(N, TableFunction{b->name(N), b->take(E)});
}
computed_source(A) ::= TABLE(S) LP ID(N) LP arguments(E) RP RP. {
  A = b->source(S, TableFunction{b->name(N), b->take(E)});
}

%type include_nulls {bool}
include_nulls(A) ::= . { A = false; }
include_nulls(A) ::= EXCLUDE|EXCLUDING NULLS. { A = false; }
include_nulls(A) ::= INCLUDE|INCLUDING NULLS. { A = true; }

%type unpivot_values {std::vector<Unpivot::Value>*}
unpivot_values(A) ::= name_or_list(C) unpivot_label(L). {
  A = b->list(Unpivot::Value{b->take(C), L});
}
unpivot_values(A) ::= unpivot_values(A) COMMA name_or_list(C) unpivot_label(L). {
  A->push_back({b->take(C), L});
}

%type unpivot_label {Expr*}
unpivot_label(A) ::= . { A = nullptr; }
unpivot_label(A) ::= AS sum(E). { A = E; }

// Expressions: an `expr` is logic and comparisons over sums, and a `sum` arithmetic over terms.

%type exprs {Exprs*}
exprs(A) ::= expr(E). { A = b->list<const Expr*>(E); }
exprs(A) ::= exprs(A) COMMA expr(E). { A->push_back(E); }

%type exprs_opt {Exprs*}
exprs_opt(A) ::= . { A = nullptr; }
exprs_opt(A) ::= exprs(A).

%type expr_opt {Expr*}
expr_opt(A) ::= . { A = nullptr; }
expr_opt(A) ::= expr(A).

%type not {bool}
not(A) ::= . { A = false; }
not(A) ::= NOT. { A = true; }

%type expr {Expr*}
expr(A) ::= sum(A).
expr(A) ::= expr(L) OR(O) expr(R). { A = b->chain(L, O, R); }
expr(A) ::= expr(L) AND(O) expr(R). { A = b->chain(L, O, R); }
expr(A) ::= NOT(S) expr(E). { A = b->operation(S, "not", {E}); }
expr(A) ::= expr(E) IS not(N) NULL|TRUE|FALSE|UNKNOWN(W). {
  A = b->operation(E, "is_" + W->value, {E}, N);
}
expr(A) ::= expr(L) IS not(N) DISTINCT FROM expr(R). [EQ] {
  A = b->operation(L, "is_not_distinct_from", {L, R}, !N);
}
expr(A) ::= expr(L) comparison(O) expr(R). { A = b->binary(L, O, R); }
expr(A) ::= expr(L) comparison(O) all(K) paren_query(Q). {
  const auto kind = K ? Subquery::Kind::All : Subquery::Kind::Any;
  A = b->expr(L, Subquery{kind, Q, L, b->operator_name(O)});
}
expr(A) ::= expr(L) comparison(O) all(K) LP exprs(I) RP. {
  A = b->expr(L, Quantified{L, b->operator_name(O), K, b->take(I)});
}
expr(A) ::= sum(E) not(N) IN paren_query(Q). {
  A = b->expr(E, Subquery{Subquery::Kind::Any, Q, E, "=", N});
}
expr(A) ::= sum(E) not(N) IN LP exprs(I) RP. {
  A = b->expr(E, Quantified{E, "=", false, b->take(I), N});
}
expr(A) ::= sum(E) not(N) between(K) sum(L) AND sum(H). { A = b->operation(E, K, {E, L, H}, N); }
expr(A) ::= sum(E) not(N) RLIKE(O) sum(P). { A = b->operation(E, O->value, {E, P}, N); }
expr(A) ::= sum(E) not(N) LIKE|ILIKE(O) sum(P). { A = b->operation(E, O->value, {E, P}, N); }
expr(A) ::= sum(E) not(N) LIKE|ILIKE(O) sum(P) ESCAPE sum(C). {
  A = b->operation(E, O->value, {E, P, C}, N);
}
expr(A) ::= sum(E) not(N) SIMILAR TO sum(P). { A = b->operation(E, "similar to", {E, P}, N); }
expr(A) ::= sum(L) OVERLAPS|CONTAINS|EQUALS|PRECEDES|SUCCEEDS(O) sum(R). { A = b->binary(L, O, R); }
expr(A) ::= sum(L) IMMEDIATELY PRECEDES|SUCCEEDS(O) sum(R). {
  A = b->operation(L, "immediately_" + O->value, {L, R});
}

%type all {bool}
all(A) ::= ANY|SOME. { A = false; }
all(A) ::= ALL. { A = true; }

%type between {const char*}
between(A) ::= BETWEEN. { A = "between"; }
between(A) ::= BETWEEN ASYMMETRIC. { A = "between"; }
between(A) ::= BETWEEN SYMMETRIC. { A = "between symmetric"; }

%type sum {Expr*}
sum(A) ::= term(A).
sum(A) ::= PLUS|DASH(O) sum(E). [SIGN] { A = b->operation(O, O->value, {E}); }
sum(A) ::= sum(L) PLUS|DASH(O) sum(R). { A = b->binary(L, O, R); }
sum(A) ::= sum(L) STAR|SLASH|PERCENT|CONCAT(O) sum(R). { A = b->binary(L, O, R); }
sum(A) ::= sum(L) AT TIME ZONE sum(R). { A = b->operation(L, "at time zone", {L, R}); }

%type term {Expr*}
term(A) ::= ID(N). { A = b->expr(N, b->name(N)); }
term(A) ::= term(E) DOT ID(N). { A = b->expr(E, Member{E, b->name(N)}); }
term(A) ::= term(E) LB expr(I) RB. { A = b->operation(E, "[]", {E, I}); }
term(A) ::= term(E) INFIX_CAST type(T). { A = b->expr(E, Cast{E, T}); }
term(A) ::= LP(S) expr(E) RP. { A = E; A->span = b->span(S); }
term(A) ::= LP(S) expr(E) RP interval_units(T). { A = b->expr(S, TimeDifference{E, T}); }
term(A) ::= call(A).

term(A) ::= NULL(T). { A = b->literal(T, Literal::Kind::Null); }
term(A) ::= TRUE|FALSE(T). { A = b->literal(T, Literal::Kind::Boolean); }
term(A) ::= NUMBER(T). { A = b->literal(T, Literal::Kind::Number); }
term(A) ::= BINARY_STRING(T). { A = b->literal(T, Literal::Kind::Binary); }
term(A) ::= string(A).
term(A) ::= ID(N) string(V). { A = b->expr(N, TypedLiteral{b->type(N, {N->value}), V}); }
term(A) ::= ID(N) WITH TIME ZONE string(V). {
  A = b->expr(N, TypedLiteral{b->type(N, {N->value + " with time zone"}), V});
}
term(A) ::= INTERVAL(S) interval_value(V) interval_units(T). { A = b->expr(S, TypedLiteral{T, V}); }

%type string {Expr*}
string(A) ::= STRING(T). { A = b->literal(T, Literal::Kind::String); }

%type interval_value {Expr*}
interval_value(A) ::= string(A).
interval_value(A) ::= NUMBER(T). { A = b->literal(T, Literal::Kind::Number); }
interval_value(A) ::= ID(N). { A = b->expr(N, b->name(N)); }
interval_value(A) ::= ID(T) DOT ID(N). {
  A = b->expr(T, Member{b->expr(T, b->name(T)), b->name(N)});
}
interval_value(A) ::= LP expr(E) RP. { A = E; }
interval_value(A) ::= PLUS|DASH(O) interval_value(E). { A = b->operation(O, O->value, {E}); }

term(A) ::= CASE(S) expr_opt(E) branches(W) END. { A = b->expr(S, Case{E, b->take(W)}); }
term(A) ::= CASE(S) expr_opt(E) branches(W) ELSE expr(O) END. {
  A = b->expr(S, Case{E, b->take(W), O});
}

%type branches {std::vector<Case::Branch>*}
branches(A) ::= WHEN exprs(W) THEN expr(T). { A = b->list(Case::Branch{b->take(W), T}); }
branches(A) ::= branches(A) WHEN exprs(W) THEN expr(T). { A->push_back({b->take(W), T}); }

term(A) ::= paren_query(Q). [SHORT] { A = b->expr(Q, Subquery{Subquery::Kind::Scalar, Q}); }
term(A) ::= EXISTS(S) paren_query(Q). { A = b->expr(S, Subquery{Subquery::Kind::Exists, Q}); }
term(A) ::= ARRAY(S) paren_query(Q). { A = b->expr(S, Subquery{Subquery::Kind::Array, Q}); }
term(A) ::= MAP(S) paren_query(Q). { A = b->expr(S, Subquery{Subquery::Kind::Map, Q}); }

term(A) ::= LP(S) RP. { A = b->row(S, {}); }
term(A) ::= LP(S) expr(E) COMMA exprs(I) RP. {
  I->insert(I->begin(), E);
  A = b->row(S, b->take(I));
}
term(A) ::= ROW(S) LP row_items(I) RP. { A = b->row(S, b->take(I)); }
term(A) ::= ARRAY(S) collection(I). {
  A = b->expr(S, Constructor{Constructor::Kind::Array, b->take(I)});
}
term(A) ::= MAP(S) collection(I). {
  A = b->expr(S, Constructor{Constructor::Kind::Map, b->take(I)});
}

%type row_items {Exprs*}
row_items(A) ::= row_item(E). { A = b->list<const Expr*>(E); }
row_items(A) ::= row_items(A) COMMA row_item(E). { A->push_back(E); }

%type row_item {Expr*}
row_item(A) ::= star(A).
row_item(A) ::= expr(A).
row_item(A) ::= expr(E) alias(N). { A = b->expr(E, NamedArgument{*N, E}); }

%type collection {Exprs*}
collection(A) ::= LB exprs_opt(I) RB. { A = I; }
collection(A) ::= LP exprs_opt(I) RP. { A = I; }

// Calls with keywords inside

term(A) ::= CAST(S) LP expr(E) AS type(T) RP. { A = b->expr(S, Cast{E, T}); }
term(A) ::= TRY_CAST|SAFE_CAST(S) LP expr(E) AS type(T) RP. { A = b->expr(S, Cast{E, T, true}); }
term(A) ::= EXTRACT(S) LP ID(U) FROM expr(E) RP. {
  A = b->operation(S, S->value, {b->keyword(U), E});
}
term(A) ::= FLOOR|CEIL|CEILING(S) LP exprs(E) RP. { A = b->operation(S, S->value, b->take(E)); }
term(A) ::= FLOOR|CEIL|CEILING(S) LP expr(E) TO ID(U) RP. {
  A = b->operation(S, S->value, {E, b->keyword(U)});
}
term(A) ::= POSITION(S) LP sum(N) IN sum(E) RP. { A = b->operation(S, S->value, {N, E}); }
term(A) ::= LEFT|RIGHT(S) LP exprs(E) RP. { A = b->operation(S, S->value, b->take(E)); }
term(A) ::= SUBSTRING(S) LP exprs(E) RP. { A = b->operation(S, S->value, b->take(E)); }
term(A) ::= SUBSTRING(S) LP expr(E) from_for(R) RP. {
  R->insert(R->begin(), E);
  A = b->operation(S, S->value, b->take(R));
}
term(A) ::= OVERLAY(S) LP expr(E) PLACING expr(P) from_for(R) RP. {
  R->insert(R->begin(), {E, P});
  A = b->operation(S, S->value, b->take(R));
}
term(A) ::= TRIM(S) LP expr(E) RP. { A = b->trim(S, nullptr, nullptr, E); }
term(A) ::= TRIM(S) LP expr_opt(C) FROM expr(E) RP. { A = b->trim(S, nullptr, C, E); }
term(A) ::= TRIM(S) LP BOTH|LEADING|TRAILING(W) expr(E) RP. { A = b->trim(S, W, nullptr, E); }
term(A) ::= TRIM(S) LP BOTH|LEADING|TRAILING(W) expr_opt(C) FROM expr(E) RP. {
  A = b->trim(S, W, C, E);
}

%type from_for {Exprs*}
from_for(A) ::= FROM expr(F). { A = b->keep(Exprs{F}); }
from_for(A) ::= FROM expr(F) FOR expr(N). { A = b->keep(Exprs{F, N}); }

// Other calls

%type call {Expr*}
call(A) ::= ID(N) LP call_arguments(C) RP null_treatment(T) within(I) filter(F) over(W). {
  C->name = b->name(N);
  if (*T) C->ignore_nulls = *T;
  if (I && !I->order_by.empty()) C->order_by = I->order_by;
  if (I) C->within_distinct = I->within_distinct;
  C->filter = F;
  C->over = W;
  A = b->expr(N, std::move(*C));
}
// A sole argument that is a query needs no parentheses of its own.
call(A) ::= ID(N) LP select(Q) RP. {
  A = b->expr(N, Call{b->name(N), {b->expr(Q, Subquery{Subquery::Kind::Scalar, Q})}});
}

%type call_arguments {Call*}
call_arguments(A) ::= . { A = b->keep(Call{}); }
call_arguments(A) ::= distinct(D) arguments(E) null_treatment(T) order_by_opt(O). {
  A = b->keep(Call{{}, b->take(E), D, *T, b->take(O)});
}

%type arguments {Exprs*}
arguments(A) ::= argument(E). { A = b->list<const Expr*>(E); }
arguments(A) ::= arguments(A) COMMA argument(E). { A->push_back(E); }

%type argument {Expr*}
argument(A) ::= expr(A).
argument(A) ::= star(A).
argument(A) ::= term(P) ARROW expr(E). { A = b->expr(P, Lambda{P, E}); }
argument(A) ::= ID(N) NAMED_ARROW argument(E). { A = b->expr(N, NamedArgument{b->name(N), E}); }
argument(A) ::= TABLE(S) ID(N). {
  A = b->expr(S, Subquery{Subquery::Kind::Table, b->whole_table(S, N)});
}

%type null_treatment {std::optional<bool>*}
null_treatment(A) ::= . [SHORT] { A = b->keep(std::optional<bool>()); }
null_treatment(A) ::= IGNORE NULLS. { A = b->keep(std::optional(true)); }
null_treatment(A) ::= RESPECT NULLS. { A = b->keep(std::optional(false)); }

%type within {Call*}
within(A) ::= . { A = nullptr; }
within(A) ::= WITHIN GROUP LP order_by(O) RP. { A = b->keep(Call{.order_by = b->take(O)}); }
within(A) ::= WITHIN DISTINCT LP exprs(E) RP. { A = b->keep(Call{.within_distinct = b->take(E)}); }

%type filter {Expr*}
filter(A) ::= . { A = nullptr; }
filter(A) ::= FILTER LP WHERE expr(E) RP. { A = E; }

// Windows

%type over {Window*}
over(A) ::= . { A = nullptr; }
over(A) ::= OVER ID(N). { A = b->keep(Window{b->keep(b->name(N))}); }
over(A) ::= OVER window(W). { A = W; }

%type windows_opt {std::vector<NamedWindow>*}
windows_opt(A) ::= . { A = nullptr; }
windows_opt(A) ::= WINDOW windows(W). { A = W; }

%type windows {std::vector<NamedWindow>*}
windows(A) ::= ID(N) AS window(W). { A = b->list(NamedWindow{b->name(N), W}); }
windows(A) ::= windows(A) COMMA ID(N) AS window(W). { A->push_back({b->name(N), W}); }

%type window {Window*}
window(A) ::= LP base_window(N) partition_by(P) order_by_opt(O) frame(F) RP. {
  A = b->keep(Window{N, b->take(P), b->take(O), F});
}

%type base_window {Name*}
base_window(A) ::= . { A = nullptr; }
base_window(A) ::= ID(N). { A = b->keep(b->name(N)); }

%type partition_by {Exprs*}
partition_by(A) ::= . { A = nullptr; }
partition_by(A) ::= PARTITION BY exprs(E). { A = E; }

%type frame {Frame*}
frame(A) ::= . { A = nullptr; }
frame(A) ::= frame_unit(U) bound(S) exclusion(X). { A = b->keep(Frame{U, *S, {}, X}); }
frame(A) ::= frame_unit(U) BETWEEN bound(S) AND bound(E) exclusion(X). {
  A = b->keep(Frame{U, *S, *E, X});
}

%type frame_unit {Frame::Unit}
frame_unit(A) ::= ROWS. { A = Frame::Unit::Rows; }
frame_unit(A) ::= RANGE. { A = Frame::Unit::Range; }
frame_unit(A) ::= GROUPS. { A = Frame::Unit::Groups; }

%type exclusion {Frame::Exclusion}
exclusion(A) ::= . { A = Frame::Exclusion::None; }
exclusion(A) ::= EXCLUDE NO OTHERS. { A = Frame::Exclusion::None; }
exclusion(A) ::= EXCLUDE CURRENT ROW. { A = Frame::Exclusion::CurrentRow; }
exclusion(A) ::= EXCLUDE GROUP. { A = Frame::Exclusion::Group; }
exclusion(A) ::= EXCLUDE TIES. { A = Frame::Exclusion::Ties; }

%type bound {FrameBound*}
bound(A) ::= CURRENT ROW. { A = b->keep(FrameBound{}); }
bound(A) ::= bound_offset(E) PRECEDING. { A = b->keep(FrameBound{FrameBound::Kind::Preceding, E}); }
bound(A) ::= bound_offset(E) FOLLOWING. { A = b->keep(FrameBound{FrameBound::Kind::Following, E}); }

%type bound_offset {Expr*}
bound_offset(A) ::= UNBOUNDED. { A = nullptr; }
bound_offset(A) ::= sum(A).

%code {
namespace frun {

std::span<const char* const> Automaton::terminal_names() { return {yyTokenName, YYNTOKEN}; }

Automaton::Automaton(TreeBuilder& builder)
    : builder_(builder), parser_(std::make_unique_for_overwrite<yyParser>()) {
  SqlInit(parser_.get(), &builder);
}

Automaton::~Automaton() = default;

// Runs the parser's tables without its actions, on states laid over its stack.
bool Automaton::accepts(std::initializer_list<Terminal> terminals) const {
  const yyStackEntry* below = parser_->yytos;
  std::vector<YYACTIONTYPE> above;
  const auto top = [&] { return above.empty() ? below->stateno : above.back(); };
  for (const Terminal terminal : terminals) {
    YYACTIONTYPE action = 0;
    while ((action = yy_find_shift_action(terminal, top())) >= YY_MIN_REDUCE) {
      const int rule = action - YY_MIN_REDUCE;
      for (int popped = yyRuleInfoNRhs[rule]; popped < 0; ++popped) {
        above.empty() ? void(--below) : above.pop_back();
      }
      above.push_back(yy_find_reduce_action(top(), yyRuleInfoLhs[rule]));
    }
    if (action > YY_MAX_SHIFTREDUCE) return action == YY_ACCEPT_ACTION;
    above.push_back(action > YY_MAX_SHIFT ? action + YY_MIN_REDUCE - YY_MIN_SHIFTREDUCE : action);
  }
  return true;
}

void Automaton::push(Terminal terminal, const Token& token) {
  Sql(parser_.get(), terminal, &token);
  builder_.consumed(token);
}

}  // namespace frun
}
