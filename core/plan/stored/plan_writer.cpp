#include <absl/strings/escaping.h>
#include <fmt/core.h>
#include <rapidjson/document.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <algorithm>

#include "core/plan/stored/plan_format.hpp"
#include "core/plan/stored/stored_plan.hpp"

namespace frun {
namespace stored {
namespace {

/// Binding an aggregate looks only at constants, types, and what equals the first argument.
AggregateEntry aggregate_entry(const AggregateRequest& written) {
  AggregateEntry entry{std::string(written.name), written};
  const auto simplify = [&](ExprPtr& expr) {
    if (expr->kind == ExprKind::Constant) return;
    const bool is_first = !written.args.empty() && same_expr(*expr, *written.args[0]);
    expr = make_column(is_first ? 0 : 1, expr->type, expr->nullable);
  };
  for (ExprPtr& arg : entry.request.args) simplify(arg);
  for (AggregateRequest::Order& order : entry.request.order_by) simplify(order.key);
  return entry;
}

class PlanWriter {
 public:
  explicit PlanWriter(const Program& program) : program_(program), statements_(program) {}

  std::string write(const Plan& plan) {
    std::unordered_map<const Node*, size_t> places;
    std::vector<NodeEntry> nodes;
    for (const NodePtr& node : plan.nodes) {
      NodeEntry entry{plan.node_ids[nodes.size()], {}, *node};
      for (const NodePtr& input : node->inputs) entry.inputs.push_back(places.at(input.get()));
      places.emplace(node.get(), nodes.size());
      nodes.push_back(std::move(entry));
    }
    std::vector<TableEntry> tables;
    tables.reserve(plan.tables.size());
    for (const TablePlan& table : plan.tables) {
      tables.push_back({program_.tables[tables.size()].name, table});
    }
    std::vector<ViewEntry> views;
    for (size_t i = 0; i < plan.views.size(); ++i) {
      const ViewPlan& view = plan.views[i];
      if (!view.root) continue;
      views.push_back(
          {program_.views[i].name, places.at(view.root.get()), view.key, view.is_stored});
    }
    Json json(rapidjson::kObjectType);
    add(json, "version", kPlanVersion, "ordered", plan.request.ordered, "statements",
        statements_.all(), "tables", tables, "views", views, "nodes", nodes);
    json.AddMember("types", types_, memory_).AddMember("exprs", exprs_, memory_);

    rapidjson::StringBuffer text;
    rapidjson::Writer writer(text);
    json.Accept(writer);
    return {text.GetString(), text.GetSize()};
  }

 private:
  using Json = rapidjson::Value;

  static void add(Json& /*object*/) {}
  /// Leaves out what is null or an empty list.
  template <class Member, class... Rest>
  void add(Json& object, const char* name, const Member& member, const Rest&... rest) {
    Json json = encode(member);
    if (!json.IsNull() && !(json.IsArray() && json.Empty())) {
      object.AddMember(rapidjson::StringRef(name), json, memory_);
    }
    add(object, rest...);
  }

  template <class T>
  Json encode(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      return encode(std::ranges::find(names_of(value), value, &Named<T>::value)->name);
    } else if constexpr (std::is_integral_v<T>) {
      return Json(value);
    } else {
      Json object(rapidjson::kObjectType);
      members(const_cast<T&>(value), [&](const auto&... all) { this->add(object, all...); });
      return object;
    }
  }
  template <class T>
  Json encode(const std::vector<T>& items) {
    Json list(rapidjson::kArrayType);
    for (const T& item : items) list.PushBack(encode(item), memory_);
    return list;
  }
  template <class T>
  Json encode(const std::optional<T>& value) {
    return value ? encode(*value) : Json();
  }
  template <class... Alternatives>
  Json encode(const std::variant<Alternatives...>& choice) {
    Json object(rapidjson::kObjectType);
    std::visit([&](const auto& chosen) { this->add(object, tag_of(chosen).data(), chosen); },
               choice);
    return object;
  }

  Json encode(std::string_view text) {
    return {text.data(), static_cast<rapidjson::SizeType>(text.size()), memory_};
  }
  Json encode(const std::string& text) { return encode(std::string_view(text)); }
  Json encode(int128 number) { return encode(fmt::format("{}", number)); }
  Json encode(double number) { return encode(fmt::format("{}", number)); }
  Json encode(const Span& span) { return encode(statements_.store(span)); }
  Json encode(const AggregateFunction& function) {
    return function.request ? encode(aggregate_entry(*function.request)) : Json();
  }

  Json encode(const Value& value) {
    if (is_null(value)) return {};
    if (const auto* flag = std::get_if<bool>(&value)) return Json(*flag);
    if (const auto* number = std::get_if<int64_t>(&value)) return Json(*number);
    Json object(rapidjson::kObjectType);
    if (const auto* wide = std::get_if<int128>(&value)) add(object, "wide", *wide);
    if (const auto* real = std::get_if<double>(&value)) add(object, "real", *real);
    if (const auto* bytes = std::get_if<std::string>(&value))
      add(object, "bytes", absl::CEscape(*bytes));
    return object;
  }

  Json encode(const DataType& type) {
    const TypeKey key{type.id,         type.precision, type.scale,
                      type.first_unit, type.last_unit, type.members};
    if (!type_places_.contains(key)) {
      const std::span<const Field> fields = type.fields();
      Json entry =
          encode(TypeEntry{type, {fields.begin(), fields.end()}, std::string(type.name())});
      type_places_.emplace(key, types_.Size());
      types_.PushBack(entry, memory_);
    }
    return Json(type_places_.at(key));
  }

  Json encode(const ExprPtr& expr) {
    if (!expr) return {};
    if (!expr_places_.contains(expr)) {
      Json entry = encode(*expr);
      expr_places_.emplace(expr, exprs_.Size());
      exprs_.PushBack(entry, memory_);
    }
    return Json(expr_places_.at(expr));
  }

  using TypeKey = std::tuple<TypeId, int32_t, int32_t, IntervalUnit, IntervalUnit, const void*>;

  const Program& program_;
  ProgramStatements statements_;
  Json::AllocatorType memory_;
  Json types_{rapidjson::kArrayType};
  Json exprs_{rapidjson::kArrayType};
  std::map<TypeKey, size_t> type_places_;
  std::unordered_map<ExprPtr, size_t> expr_places_;
};

}  // namespace
}  // namespace stored

std::string store_plan(const Program& program, const Plan& plan) {
  return stored::PlanWriter(program).write(plan);
}

}  // namespace frun
