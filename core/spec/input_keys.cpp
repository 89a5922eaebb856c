#include "core/spec/input_keys.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/spec/names.hpp"
#include "core/spec/sections.hpp"

namespace frun {
namespace {

const ConfigNode* key_attribute(const ConfigNode& connector) {
  const ConfigEntry* key = connector.find("key");
  return key == nullptr || key->value.is_null() ? nullptr : &key->value;
}

std::vector<size_t> read_key_columns(const ConfigNode& key, const Table& table) {
  const NameIndex names(table.schema);
  std::vector<size_t> columns;
  for (const ConfigNode& name : items_of(key)) {
    const std::optional<size_t> column = names.find(name.as_string());
    if (!column) {
      throw DiagnosticError(
          name.span, fmt::format("table \"{}\" has no column {}", table.name, name.describe()),
          names.hint(name.text));
    }
    if (std::ranges::count(columns, *column) != 0) name.fail("a column that is not listed yet");
    columns.push_back(*column);
  }
  if (columns.empty()) key.fail("at least one column");
  return columns;
}

void assign_key(const ConfigNode& key, Table& table, TableKeys& assigned) {
  // A table without columns has a fault of its own.
  if (table.schema.empty()) return;
  const std::vector<size_t> columns = read_key_columns(key, table);
  if (table.primary_key.empty()) table.primary_key = assigned[table.name] = columns;
  if (std::ranges::is_permutation(columns, table.primary_key)) return;
  throw DiagnosticError(
      key.span,
      fmt::format("table \"{}\" has the key {} already, from {}", table.name, describe_key(table),
                  assigned.contains(table.name) ? "another input" : "its PRIMARY KEY"),
      "a table has one key; remove this one");
}

}  // namespace

void keep_only_keys(ConfigNode& connectors) {
  if (!connectors.is_list()) connectors = {};
  std::erase_if(connectors.items,
                [](const ConfigNode& connector) { return key_attribute(connector) == nullptr; });
  for (ConfigNode& connector : connectors.items) {
    std::erase_if(connector.entries, [](const ConfigEntry& entry) {
      return entry.key != "table" && entry.key != "key";
    });
  }
}

TableKeys assign_input_keys(Program& program, std::span<const ConfigNode> listed,
                            std::span<const std::vector<ConfigNode>> with_clauses,
                            const OptionContext& context) {
  TableKeys assigned;
  const auto read = [&](const ConfigNode& connector, size_t table) {
    const ConfigNode* key = key_attribute(connector);
    if (key != nullptr) context.attempt([&] { assign_key(*key, program.tables[table], assigned); });
  };
  for (size_t table = 0; table < with_clauses.size(); ++table) {
    for (const ConfigNode& connector : with_clauses[table]) read(connector, table);
  }
  const NameIndex tables(program.tables);
  for (const ConfigNode& connector : listed) {
    const ConfigEntry* name = connector.find("table");
    const auto table = name != nullptr ? tables.find(name->value.text) : std::nullopt;
    if (table) read(connector, *table);
  }
  return assigned;
}

std::string describe_key(const Table& table) {
  std::string names;
  for (const size_t column : table.primary_key) {
    names += (names.empty() ? "" : ", ") + table.schema[column].name;
  }
  return '(' + names + ')';
}

}  // namespace frun
