#include "formats/avro/avro_schema.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "core/data/text.hpp"
#include "formats/json_tree.hpp"

namespace frun {
namespace {

/// By AvroType.
constexpr auto kAvroTypeNames =
    std::to_array<std::string_view>({"null", "boolean", "int", "long", "float", "double", "bytes",
                                     "string", "fixed", "enum", "array", "map", "record", "union"});

struct AvroLogicalType {
  std::string_view name;
  ConnectMeaning meaning;
};

constexpr auto kAvroLogicalTypes = std::to_array<AvroLogicalType>({
    {"decimal", {AvroMeaning::Decimal}},
    {"uuid", {AvroMeaning::Uuid}},
    {"date", {AvroMeaning::Date}},
    {"time-millis", {AvroMeaning::Time, 1'000'000}},
    {"time-micros", {AvroMeaning::Time, 1000}},
    {"timestamp-millis", {AvroMeaning::Instant, 1'000'000}},
    {"timestamp-micros", {AvroMeaning::Instant, 1000}},
    {"timestamp-nanos", {AvroMeaning::Instant, 1}},
    {"local-timestamp-millis", {AvroMeaning::LocalTimestamp, 1'000'000}},
    {"local-timestamp-micros", {AvroMeaning::LocalTimestamp, 1000}},
    {"local-timestamp-nanos", {AvroMeaning::LocalTimestamp, 1}},
});

bool can_mean(const AvroNode& node, AvroMeaning meaning) {
  constexpr size_t kUuidBytes = 16;
  switch (meaning) {
    case AvroMeaning::Decimal: return node.type == AvroType::Bytes || node.type == AvroType::Fixed;
    case AvroMeaning::VariableDecimal:
      return node.type == AvroType::Record && node.members.size() == 2 &&
             node.members[0]->type == AvroType::Int && node.members[1]->type == AvroType::Bytes;
    case AvroMeaning::Uuid: return node.type == AvroType::String || node.size == kUuidBytes;
    case AvroMeaning::Json:
    case AvroMeaning::ZonedTime:
    case AvroMeaning::ZonedTimestamp: return node.type == AvroType::String;
    default: return node.type == AvroType::Int || node.type == AvroType::Long;
  }
}

class AvroSchemaParser {
 public:
  explicit AvroSchemaParser(std::deque<AvroNode>& nodes) : nodes_(nodes) {}

  const AvroNode* parse_text(std::string_view text) {
    if (text.size() > kMaxAvroSchemaBytes) {
      fail("it is over the limit of {} MiB", kMaxAvroSchemaBytes >> 20);
    }
    rapidjson::Document document;
    if (!parse_json_tree(text, document)) {
      fail("it is not JSON, from byte {} on", document.GetErrorOffset() + 1);
    }
    return parse(document, "", 0);
  }

 private:
  template <class... Arguments>
  [[noreturn]] static void fail(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    throw AvroSchemaError(fmt::format(format, std::forward<Arguments>(arguments)...));
  }

  static std::optional<AvroType> type_named(std::string_view name) {
    const auto* found = std::ranges::find(kAvroTypeNames, name == "error" ? "record" : name);
    if (found >= kAvroTypeNames.end() - 1) return std::nullopt;
    return static_cast<AvroType>(found - kAvroTypeNames.begin());
  }

  static std::string full_name(std::string_view name, std::string_view space) {
    if (space.empty() || name.find('.') != std::string_view::npos) return std::string(name);
    return fmt::format("{}.{}", space, name);
  }

  static const JsonTree& required(const JsonTree& tree, const char* key, std::string_view owner) {
    const JsonTree* member = json_member(tree, key);
    if (member == nullptr) fail("{} has no \"{}\"", owner, key);
    return *member;
  }

  const AvroNode* parse(const JsonTree& tree, std::string_view space, int depth) {
    if (tree.IsArray()) return parse_union(tree, space, depth);
    const JsonTree& type_name = tree.IsString() ? tree : required(tree, "type", "a type");
    if (!type_name.IsString()) return parse(type_name, space, deeper(depth));
    const std::optional<AvroType> type = type_named(json_string_of(type_name));
    if (!type || (tree.IsString() && *type > AvroType::String)) {
      return look_up(json_string_of(type_name), space);
    }
    AvroNode& node = nodes_.emplace_back(AvroNode{*type});
    if (type == AvroType::Array || type == AvroType::Map) {
      const char* key = type == AvroType::Array ? "items" : "values";
      node.members = {parse(required(tree, key, node.describe()), space, deeper(depth))};
    } else if (type > AvroType::String) {
      define(node, tree, space, depth);
    }
    annotate(node, tree);
    return &node;
  }

  static int deeper(int depth) {
    if (depth == kMaxAvroNesting) fail("it is nested more than {} levels deep", kMaxAvroNesting);
    return depth + 1;
  }

  const AvroNode* look_up(std::string_view name, std::string_view space) const {
    auto found = named_.find(full_name(name, space));
    if (found == named_.end()) found = named_.find(name);
    if (found == named_.end()) fail("there is no type \"{}\"", excerpt(name));
    return found->second;
  }

