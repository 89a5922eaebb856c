#include "cli/diagram.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "core/plan/relation.hpp"
#include "core/runtime/terminal_text.hpp"
#include "core/sql/characters.hpp"

namespace frun {
namespace {

std::string label_line(std::string text) {
  constexpr size_t kMaxBytes = 100;
  if (text.size() > kMaxBytes) {
    size_t end = kMaxBytes;
    while (end > 0 && continues_character(text[end])) --end;
    text.replace(end, std::string::npos, "...");
  }
  return printable(text);
}

std::string titled(std::string_view title, const std::string& text) {
  return text.empty() ? "" : fmt::format("{}: {}", title, text);
}

template <class Key>
std::string note_on(const std::map<Key, std::string>& notes, const Key& key) {
  const auto found = notes.find(key);
  return found == notes.end() ? "" : found->second;
}

/// Graphviz reads both backslashes and HTML's entities in a label.
std::string dot_escaped(const std::string& text) {
  return absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}});
}

/// Mermaid reads HTML, Markdown and directives in a label, so only harmless characters stay.
std::string mermaid_escaped(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const bool is_plain =
        !absl::ascii_ispunct(c) || std::string_view("(),.=_").find(c) != text.npos;
    escaped += is_plain ? std::string(1, c) : fmt::format("#{};", static_cast<int>(c));
  }
  return escaped;
}

}  // namespace

Diagram::Diagram(const Pipeline& pipeline, const Plan& plan, const PlanNotes& notes)
    : pipeline_(pipeline), plan_(plan) {
  add_tables(notes);
  add_operators(notes);
  add_views();
}

size_t Diagram::add_box(Shape shape, const std::vector<std::string>& lines) {
  Box& box = boxes_.emplace_back(Box{shape});
  for (const std::string& line : lines) {
    if (!line.empty()) box.lines.push_back(label_line(pipeline_.secrets.redact(line)));
  }
  return boxes_.size() - 1;
}

void Diagram::add_tables(const PlanNotes& notes) {
  const Program& program = pipeline_.program;
  for (size_t i = 0; i < plan_.tables.size(); ++i) {
    if (i == program.error_table && !plan_.tables[i].is_read) continue;
    const auto [table, state] = explain_table(program.tables[i], plan_.tables[i]);
    const std::string kept = explain_materialized(program, plan_, {RelationId::Kind::Table, i});
    table_boxes_[i] = add_box(
        Shape::Table,
        {table, titled("state", state), titled("materialized", kept), note_on(notes.tables, i)});
  }
  for (const InputConnector& input : pipeline_.inputs) {
    arrows_.push_back({add_box(Shape::Connector, {input.name}), table_boxes_.at(input.table)});
  }
}

void Diagram::add_operators(const PlanNotes& notes) {
  std::map<size_t, size_t> feedback_boxes;
  for (const NodePtr& node : plan_.nodes) {
    if (const auto* scan = std::get_if<ScanNode>(&node->op)) {
      node_boxes_[node.get()] = table_boxes_.at(scan->table);
      continue;
    }
    const auto [operation, state] = explain_node(pipeline_.program, plan_, *node);
    const size_t box = node_boxes_[node.get()] = add_box(
        Shape::Operator, {operation, titled("state", state), note_on(notes.nodes, node.get())});
    for (const NodePtr& input : node->inputs) arrows_.push_back({node_boxes_.at(input.get()), box});
    if (const auto* feedback = std::get_if<FeedbackNode>(&node->op)) {
      feedback_boxes[feedback->recursion] = box;
    } else if (const auto* recursion = std::get_if<RecursionNode>(&node->op)) {
      arrows_.push_back({box, feedback_boxes.at(recursion->id), true});
    }
  }
}

void Diagram::add_views() {
  const Program& program = pipeline_.program;
  for (size_t i = 0; i < plan_.views.size(); ++i) {
    if (!plan_.views[i].root) continue;
    const std::string kept = explain_materialized(program, plan_, {RelationId::Kind::View, i});
    const size_t box =
        add_box(Shape::View, {"view " + program.views[i].name, titled("materialized", kept)});
    arrows_.push_back({node_boxes_.at(plan_.views[i].root.get()), box});
    for (const OutputConnector& output : pipeline_.outputs) {
      if (output.view == i) arrows_.push_back({box, add_box(Shape::Connector, {output.name})});
    }
  }
}

std::string Diagram::dot() const {
  constexpr std::string_view kStyles[] = {"shape=box, style=rounded", "shape=cylinder", "shape=box",
                                          "shape=box, peripheries=2"};
  std::string text = fmt::format("digraph \"{}\" {{\n", dot_escaped(label_line(pipeline_.name)));
  for (size_t i = 0; i < boxes_.size(); ++i) {
    std::string label;
    for (const std::string& line : boxes_[i].lines) label += dot_escaped(line) + "\\n";
    text += fmt::format("  n{} [{}, label=\"{}\"];\n", i,
                        kStyles[static_cast<size_t>(boxes_[i].shape)], label);
  }
  for (const auto& [from, to, feeds_back] : arrows_) {
    text += fmt::format("  n{} -> n{}{};\n", from, to, feeds_back ? " [style=dashed]" : "");
  }
  return text + "}\n";
}

std::string Diagram::mermaid() const {
  constexpr std::pair<const char*, const char*> kBrackets[] = {
      {"([", "])"}, {"[(", ")]"}, {"[", "]"}, {"[[", "]]"}};
  std::string text = "flowchart TD\n";
  for (size_t i = 0; i < boxes_.size(); ++i) {
    std::string label;
    for (const std::string& line : boxes_[i].lines) {
      label += (label.empty() ? "" : "<br>") + mermaid_escaped(line);
    }
    const auto [open, close] = kBrackets[static_cast<size_t>(boxes_[i].shape)];
    text += fmt::format("  n{}{}\"{}\"{}\n", i, open, label, close);
  }
  for (const auto& [from, to, feeds_back] : arrows_) {
    text += fmt::format("  n{} {} n{}\n", from, feeds_back ? "-.->" : "-->", to);
  }
  return text;
}

}  // namespace frun
