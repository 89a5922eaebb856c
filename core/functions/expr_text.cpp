// Expressions as SQL, for plans and messages.

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <array>
#include <cctype>

#include "core/data/text.hpp"
#include "core/functions/expr.hpp"

namespace frun {
namespace {

/// How a call with special syntax is written. Each sign stands for the next argument: $ as it is,
/// @ in parentheses if it has an operator, and # as a keyword. * stands for all the rest.
struct CallSyntax {
  std::string_view name;
  size_t arity;
  std::string_view layout;
};

constexpr size_t kAnyArity = 0;
constexpr auto kCallSyntax = std::to_array<CallSyntax>({
    {"-", 1, "-@"},
    {"not", 1, "NOT @"},
    {"is_null", 1, "@ IS NULL"},
    {"is_true", 1, "@ IS TRUE"},
    {"is_false", 1, "@ IS FALSE"},
    {"is_not_distinct_from", 2, "@ IS NOT DISTINCT FROM @"},
    {"in", kAnyArity, "@ IN (*)"},
    {"like", 2, "@ LIKE @"},
    {"like", 3, "@ LIKE @ ESCAPE @"},
    {"ilike", 2, "@ ILIKE @"},
    {"ilike", 3, "@ ILIKE @ ESCAPE @"},
    {"extract", 2, "EXTRACT(# FROM $)"},
    {"floor", 2, "FLOOR($ TO #)"},
    {"ceil", 2, "CEIL($ TO #)"},
    {"date_trunc", 2, "DATE_TRUNC($, #)"},
    {"timestamp_trunc", 2, "TIMESTAMP_TRUNC($, #)"},
    {"time_trunc", 2, "TIME_TRUNC($, #)"},
    {"timestampadd", 3, "TIMESTAMPADD(#, *)"},
    {"timestampdiff", 3, "TIMESTAMPDIFF(#, *)"},
    {"trim", 3, "TRIM(# $ FROM $)"},
    {"position", 2, "POSITION($ IN $)"},
    {"overlay", 3, "OVERLAY($ PLACING $ FROM $)"},
    {"overlay", 4, "OVERLAY($ PLACING $ FROM $ FOR $)"},
    {"array", kAnyArity, "ARRAY[*]"},
    {"map", kAnyArity, "MAP[*]"},
    {"[]", 2, "$[$]"},
    {"safe_offset", 2, "$[SAFE_OFFSET($)]"},
    {"contains", 3, "($, $) CONTAINS @"},
    {"contains", 4, "($, $) CONTAINS ($, $)"},
    {"overlaps", 4, "($, $) OVERLAPS ($, $)"},
    {"equals", 4, "($, $) EQUALS ($, $)"},
    {"precedes", 4, "($, $) PRECEDES ($, $)"},
    {"succeeds", 4, "($, $) SUCCEEDS ($, $)"},
    {"immediately_precedes", 4, "($, $) IMMEDIATELY PRECEDES ($, $)"},
    {"immediately_succeeds", 4, "($, $) IMMEDIATELY SUCCEEDS ($, $)"},
});

class ExprWriter {
 public:
  /// `lambdas` is how many enclose what is written.
  explicit ExprWriter(const Schema& input, size_t lambdas = 0) : input_(input), lambdas_(lambdas) {}

  std::string take() { return std::move(text_); }

  void write(const Expr& expr) {
    if (expr.kind == ExprKind::Column) return write_column(expr.column);
    if (expr.kind == ExprKind::Constant) return append(format_literal(expr.type, expr.value));
    if (is_infix(expr)) return write_infix(expr);
    if (expr.lambda) return write_lambda_call(expr);
    if (expr.name == "cast" || expr.name == "safe_cast") return write_cast(expr);
    if (expr.name == "[]" && expr.args[0]->type.id == TypeId::Row) return write_field(expr);
    size_t next = 0;
    for (const char c : layout_of(expr)) {
      switch (c) {
        case '$': write(*expr.args[next++]); break;
        case '@': write_operand(*expr.args[next++]); break;
        case '#':
          append(absl::AsciiStrToUpper(std::get<std::string>(expr.args[next++]->value)));
          break;
        case '*': write_list(std::span(expr.args).subspan(next)); break;
        default: text_ += c;
      }
    }
  }

