#include "core/plan/stored/plan_reader.hpp"

#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <fmt/core.h>
#include <rapidjson/document.h>

#include <algorithm>

#include "core/functions/aggregates/average.hpp"
#include "core/functions/native/native_call.hpp"
#include "core/functions/user_calls.hpp"
#include "core/sql/diagnostic.hpp"

namespace frun::stored {
namespace {

void require_stored(bool holds, std::string_view what) {
  if (!holds) throw RunError(fmt::format("the stored plan is damaged: expected {}", what));
}

ExprPtr bind_standalone(const Expr& call, const Program& program) {
  if (call.name == "not_null") return require_not_null(call.args.at(0), call.subject, call.span);
  if (call.name == "average") return make_average(call.args.at(0), call.args.at(1));
  if (call.name == "from_json") return make_json_decoding(call.args.at(0), call.type, call.span);
  const std::string name = call.name.substr(call.name.find('.') + 1);
  const auto native = program.native_functions.find(name);
  require_stored(native != program.native_functions.end(), "a function of the program");
  return make_native_call(name, *native->second, call.args, call.type, call.span);
}

/// The optimizer may have made an argument a constant that is refused as written, such as a
/// malformed pattern. Such a call is bound with a column in its place, as it first was.
ExprPtr bind_stored_call(const Expr& call) {
  std::vector<ExprPtr> args = call.args;
  const auto restore_constant = [&](const ExprPtr& part) -> ExprPtr {
    const auto stand_in = std::ranges::find(args, part);
    return stand_in == args.end() ? nullptr : call.args[stand_in - args.begin()];
  };
  // Each bit stands for an argument, and calls with constants that can be refused have few.
  constexpr size_t kMaxReplaced = 6;
  for (size_t replaced = 0;; ++replaced) {
    for (size_t i = 0; i < std::min(args.size(), kMaxReplaced); ++i) {
      args[i] = (replaced >> i & 1) != 0 ? make_column(i, args[i]->type, true) : call.args[i];
    }
    try {
      const ExprPtr bound = make_cast(make_call(call.name, args, call.span), call.type, call.span);
      return replaced == 0 ? bound : replace_parts(bound, restore_constant);
    } catch (const DiagnosticError&) {
      if (replaced + 1 == size_t{1} << std::min(args.size(), kMaxReplaced)) throw;
    }
  }
}

/// `expr` has no kernel, but its arguments have.
ExprPtr bind_stored(const Expr& expr, const Program& program) {
  if (expr.kind == ExprKind::Column)
    return make_column(expr.column, expr.type, expr.nullable, expr.span);
  if (expr.kind == ExprKind::Constant) return make_constant(expr.type, expr.value, expr.span);
  if (expr.standalone) return bind_standalone(expr, program);
  const bool is_registered = expr.kind == ExprKind::Call && !expr.lambda && expr.name != "cast" &&
                             expr.name != "safe_cast" && expr.name != "row";
  return is_registered ? bind_stored_call(expr) : with_operands(expr, expr.args);
}

DataType stored_type(TypeEntry entry) {
  switch (entry.scalar.id) {
    case TypeId::Array: return array_type(entry.fields.at(0).type);
    case TypeId::Map: return map_type(entry.fields.at(0).type, entry.fields.at(1).type);
    case TypeId::Row: return row_type(std::move(entry.fields), std::move(entry.name));
    default: return entry.scalar;
  }
}

}  // namespace

class PlanReader::Decoder {
 public:
  using Json = rapidjson::Value;

  Decoder(std::string_view text, const Program& program, const ProgramStatements& statements)
      : program_(program), current_statements_(statements) {
    root_.Parse<rapidjson::kParseIterativeFlag>(text.data(), text.size());
    require_stored(!root_.HasParseError(), "JSON");
    if (const auto version = part<uint64_t>("version"); version != kPlanVersion) {
      throw RunError(
          fmt::format("the stored plan has version {}, and this release reads version {}", version,
                      kPlanVersion));
    }
    statements_ = part<std::vector<StoredStatement>>("statements");
  }

  const std::vector<StoredStatement>& statements() const { return statements_; }

  template <class T>
  T part(const char* name) {
    T value{};
    read(root_, name, value);
    return value;
  }
  size_t count(const char* list) const {
    return root_.HasMember(list) && root_[list].IsArray() ? root_[list].Size() : 0;
  }
  const Json& item(const char* list, size_t place) const {
    require_stored(place < count(list), "a place in a list");
    return root_[list][static_cast<rapidjson::SizeType>(place)];
  }

  template <class T>
  T as(const Json& json) {
    T value{};
    decode(json, value);
    return value;
  }

  static void read(const Json& object) { require_stored(object.IsObject(), "an object"); }
  template <class Member, class... Rest>
  void read(const Json& object, const char* name, Member& member, Rest&&... rest) {
    read(object, rest...);
    if (const auto found = object.FindMember(name); found != object.MemberEnd()) {
      decode(found->value, member);
    }
  }

