#include "formats/avro/avro_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "core/data/calendar.hpp"

namespace frun {
namespace {

/// Makes `step` an Integer one if its values need only a factor to become the column's.
bool plan_integer_step(AvroStep& step, const DataType& type, const TimeReading& times) {
  const int64_t unit = step.node->logical.nanos_per_unit;
  ExactRange range{};
  switch (step.node->meaning()) {
    case AvroMeaning::None:
      if (!type.is_integer() || type.physical() != Physical::Int64) return false;
      range = exact_range(type);
      break;
    case AvroMeaning::Date:
      if (type.id != TypeId::Date) return false;
      range = {kMinDate, kMaxDate};
      break;
    case AvroMeaning::Time:
      if (type.id != TypeId::Time) return false;
      range = {0, kNanosPerDay - 1};
      step.factor = unit;
      break;
    case AvroMeaning::LocalTimestamp:
    case AvroMeaning::Instant:
      if (!type.is_timestamp() || times.zone || unit < kNanosPerMicro) return false;
      range = {kMinTimestamp, kMaxTimestamp};
      step.factor = unit / kNanosPerMicro;
      break;
    default: return false;
  }
  step.min = static_cast<int64_t>(range.min / step.factor);
  step.max = static_cast<int64_t>(range.max / step.factor);
  return true;
}

AvroStep::Op plan_read_step(AvroStep& step, const DataType& type, const TimeReading& times) {
  using Op = AvroStep::Op;
  const AvroNode& node = *step.node;
  const auto where = [](bool fits, Op op) { return fits ? op : Op::Read; };
  switch (node.type) {
    case AvroType::Int:
    case AvroType::Long: return where(plan_integer_step(step, type, times), Op::Integer);
    case AvroType::Boolean: return where(type.id == TypeId::Boolean, Op::Boolean);
    case AvroType::Float: return where(type.is_float(), Op::Float);
    case AvroType::Double: return where(type.id == TypeId::Double, Op::Double);
    case AvroType::String: return where(type.is_text(), Op::Text);
    case AvroType::Bytes:
      if (node.meaning() != AvroMeaning::Decimal) return where(type.is_binary(), Op::Binary);
      if (type.id != TypeId::Decimal || type.physical() != Physical::Int64) return Op::Read;
      step.min = static_cast<int64_t>(exact_range(type).min);
      step.max = static_cast<int64_t>(exact_range(type).max);
      return where(type.scale == node.scale, Op::Decimal);
    default: return Op::Read;
  }
}

/// A step that skips a value of `node`.
AvroStep avro_skip_step(const AvroNode& node) {
  AvroStep step{.node = &node.without_null()};
  if (step.node != &node) step.null_branch = static_cast<uint8_t>(node.null_branch());
  const AvroType type = step.node->type;
  if (type == AvroType::Int || type == AvroType::Long) step.op = AvroStep::Op::SkipLong;
  if (type == AvroType::Bytes || type == AvroType::String) step.op = AvroStep::Op::SkipBytes;
  return step;
}

}  // namespace

class AvroPlan::Compiler {
 public:
  Compiler(const AvroDestination& destination, std::deque<AvroReading>& readings)
      : target_(destination.target),
        mapping_(destination.mapping),
        takes_bare_key_(destination.is_keys && target_.primary_key.size() == 1),
        readings_(readings) {}

  std::vector<AvroStep> compile(const AvroNode& row) {
    steps_.clear();
    for (const size_t column : mapping_.whole_record_columns()) add_peek(row, {column});
    if (row.type != AvroType::Record) {
      takes_bare_key_ ? add_column(row, target_.primary_key[0])
                      : steps_.push_back(avro_skip_step(row));
    }
    for (size_t i = 0; row.type == AvroType::Record && i < row.members.size(); ++i) {
      add_field(*row.members[i], mapping_.field(row.names[i], i), 1);
    }
    if (std::ranges::all_of(steps_,
                            [](auto& step) { return step.column == AvroStep::kNoColumn; })) {
      throw AvroSchemaError(
          fmt::format("{} has none of the table's columns{}", row.describe(),
                      row.field_index("after") < row.names.size()
                          ? "; for Debezium's events, set `update_format: debezium`"
                          : ""));
    }
    return std::move(steps_);
  }