  const AvroNode* parse_union(const JsonTree& tree, std::string_view space, int depth) {
    AvroNode& node = nodes_.emplace_back(AvroNode{AvroType::Union});
    for (const JsonTree& branch : tree.GetArray()) {
      const AvroNode* member = branch.IsArray() ? &node : parse(branch, space, depth);
      if (member->type == AvroType::Union) fail("a union holds a union");
      node.members.push_back(member);
    }
    return &node;
  }

  void define(AvroNode& node, const JsonTree& tree, std::string_view space, int depth) {
    const std::string_view name = json_string_member(tree, "name");
    if (name.empty()) fail("{} has no \"name\"", node.describe());
    if (json_member(tree, "namespace") != nullptr) space = json_string_member(tree, "namespace");
    node.name = full_name(name, space);
    if (!named_.emplace(node.name, &node).second) fail("{} is defined twice", node.describe());
    if (node.type == AvroType::Record) return define_fields(node, tree, deeper(depth));
    if (node.type == AvroType::Fixed) {
      const int64_t size = json_integer_member(tree, "size").value_or(-1);
      if (size < 0 || size > INT32_MAX) fail("{} has no valid \"size\"", node.describe());
      node.size = static_cast<size_t>(size);
      return;
    }
    required(tree, "symbols", node.describe());
    for (const JsonTree& symbol : json_array_member(tree, "symbols")) {
      if (!symbol.IsString()) fail("a symbol of {} is no string", node.describe());
      node.names.emplace_back(json_string_of(symbol));
    }
  }

  void define_fields(AvroNode& record, const JsonTree& tree, int depth) {
    const std::string owner = record.describe();
    if (!required(tree, "fields", owner).IsArray()) fail("the fields of {} are no list", owner);
    const size_t dot = record.name.rfind('.');
    const std::string space = dot == std::string::npos ? "" : record.name.substr(0, dot);
    std::set<std::string_view> seen;
    for (const JsonTree& field : json_array_member(tree, "fields")) {
      const std::string_view name = json_string_member(field, "name");
      if (name.empty()) fail("a field of {} has no \"name\"", owner);
      if (!seen.insert(name).second) fail("{} has two fields \"{}\"", owner, excerpt(name));
      record.names.emplace_back(name);
      const AvroNode* type = parse(required(field, "type", "a field of " + owner), space, depth);
      record.members.push_back(type);
    }
  }

  /// As Avro prescribes, a logical type that is unknown or invalid is ignored.
  static void annotate(AvroNode& node, const JsonTree& tree) {
    const auto* logical = std::ranges::find(
        kAvroLogicalTypes, json_string_member(tree, "logicalType"), &AvroLogicalType::name);
    const ConnectMeaning meaning = logical != kAvroLogicalTypes.end()
                                       ? logical->meaning
                                       : connect_meaning(json_string_member(tree, "connect.name"));
    if (!can_mean(node, meaning.kind)) return;
    if (meaning.kind == AvroMeaning::Decimal) {
      const int64_t precision = json_integer_member(tree, "precision").value_or(0);
      const int64_t scale = json_integer_member(tree, "scale").value_or(0);
      if (precision < 1 || precision > INT32_MAX || scale < INT32_MIN || scale > precision) return;
      node.precision = static_cast<int>(precision);
      node.scale = static_cast<int>(scale);
    }
    node.logical = meaning;
  }

  std::deque<AvroNode>& nodes_;
  std::map<std::string, const AvroNode*, std::less<>> named_;
};

}  // namespace

int AvroNode::null_branch() const {
  if (type != AvroType::Union) return -1;
  const auto found = std::ranges::find(members, AvroType::Null, &AvroNode::type);
  return found == members.end() ? -1 : static_cast<int>(found - members.begin());
}

const AvroNode& AvroNode::without_null() const {
  const int branch = members.size() == 2 ? null_branch() : -1;
  return branch < 0 ? *this : *members[1 - branch];
}

size_t AvroNode::field_index(std::string_view field) const {
  return std::ranges::find(names, field) - names.begin();
}

std::string AvroNode::describe() const {
  const std::string_view kind = kAvroTypeNames[static_cast<size_t>(type)];
  if (!name.empty()) return fmt::format("the {} \"{}\"", kind, excerpt(name));
  const auto* named = std::ranges::find_if(kAvroLogicalTypes, [&](const AvroLogicalType& other) {
    return other.meaning.kind == meaning() &&
           other.meaning.nanos_per_unit == logical.nanos_per_unit;
  });
  return fmt::format("an Avro {}", named == kAvroLogicalTypes.end() ? kind : named->name);
}

AvroSchema::AvroSchema(std::string text, std::span<const RegisteredSchema::Dependency> dependencies)
    : text_(std::move(text)) {
  AvroSchemaParser parser(nodes_);
  // One schema may be referred to once for each type that it defines.
  std::set<std::string_view> parsed;
  for (const RegisteredSchema::Dependency& dependency : dependencies) {
    if (parsed.insert(dependency.text).second) parser.parse_text(dependency.text);
  }
  root_ = parser.parse_text(text_);
}

}  // namespace frun
