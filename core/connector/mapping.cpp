#include "core/connector/mapping.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/data/text.hpp"

namespace frun {
namespace {

bool holds_date_or_time(const DataType& type) {
  return is_date_or_time(type) || std::ranges::any_of(type.fields(), [](const Field& field) {
           return holds_date_or_time(field.type);
         });
}

std::string check_rule_times(const ColumnRule& rule, const Field& field) {
  if (rule.times.is_default()) return {};
  if (!holds_date_or_time(field.type)) {
    return fmt::format("column \"{}\" is {}, which takes no `{}`", field.name,
                       field.type.to_string(), rule.times.format ? "date_format" : "timezone");
  }
  const std::string misfit = is_date_or_time(field.type) ? rule.times.check(field.type.id) : "";
  if (misfit.empty()) return {};
  return fmt::format("column \"{}\" is {}, but its {}", field.name, field.type.to_string(), misfit);
}

}  // namespace

Routes routes_into_member(const Routes& routes, std::string_view name) {
  Routes inner;
  for (const Route& route : routes) {
    if (!route.rest.empty() && !route.rest[0].element && route.rest[0].name == name) {
      inner.push_back({route.column, route.rest.subspan(1)});
    }
  }
  return inner;
}

std::string Mapping::check(const MappingOptions& options, const Schema& schema) {
  const ColumnMatcher matcher(schema);
  std::vector<bool> listed(schema.size());
  for (const ColumnRule& rule : options.columns) {
    const std::optional<size_t> column = matcher.find(rule.target);
    if (!column) {
      std::vector<std::string> names;
      for (const Field& field : schema) names.push_back(field.name);
      const std::string nearest = did_you_mean(rule.target, names);
      return fmt::format("`columns` has the target \"{}\", which is no column of it{}{}",
                         excerpt(rule.target), nearest.empty() ? "" : "; ", nearest);
    }
    if (listed[*column]) return fmt::format("`columns` lists \"{}\" twice", schema[*column].name);
    listed[*column] = true;
    if (std::string fault = check_rule_times(rule, schema[*column]); !fault.empty()) return fault;
  }
  return {};
}

Mapping::Mapping(const MappingOptions& options, const Schema& schema)
    : rules_(schema.size()),
      decimal_separator_(options.decimal_separator),
      ignores_truncate_(options.ignores_truncate) {
  const ColumnMatcher matcher(schema);
  for (const ColumnRule& rule : options.columns) {
    if (const auto column = matcher.find(rule.target)) rules_[*column] = rule;
  }
  for (size_t column = 0; column < schema.size(); ++column) {
    ColumnRule& rule = rules_[column];
    rule.target = schema[column].name;
    if (holds_date_or_time(schema[column].type)) {
      if (!rule.times.format) rule.times.format = options.times.format;
      if (!rule.times.zone) rule.times.zone = options.times.zone;
    }
    matches_by_name_ &= rule.matches_by_name();
    if (rule.matches_by_name()) {
      own_names_.add(schema[column], column);
    } else if (rule.source) {
      sources_.add({.name = *rule.source}, column);
    } else if (rule.index || !rule.steps.empty()) {
      placed_columns_.push_back(column);
    } else if (rule.path == "$") {
      whole_record_columns_.push_back(column);
    }
  }
  own_names_.matcher.emplace(own_names_.fields);
  sources_.matcher.emplace(sources_.fields);
}

std::vector<TimeReading> Mapping::times() const {
  std::vector<TimeReading> times;
  times.reserve(rules_.size());
  for (const ColumnRule& rule : rules_) times.push_back(rule.times);
  return times;
}

DecodeTarget Mapping::applied_to(DecodeTarget target) const {
  target.times = times();
  target.decimal_separator = decimal_separator_;
  target.ignores_truncate = ignores_truncate_;
  return target;
}

Routes Mapping::field(std::string_view name, size_t position) const {
  return find(name, position, false);
}

Routes Mapping::title(std::string_view title, size_t position) const {
  return find(title, position, true);
}

Routes Mapping::find(std::string_view name, size_t position, bool is_title) const {
  Routes routes;
  own_names_.find(name, is_title, routes);
  sources_.find(name, is_title, routes);
  for (const size_t column : placed_columns_) {
    const ColumnRule& rule = rules_[column];
    if (rule.index) {
      if (rule.index == position) routes.push_back({column});
    } else if (rule.steps[0].element ? rule.steps[0].element == position
                                     : rule.steps[0].name == name) {
      routes.push_back({column, std::span(rule.steps).subspan(1)});
    }
  }
  return routes;
}

void Mapping::Names::add(Field field, size_t column) {
  const size_t index = std::ranges::find(fields, field.name, &Field::name) - fields.begin();
  if (index == fields.size()) {
    fields.push_back(std::move(field));
    columns.emplace_back();
  }
  columns[index].push_back(column);
}

void Mapping::Names::find(std::string_view name, bool is_title, Routes& routes) const {
  const std::optional<size_t> index = is_title ? matcher->find_title(name) : matcher->find(name);
  if (!index) return;
  for (const size_t column : columns[*index]) routes.push_back({column});
}

}  // namespace frun