 private:
  using Kind = AvroReading::Kind;

  void add_field(const AvroNode& node, const Routes& routes, int depth) {
    const auto ends_here = [](const Route& route) { return route.rest.empty(); };
    if (routes.size() == 1 && ends_here(routes[0])) return add_column(node, routes[0].column);
    if (node.type == AvroType::Record && !routes.empty() && depth < kMaxAvroNesting &&
        std::ranges::none_of(routes, ends_here)) {
      for (size_t i = 0; i < node.members.size(); ++i) {
        add_field(*node.members[i], routes_into_member(routes, node.names[i]), depth + 1);
      }
      return;
    }
    for (const Route& route : routes) add_peek(node, route);
    steps_.push_back(avro_skip_step(node));
  }

  void add_column(const AvroNode& node, size_t column) {
    AvroStep& step = steps_.emplace_back(avro_skip_step(node));
    step.column = static_cast<uint32_t>(column);
    const DataType& type = target_.schema[column].type;
    step.reading = reading(*step.node, type, {});
    if (std::ranges::binary_search(target_.columns, column)) {
      step.op = plan_read_step(step, type, mapping_.rule(column).times);
    } else if (step.node->type == AvroType::Null || step.node->type == AvroType::Union) {
      // Even a column that is not decoded is checked for NULL.
      step.op = AvroStep::Op::Read;
    }
  }

  void add_peek(const AvroNode& node, const Route& route) {
    steps_.push_back({.op = AvroStep::Op::Peek,
                      .column = static_cast<uint32_t>(route.column),
                      .node = &node,
                      .reading = reading(node, target_.schema[route.column].type, route.rest)});
  }

  /// Ends even for a record that contains itself, because types and paths are finite.
  const AvroReading* reading(const AvroNode& node, const DataType& type,
                             std::span<const PathStep> path) {
    const AvroReading*& known = known_[{&node, &type, path.empty() ? nullptr : path.data()}];
    if (known != nullptr) return known;
    AvroReading& made = readings_.emplace_back(AvroReading{.node = &node, .type = &type});
    known = &made;
    made.kind = path.empty() ? plan_value(made) : plan_path(made, path);
    return &made;
  }

  Kind plan_union(AvroReading& made, std::span<const PathStep> path) {
    for (const AvroNode* branch : made.node->members) {
      made.members.push_back(reading(*branch, *made.type, path));
    }
    return Kind::Union;
  }

  Kind plan_path(AvroReading& made, std::span<const PathStep> path) {
    const AvroNode& node = *made.node;
    if (node.type == AvroType::Union) return plan_union(made, path);
    // What lies under a null is NULL.
    if (node.type == AvroType::Null) return Kind::Scalar;
    const std::optional<size_t> element = path[0].element;
    if (node.type == (element ? AvroType::Array : AvroType::Map)) {
      made.members = {reading(*node.members[0], *made.type, path.subspan(1))};
      made.index = element.value_or(0);
      made.key = path[0].name;
      return element ? Kind::IntoElement : Kind::IntoEntry;
    }
    for (size_t i = 0; node.type == AvroType::Record && i < node.members.size(); ++i) {
      if (routes_into_member({{0, path}}, node.names[i]).empty()) continue;
      made.members = {reading(*node.members[i], *made.type, path.subspan(1))};
      made.index = i;
      return Kind::IntoField;
    }
    return Kind::Absent;
  }