 private:
  static bool is_infix(const Expr& expr) {
    return expr.kind == ExprKind::And || expr.kind == ExprKind::Or ||
           (expr.kind == ExprKind::Call && expr.args.size() == 2 && expr.name != "[]" &&
            std::isalpha(static_cast<unsigned char>(expr.name.front())) == 0);
  }

  static std::string layout_of(const Expr& expr) {
    if (expr.kind == ExprKind::Coalesce) return "COALESCE(*)";
    if (expr.kind == ExprKind::Case) {
      std::string layout = "CASE";
      for (size_t i = 0; i < expr.args.size() / 2; ++i) layout += " WHEN $ THEN $";
      return layout + " ELSE $ END";
    }
    for (const CallSyntax& syntax : kCallSyntax) {
      if (syntax.name == expr.name &&
          (syntax.arity == kAnyArity || syntax.arity == expr.args.size())) {
        return std::string(syntax.layout);
      }
    }
    return absl::AsciiStrToUpper(expr.name) + "(*)";
  }

  void append(std::string_view text) { text_ += text; }

  void write_column(size_t column) {
    if (column >= input_.size()) return append(fmt::format("${}", column));
    write_name(input_[column]);
  }

  void write_name(const Field& field) {
    append(field.quoted ? '"' + field.name + '"' : field.name);
  }

  void write_cast(const Expr& cast) {
    append(absl::AsciiStrToUpper(cast.name) + "(");
    write(*cast.args[0]);
    append(" AS " + cast.type.to_string() + ")");
  }

  void write_field(const Expr& access) {
    write(*access.args[0]);
    append(".");
    write_name(access.args[0]->type.fields()[std::get<int64_t>(access.args[1]->value) - 1]);
  }

  /// The parameters are x1 and y1, and those of a lambda inside it x2 and y2.
  void write_lambda_call(const Expr& call) {
    Schema names;
    for (size_t i = 0; i < call.column; ++i) {
      names.push_back({fmt::format("{}{}", static_cast<char>('x' + i), lambdas_ + 1)});
    }
    const std::string parameters =
        names.size() == 1 ? names[0].name : fmt::format("({}, {})", names[0].name, names[1].name);
    for (const ExprPtr& captured : std::span(call.args).subspan(1)) {
      ExprWriter writer(input_, lambdas_);
      writer.write_operand(*captured);
      names.push_back({writer.take()});
    }
    ExprWriter body(names, lambdas_ + 1);
    body.write(*call.lambda);
    append(absl::AsciiStrToUpper(call.name) + "(");
    write(*call.args[0]);
    append(fmt::format(", {} -> {})", parameters, body.take()));
  }

  void write_operand(const Expr& expr) {
    const bool has_operator = is_infix(expr) || (expr.kind == ExprKind::Call &&
                                                 layout_of(expr).find('@') != std::string::npos);
    if (has_operator) append("(");
    write(expr);
    if (has_operator) append(")");
  }

  void write_infix(const Expr& expr) {
    const bool is_call = expr.kind == ExprKind::Call;
    const std::string symbol = is_call ? expr.name : (expr.kind == ExprKind::And ? "AND" : "OR");
    for (const ExprPtr& arg : expr.args) {
      if (&arg != &expr.args.front()) append(" " + symbol + " ");
      !is_call && arg->kind == ExprKind::Call ? write(*arg) : write_operand(*arg);
    }
  }

  void write_list(std::span<const ExprPtr> exprs) {
    for (const ExprPtr& expr : exprs) {
      if (&expr != &exprs.front()) append(", ");
      write(*expr);
    }
  }

  const Schema& input_;
  size_t lambdas_;
  std::string text_;
};

}  // namespace

std::string expr_to_string(const Expr& expr, const Schema& input) {
  ExprWriter writer(input);
  writer.write(expr);
  return writer.take();
}

}  // namespace frun
