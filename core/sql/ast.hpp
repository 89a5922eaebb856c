#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/sql/source_text.hpp"

// The syntax tree: what was written, with nothing resolved. A Script owns every node, and a null
// pointer is a part that was left out. Chains of AND, OR and UNION are flat. Other chains, such as
// a + b + c, are as deep as they are long, so whatever walks the tree must bound its depth.

namespace frun::ast {

struct Expr;
struct Query;
struct Source;
struct Type;
using Exprs = std::vector<const Expr*>;

/// In lower case unless it was quoted.
struct Name {
  std::string text;
  bool quoted = false;
  Span span;
};
using Names = std::vector<Name>;

// Types

/// A field of a ROW or a user's type, a parameter, or a column of a recursive view.
struct Field {
  Name name;
  const Type* type = nullptr;
  std::optional<bool> nullable;
};
using Fields = std::vector<Field>;

struct Type {
  /// Its words, such as "character varying", "row" or "interval".
  std::string name;
  /// Length, or precision and scale.
  std::vector<std::string> parameters;
  /// Of an INTERVAL: its first unit and its last, if that differs.
  Names units;
  /// Of an ARRAY or a MAP.
  std::vector<const Type*> elements;
  Fields fields;
  Span span;
};

// Expressions

/// An expression with the name that it is given, if any.
struct Item {
  const Expr* expr = nullptr;
  const Name* alias = nullptr;
};
using Items = std::vector<Item>;

struct OrderItem {
  /// Null in ORDER BY ALL.
  const Expr* expr = nullptr;
  bool descending = false;
  std::optional<bool> nulls_first;
};
using OrderItems = std::vector<OrderItem>;

struct FrameBound {
  enum class Kind : uint8_t { Preceding, CurrentRow, Following };
  Kind kind = Kind::CurrentRow;
  /// Null for UNBOUNDED.
  const Expr* offset = nullptr;
};

struct Frame {
  enum class Unit : uint8_t { Rows, Range, Groups };
  enum class Exclusion : uint8_t { None, CurrentRow, Group, Ties };
  Unit unit = Unit::Range;
  FrameBound start;
  FrameBound end;
  Exclusion exclusion = Exclusion::None;
};

struct Window {
  /// The named window that this one extends.
  const Name* base = nullptr;
  Exprs partition_by;
  OrderItems order_by;
  const Frame* frame = nullptr;
};

struct Literal {
  enum class Kind : uint8_t { Null, Boolean, Number, String, Binary };
  Kind kind = Kind::Null;
  std::string text;
};

/// DATE '2024-01-31', or INTERVAL `value` DAY.
struct TypedLiteral {
  const Type* type = nullptr;
  const Expr* value = nullptr;
};

/// `object`.`field`, which is also how a column is qualified.
struct Member {
  const Expr* object = nullptr;
  Name field;
};

struct Star {
  struct Column {
    const Name* table = nullptr;
    Name name;
  };
  const Expr* qualifier = nullptr;
  std::vector<Column> excluded;
  Items replaced;
};

/// An operator or a call with keywords inside, named and ordered as `make_call` takes them; also
/// "and", "or", "between", "between symmetric", "is_unknown", "at time zone" and "similar to".
struct Operation {
  std::string name;
  Exprs args;
  bool negated = false;
};

struct Call {
  Name name;
  Exprs args;
  bool distinct = false;
  std::optional<bool> ignore_nulls;
  /// Inside the parentheses, or WITHIN GROUP.
  OrderItems order_by;
  Exprs within_distinct;
  const Expr* filter = nullptr;
  const Window* over = nullptr;
};

struct Cast {
  const Expr* arg = nullptr;
  const Type* type = nullptr;
  bool safe = false;
};

/// (a - b) DAYS.
struct TimeDifference {
  const Expr* difference = nullptr;
  const Type* type = nullptr;
};

struct Case {
  struct Branch {
    /// Several only if there is an operand.
    Exprs when;
    const Expr* then = nullptr;
  };
  const Expr* operand = nullptr;
  std::vector<Branch> branches;
  const Expr* otherwise = nullptr;
};

/// `operand` compared with ANY or ALL of a list. `x IN (list)` is `x = ANY (list)`.
struct Quantified {
  const Expr* operand = nullptr;
  std::string comparison;
  bool all = false;
  Exprs items;
  bool negated = false;
};

/// A subquery as a value. `x IN (query)` is `x = ANY (query)`.
struct Subquery {
  enum class Kind : uint8_t { Scalar, Exists, Any, All, Array, Map, Table };
  Kind kind = Kind::Scalar;
  const Query* query = nullptr;
  /// Of Any and All.
  const Expr* operand = nullptr;
  std::string comparison;
  bool negated = false;
};

/// A list in brackets. `(a, b)` and `()` are rows, also in VALUES and GROUP BY.
struct Constructor {
  enum class Kind : uint8_t { Row, Array, Map, Cube, Rollup, GroupingSets };
  Kind kind = Kind::Row;
  Exprs items;
};

struct Lambda {
  /// A name, or a row of names.
  const Expr* parameters = nullptr;
  const Expr* body = nullptr;
};

/// `name` => `value` in a call, or `value` AS `name` in a ROW.
struct NamedArgument {
  Name name;
  const Expr* value = nullptr;
};

struct Expr {
  using Node =
      std::variant<Literal, TypedLiteral, Name, Member, Star, Operation, Call, Cast, TimeDifference,
                   Case, Quantified, Subquery, Constructor, Lambda, NamedArgument>;
  Node node;
  Span span;
};

// FROM

struct NamedSource {
  Name name;
  /// Columns declared after the name.
  Fields extension;
};

struct DerivedSource {
  const Query* query = nullptr;
};

struct Unnest {
  Exprs args;
  bool with_ordinality = false;
};

struct TableFunction {
  Name name;
  Exprs args;
};

struct Pivot {
  const Source* input = nullptr;
  Items aggregates;
  Names axes;
  Items values;
};

struct Unpivot {
  struct Value {
    Names columns;
    const Expr* label = nullptr;
  };
  const Source* input = nullptr;
  bool include_nulls = false;
  Names measures;
  Names axes;
  std::vector<Value> values;
};

/// A comma is a Cross join, and binds as tightly as any other.
struct Join {
  enum class Kind : uint8_t { Cross, Inner, Left, Right, Full, Semi, Anti };
  Kind kind = Kind::Cross;
  const Source* left = nullptr;
  const Source* right = nullptr;
  bool natural = false;
  /// CROSS APPLY, or OUTER APPLY if Left.
  bool apply = false;
  const Expr* on = nullptr;
  Names using_columns;
  /// Of an ASOF join.
  const Expr* match_condition = nullptr;
  /// The keywords between the two sides.
  Span keywords;
};

struct Source {
  using Node =
      std::variant<NamedSource, DerivedSource, Unnest, TableFunction, Pivot, Unpivot, Join>;
  Node node;
  Span span;
  bool lateral = false;
  const Name* alias = nullptr;
  Names column_aliases;
};

// Queries

struct GroupBy {
  /// Empty for GROUP BY ALL.
  Exprs items;
  bool distinct = false;
};

struct NamedWindow {
  Name name;
  const Window* window = nullptr;
};

struct Select {
  bool distinct = false;
  Exprs distinct_on;
  Items items;
  const Source* from = nullptr;
  const Expr* where = nullptr;
  const GroupBy* group_by = nullptr;
  const Expr* having = nullptr;
  std::vector<NamedWindow> windows;
  const Expr* qualify = nullptr;
};

struct Values {
  Exprs rows;
};

struct SetOperation {
  enum class Kind : uint8_t { Union, Intersect, Except };
  Kind kind = Kind::Union;
  bool all = false;
  /// Two, or more for a Union.
  std::vector<const Query*> operands;
};

struct CommonTable {
  Name name;
  Names columns;
  const Query* query = nullptr;
};

struct With {
  bool recursive = false;
  std::vector<CommonTable> tables;
};

struct Limit {
  /// Null for LIMIT ALL.
  const Expr* count = nullptr;
  const Expr* offset = nullptr;
};

struct Query {
  /// A Query stands here when it has clauses of its own, inside parentheses.
  using Body = std::variant<Select, Values, SetOperation, const Query*>;
  Body body;
  Span span;
  const With* with = nullptr;
  OrderItems order_by;
  const Limit* limit = nullptr;
};

// Statements

struct Property {
  Name key;
  /// Leads back to the string literal.
  SourceText::Ptr value;
  Span value_span;
};
using Properties = std::vector<Property>;

/// A constraint on one column, or on the listed `columns` of a table.
struct Constraint {
  enum class Kind : uint8_t {
    NotNull,
    Null,
    PrimaryKey,
    ForeignKey,
    Default,
    Lateness,
    Watermark,
    Interned,
  };
  Kind kind = Kind::Null;
  Span span;
  Names columns;
  const Expr* value = nullptr;
};

struct Column {
  Name name;
  const Type* type = nullptr;
  std::vector<Constraint> constraints;
};

struct CreateTable {
  bool if_not_exists = false;
  std::vector<Column> columns;
  std::vector<Constraint> constraints;
  Properties properties;
};

struct CreateView {
  enum class Kind : uint8_t { Plain, Local, Materialized };
  Kind kind = Kind::Plain;
  Names columns;
  Properties properties;
  const Query* query = nullptr;
};

struct CreateIndex {
  Name relation;
  Names columns;
};

struct CreateType {
  const Type* type = nullptr;
};

struct CreateFunction {
  enum class Kind : uint8_t { Scalar, Aggregate, LinearAggregate };
  Kind kind = Kind::Scalar;
  Fields parameters;
  Field result;
  const Expr* body = nullptr;
};

struct DeclareRecursiveView {
  Fields columns;
};

struct SetLateness {
  Name column;
  const Expr* value = nullptr;
};

struct SetOption {
  const Expr* value = nullptr;
};

/// A CREATE TABLE or CREATE VIEW with a syntax error after its name.
struct Unreadable {
  bool is_table = false;
};

struct Statement {
  using Node = std::variant<CreateTable, CreateView, CreateIndex, CreateType, CreateFunction,
                            DeclareRecursiveView, SetLateness, SetOption, Unreadable>;
  /// What it creates or sets.
  Name name;
  Node node;
  Span span;
};

/// An ad-hoc statement: a query, or an INSERT of its rows.
struct Request {
  const Query* query = nullptr;
  std::optional<Name> insert_into;
  Names columns;
};

struct Script {
  std::vector<Statement> statements;
  std::vector<Request> requests;
  std::vector<std::shared_ptr<void>> nodes;
};

}  // namespace frun::ast