  Kind plan_value(AvroReading& made) {
    const AvroNode& node = *made.node;
    const DataType& type = *made.type;
    if (type.id == TypeId::Variant && node.type != AvroType::Null &&
        &node.without_null() == &node) {
      const bool is_json =
          node.meaning() == AvroMeaning::None || node.meaning() == AvroMeaning::Json;
      return node.type == AvroType::String && is_json ? Kind::JsonText : Kind::Variant;
    }
    if (node.type == AvroType::Union) return plan_union(made, {});
    if (node.is_scalar()) return plan_scalar(made);
    if (type.is_text()) return Kind::AsJson;
    if (node.type == AvroType::Record) {
      return type.id == TypeId::Row ? plan_row(made) : Kind::Mismatch;
    }
    if (type.id != (node.type == AvroType::Array ? TypeId::Array : TypeId::Map)) {
      return Kind::Mismatch;
    }
    made.members = {reading(*node.members[0], type.fields().back().type, {})};
    return node.type == AvroType::Array ? Kind::Array : Kind::Map;
  }

  static Kind plan_scalar(AvroReading& made) {
    const AvroType wire = made.node->type;
    const DataType& type = *made.type;
    if (made.node->meaning() != AvroMeaning::None) return Kind::Scalar;
    if (wire == AvroType::Int && type.id == TypeId::Date) return Kind::Days;
    if (wire == AvroType::Double && type.id == TypeId::Double) return Kind::Double;
    if (wire == AvroType::String && type.is_text()) return Kind::Text;
    if ((wire != AvroType::Int && wire != AvroType::Long) || !type.is_integer())
      return Kind::Scalar;
    made.range = exact_range(type);
    return Kind::Integer;
  }

  Kind plan_row(AvroReading& made) {
    const AvroNode& record = *made.node;
    const std::span<const Field> fields = made.type->fields();
    const ColumnMatcher matcher(fields);
    std::vector<size_t> taken;
    for (size_t i = 0; i < record.members.size(); ++i) {
      const size_t field = matcher.find(record.names[i]).value_or(fields.size());
      // A field of exactly that name goes before one that differs in case.
      const bool is_taken =
          field < fields.size() && (fields[field].name == record.names[i] ||
                                    record.field_index(fields[field].name) == record.names.size());
      AvroReading::RowField& given =
          made.fields.emplace_back(AvroReading::RowField{record.members[i]});
      if (!is_taken) continue;
      given = {given.node, reading(*given.node, fields[field].type, {}), &fields[field], field};
      taken.push_back(field);
    }
    made.in_order = taken.size() == fields.size() &&
                    std::ranges::adjacent_find(taken, std::greater_equal()) == taken.end();
    return Kind::Row;
  }

  const DecodeTarget& target_;
  const Mapping& mapping_;
  bool takes_bare_key_;
  std::deque<AvroReading>& readings_;
  std::map<std::tuple<const AvroNode*, const DataType*, const PathStep*>, const AvroReading*>
      known_;
  std::vector<AvroStep> steps_;
};

AvroPlan::AvroPlan(AvroSchemaPtr schema, std::shared_ptr<const AvroDestination> destination)
    : schema_(std::move(schema)), destination_(std::move(destination)) {
  Compiler compiler(*destination_, readings_);
  if (!destination_->debezium) {
    steps_ = compiler.compile(root());
    return;
  }
  envelope_ = find_debezium_envelope(root());
  steps_ = compiler.compile(root().members[envelope_->after]->without_null());
  before_steps_ = compiler.compile(root().members[envelope_->before]->without_null());
}

AvroPlan::Envelope find_debezium_envelope(const AvroNode& root) {
  const auto find = [&](std::string_view name, AvroType type) {
    const size_t index = root.field_index(name);
    if (index >= root.members.size() || root.members[index]->without_null().type != type) {
      throw AvroSchemaError(
          fmt::format(R"({} is no Debezium envelope, which has the records "before" and "after", )"
                      R"(and the string "op")",
                      root.describe()));
    }
    return index;
  };
  return {find("before", AvroType::Record), find("after", AvroType::Record),
          find("op", AvroType::String)};
}

}  // namespace frun