 private:
  template <class T>
  void decode(const Json& json, T& value) {
    if constexpr (std::is_enum_v<T>) {
      const auto names = names_of(value);
      const auto found = std::ranges::find(names, as<std::string>(json), &Named<T>::name);
      require_stored(found != names.end(), "a known name");
      value = found->value;
    } else if constexpr (std::is_integral_v<T>) {
      require_stored(json.Is<T>(), "a number or a Boolean");
      value = json.Get<T>();
    } else {
      members(value, [&](auto&&... all) { this->read(json, all...); });
    }
  }
  template <class T>
  void decode(const Json& json, std::vector<T>& items) {
    require_stored(json.IsArray(), "a list");
    for (const Json& item : json.GetArray()) decode(item, items.emplace_back());
  }
  template <class T>
  void decode(const Json& json, std::optional<T>& value) {
    value = as<T>(json);
  }
  template <class... Alternatives>
  void decode(const Json& json, std::variant<Alternatives...>& choice) {
    const auto choose = [&](auto candidate) {
      const char* tag = tag_of(candidate).data();
      if (!json.HasMember(tag)) return false;
      this->read(json, tag, candidate);
      choice = std::move(candidate);
      return true;
    };
    require_stored(json.IsObject() && (choose(Alternatives{}) || ...), "a known operation");
  }

  static void decode(const Json& json, std::string& text) {
    require_stored(json.IsString(), "a string");
    text.assign(json.GetString(), json.GetStringLength());
  }
  void decode(const Json& json, int128& number) {
    absl::int128 parsed;
    require_stored(absl::SimpleAtoi(as<std::string>(json), &parsed), "an integer");
    number = static_cast<int128>(parsed);
  }
  void decode(const Json& json, double& number) {
    require_stored(absl::SimpleAtod(as<std::string>(json), &number), "a number");
    number = canonical(number);
  }
  void decode(const Json& json, Span& span) {
    const auto stored = as<StoredSpan>(json);
    span = current_statements_.locate(stored, statements_.at(stored.statement));
  }
  void decode(const Json& json, AggregateFunction& function) {
    auto entry = as<AggregateEntry>(json);
    entry.request.name = entry.name;
    function = bind_aggregate_call(entry.request).function;
  }

  void decode(const Json& json, Value& value) {
    if (json.IsBool()) value = json.GetBool();
    if (json.IsInt64()) value = json.GetInt64();
    if (!json.IsObject()) return;
    if (json.HasMember("wide")) value = as<int128>(json["wide"]);
    if (json.HasMember("real")) value = as<double>(json["real"]);
    if (!json.HasMember("bytes")) return;
    require_stored(absl::CUnescape(as<std::string>(json["bytes"]), &value.emplace<std::string>()),
                   "escaped bytes");
  }

  void decode(const Json& json, DataType& type) {
    const auto place = as<size_t>(json);
    if (!types_.contains(place))
      types_.emplace(place, stored_type(as<TypeEntry>(item("types", place))));
    type = types_.at(place);
  }
  void decode(const Json& json, ExprPtr& expr) {
    const auto place = as<size_t>(json);
    if (!exprs_.contains(place))
      exprs_.emplace(place, bind_stored(as<Expr>(item("exprs", place)), program_));
    expr = exprs_.at(place);
  }

  const Program& program_;
  const ProgramStatements& current_statements_;
  rapidjson::Document root_;
  std::vector<StoredStatement> statements_;
  std::unordered_map<size_t, DataType> types_;
  std::unordered_map<size_t, ExprPtr> exprs_;
};

PlanReader::PlanReader(std::string_view text, const Program& program,
                       const ProgramStatements& statements)
    : decoder_(std::make_unique<Decoder>(text, program, statements)) {}

PlanReader::~PlanReader() = default;

bool PlanReader::is_ordered() const { return decoder_->part<bool>("ordered"); }

const std::vector<StoredStatement>& PlanReader::statements() const {
  return decoder_->statements();
}

std::vector<TableEntry> PlanReader::tables() const {
  return decoder_->part<std::vector<TableEntry>>("tables");
}

std::vector<ViewEntry> PlanReader::views() const {
  return decoder_->part<std::vector<ViewEntry>>("views");
}

std::vector<NodeEntry> PlanReader::node_outlines() const {
  std::vector<NodeEntry> nodes(decoder_->count("nodes"));
  for (size_t place = 0; place < nodes.size(); ++place) {
    NodeEntry& node = nodes[place];
    decoder_->read(decoder_->item("nodes", place), "id", node.id, "inputs", node.inputs);
    for (const size_t input : node.inputs) require_stored(input < place, "an earlier node");
  }
  return nodes;
}

Node PlanReader::node(size_t place) const {
  try {
    return decoder_->as<NodeEntry>(decoder_->item("nodes", place)).node;
  } catch (const DiagnosticError& error) {
    throw RunError(fmt::format("this release cannot run the stored plan:\n{}", error.what()));
  }
}

}  // namespace frun::stored
