#include "core/spec/spec.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/plan/binder.hpp"
#include "core/spec/config_yaml.hpp"
#include "core/spec/conflicts.hpp"
#include "core/spec/connectors.hpp"
#include "core/spec/http_settings.hpp"
#include "core/spec/input_keys.hpp"
#include "core/spec/references.hpp"
#include "core/spec/replicas/replica_settings.hpp"
#include "core/spec/run_settings.hpp"
#include "core/spec/scalar_text.hpp"
#include "core/spec/sections.hpp"
#include "core/spec/sql_parameters.hpp"
#include "core/spec/start_order.hpp"
#include "core/spec/text_file.hpp"

namespace frun {
namespace {

class SpecLoader {
 public:
  SpecLoader(const std::filesystem::path& path, const Flags& flags, const LoadContext& context,
             Spec& spec)
      : path_(path),
        flags_(flags),
        registry_(context.registry),
        remote_(context.remote),
        reads_tests_(context.reads_tests),
        spec_(spec),
        pipeline_(spec.pipeline),
        context_{path.parent_path(), spec.faults, &spec.secret_spans},
        references_(path.parent_path(), context.secrets_folder, spec.pipeline.secrets, remote_) {}

  void load() {
    const SourceText::Ptr file = read_source(path_, {});
    const std::string extension = absl::AsciiStrToLower(path_.extension().string());
    const bool is_bare_sql = extension == ".sql";
    if (!is_bare_sql) read_sections(file, extension == ".json");
    apply_settings();

    SourceText::Ptr sql = file;
    if (!is_bare_sql && !context_.attempt([&] { sql = read_sql(); })) sql = nullptr;
    spec_.sql = sql;
    if (sql) bind(sql, is_bare_sql);
    if (sql && top_.tests) spec_.tests = read_tests(*top_.tests, pipeline_.program, context_);
    if (registry_) read_connectors(sql != nullptr);
    if (registry_ && spec_.plannable) {
      if (remote_ && !runtime_.token) runtime_.token = {.text = with_stand_ins({kRemoteValue})};
      context_.attempt([&] { choose_http_settings(flags_, runtime_, pipeline_); });
    }
    if (registry_) context_.attempt([&] { choose_state_folder(flags_, runtime_, pipeline_); });
    if (sql && pipeline_.settings.state_folder) keep_secrets_from_state(sql);

    spec_.parameters = references_.parameter_names();
    for (auto& path : references_.files()) spec_.files.push_back(std::move(path));
    if (registry_) check_conflicts(pipeline_, spec_.files, spec_.faults);
    add_reference_faults();
  }

 private:
  SourceText::Ptr read_source(const std::filesystem::path& path, const Span& named_at) {
    spec_.files.push_back(path);
    return spec_.sources.emplace_back(SourceText::file(path, read_text_file(path, named_at)));
  }

  void read_sections(const SourceText::Ptr& file, bool is_json) {
    root_ = is_json ? parse_json_config(file->text(), file, spec_.faults)
                    : parse_yaml_config(file, spec_.faults);
    if (!root_.is_map()) {
      throw DiagnosticError(
          {file}, root_.is_null() ? "the spec is empty" : "the spec is not a map",
          R"(a spec has keys such as "sql" and "connectors"; a file of bare SQL ends in .sql; )"
          "`feldera-run infer FILE` writes a spec for a file of data");
    }
    if (const ConfigEntry* parameters = root_.find("parameters")) {
      for (const ConfigEntry& entry : parameters->value.entries) read_parameter(entry);
    }
    for (ConfigEntry& entry : root_.entries) {
      if (!registry_ && entry.key == "connectors") keep_only_keys(entry.value);
      if (!registry_ && entry.key == "deploy") entry.value = {};
      if (!reads_tests_ && entry.key == "tests") entry.value = {};
      if (!registry_ && entry.key == "runtime") {
        std::erase_if(entry.value.entries, [](const ConfigEntry& e) {
          return e.key == "token" || e.key == "replica" || e.key == "repartition";
        });
      }
      if (entry.key != "parameters" && entry.key != "sql") expand(entry.key, entry.value);
    }
    top_section().read(top_, root_, "the spec", root_.span, context_);
    if (top_.runtime) runtime_section().read(runtime_, *top_.runtime, "\"runtime\"", {}, context_);
    if (top_.deploy) deploy_section().read(spec_.deploy, *top_.deploy, "\"deploy\"", {}, context_);
  }

  void expand(const std::string& section, ConfigNode& node) {
    const ConfigNode written = remote_ ? node : ConfigNode();
    references_.expand(node);
    if (remote_) remote_->settle(section, written, node);
  }

  void read_parameter(const ConfigEntry& entry) {
    if (!is_parameter_name(entry.key)) {
      spec_.faults.push_back({entry.key_span,
                              fmt::format("\"{}\" cannot name a parameter", entry.key),
                              "use letters, digits and underscores, with no digit first"});
    }
    ParameterSection section;
    if (entry.value.is_scalar()) {
      section.fallback = &entry.value;
    } else {
      parameter_section().read(section, entry.value, "a parameter", entry.key_span, context_);
    }
    if (section.secret && section.fallback) spec_.secret_spans.push_back(section.fallback->span);
    declare(entry.key, section);
  }

  void declare(const std::string& name, const ParameterSection& section) {
    const auto found = flags_.set.find(name);
    const auto assigned = found == flags_.set.end() ? std::nullopt : std::optional(found->second);
    if (remote_) remote_->declare(name, section, assigned);
    references_.declare(name, assigned, section.fallback, section.secret);
  }

  void apply_settings() {
    pipeline_.folder = context_.folder;
    pipeline_.name = default_pipeline_name(path_);
    if (top_.name) context_.attempt([&] { pipeline_.name = checked_pipeline_name(*top_.name); });
    context_.attempt([&] { pipeline_.settings.replica = choose_replica(flags_, runtime_); });
    choose_run_settings(flags_, runtime_, pipeline_);
  }

  /// State holds the plan, and so the value of each parameter that the SQL reads.
  void keep_secrets_from_state(const SourceText::Ptr& sql) {
    for (const ParameterUse& use : find_parameter_uses(sql)) {
      const auto read = pipeline_.program.parameters.find(use.name);
      if (read == pipeline_.program.parameters.end()) continue;
      const bool is_remote_secret = remote_ && references_.is_secret(use.name);
      if (!is_remote_secret && pipeline_.secrets.redact(read->second) == read->second) continue;
      spec_.faults.push_back(
          {use.span,
           fmt::format("the secret parameter {} would be written to the state folder", use.name),
           "pass --no-state, or if the folder may hold it, give it without `secret: true`"});
    }
  }

  SourceText::Ptr read_sql() {
    if ((top_.sql == nullptr) == top_.sql_file.empty()) {
      throw DiagnosticError(top_.sql ? root_.find("sql_file")->key_span : root_.span,
                            R"(a spec needs one of "sql" and "sql_file")");
    }
    if (top_.sql) return embed_scalar(*top_.sql);
    return read_source(top_.sql_file, root_.find("sql_file")->value.span);
  }

  NativeLibraries load_libraries() {
    NativeLibraries libraries;
    if (top_.libraries == nullptr) return libraries;
    for (const ConfigNode& item : items_of(*top_.libraries)) {
      const bool loaded = context_.attempt([&] {
        spec_.files.push_back(OptionType<std::filesystem::path>::read(item, {}, context_));
        libraries.load(spec_.files.back(), item.span);
      });
      if (!loaded) libraries.add_faulty();
    }
    return libraries;
  }

  /// Bare SQL cannot declare parameters, so naming one declares it.
  void bind(const SourceText::Ptr& sql, bool is_bare_sql) {
    using Form = ParameterUse::Form;
    const size_t faults_before = spec_.faults.size();
    Parameters values;
    for (const ParameterUse& use : find_parameter_uses(sql)) {
      if (is_bare_sql && use.form != Form::InString) declare(use.name, {});
      if (use.form == Form::Call) {
        std::string& value = values[use.name];
        context_.attempt([&] { value = references_.parameter(use.name, use.span).text; });
        if (remote_) value = with_stand_ins(value);
      } else if (use.form == Form::InString && references_.declares(use.name)) {
        spec_.faults.push_back({use.span, fmt::format("${{{}}} is not replaced in SQL", use.name),
                                fmt::format("write PARAM('{}')", use.name)});
      }
    }
    const NativeLibraries libraries = load_libraries();
    pipeline_.program = bind_program(sql, values, spec_.faults, libraries);
    const Program& program = pipeline_.program;
    if (spec_.faults.size() == faults_before && program.tables.empty() && program.views.empty()) {
      const Span start{sql};
      spec_.faults.push_back({start, "the SQL has no table and no view"});
    }
    spec_.plannable = spec_.faults.size() == faults_before;

    const TableKeys keys = read_input_keys();
    if (keys.empty() || !spec_.plannable) return;
    const size_t faults_without_keys = spec_.faults.size();
    pipeline_.program = bind_program(sql, values, spec_.faults, libraries, keys);
    spec_.plannable = spec_.faults.size() == faults_without_keys;
  }

  TableKeys read_input_keys() {
    for (const Table& table : pipeline_.program.tables) {
      table_connectors_.push_back(with_clause(table.connectors));
    }
    std::span<const ConfigNode> listed;
    if (top_.connectors) listed = top_.connectors->items;
    return assign_input_keys(pipeline_.program, listed, table_connectors_, context_);
  }

  void read_connectors(bool has_sql) {
    const Program& program = pipeline_.program;
    const RelationNames names(program);
    ConnectorReader reader(*registry_, has_sql ? &names : nullptr, pipeline_, context_);
    for (size_t i = 0; i < table_connectors_.size(); ++i) {
      for (const ConfigNode& connector : table_connectors_[i]) reader.read_input(connector, i);
    }
    for (size_t i = 0; i < program.views.size(); ++i) {
      for (const ConfigNode& connector : with_clause(program.views[i].connectors)) {
        reader.read_output(connector, i);
      }
    }
    if (top_.connectors) {
      for (const ConfigNode& connector : top_.connectors->items) reader.read_listed(connector);
    }
    for (const ConfigNode& name : has_sql ? printed_views() : std::vector<ConfigNode>()) {
      context_.attempt([&] { reader.print(names.view(name.as_string(), name.span), name.span); });
    }
    if (pipeline_.settings.final_contents && pipeline_.outputs.empty() && spec_.faults.empty()) {
      context_.attempt([&] { reader.print(only_visible_view(), {}); });
    }
    reader.assign_names();
    if (spec_.faults.empty()) {
      pipeline_.repartition =
          make_repartition_topic(pipeline_, runtime_, reader.transports(), *registry_, context_);
    }
    spec_.plannable &= reader.has_all_inputs();
    if (reader.has_all_inputs()) check_start_order(pipeline_.inputs, spec_.faults);
  }

  std::vector<ConfigNode> with_clause(const SourceText::Ptr& json) {
    ConfigNode list;
    if (!json) return {};
    Diagnostics ignored;
    Diagnostics& faults = registry_ ? spec_.faults : ignored;
    OptionContext{context_.folder, faults}.attempt([&] {
      list = parse_json_config(json->text(), json, faults);
      if (!list.is_list()) list.fail("a list of connectors", "write 'connectors' = '[{...}]'");
      if (!registry_) keep_only_keys(list);
      expand("connectors", list);
    });
    return std::move(list.items);
  }

  std::vector<ConfigNode> printed_views() const {
    std::vector<ConfigNode> names;
    for (const std::string& name : flags_.print) {
      names.push_back({.kind = ConfigNode::Kind::Scalar, .text = name});
    }
    if (!names.empty() || runtime_.print == nullptr) return names;
    return items_of(*runtime_.print);
  }

  size_t only_visible_view() const {
    const std::vector<View>& views = pipeline_.program.views;
    const auto count = std::ranges::count_if(views, &View::is_listed);
    if (count == 1) return std::ranges::find_if(views, &View::is_listed) - views.begin();
    throw DiagnosticError({}, "--final has nothing to write, since no view has an output",
                          "choose a view with --print VIEW");
  }

  /// A reference that failed is still in its scalar, where it may have caused false faults.
  void add_reference_faults() {
    std::set<std::pair<const SourceText*, uint32_t>> places;
    for (const Diagnostic& fault : references_.faults()) {
      places.emplace(fault.span.source.get(), fault.span.begin);
    }
    std::erase_if(spec_.faults, [&](const Diagnostic& fault) {
      return places.contains({fault.span.source.get(), fault.span.begin});
    });
    spec_.faults.insert(spec_.faults.end(), references_.faults().begin(),
                        references_.faults().end());
  }

  const std::filesystem::path& path_;
  const Flags& flags_;
  const ConnectorRegistry* registry_;
  RemoteValues* remote_;
  bool reads_tests_;
  Spec& spec_;
  Pipeline& pipeline_;
  OptionContext context_;
  References references_;
  ConfigNode root_;
  TopSection top_;
  RuntimeSection runtime_;
  /// For each table, those of its WITH clause.
  std::vector<std::vector<ConfigNode>> table_connectors_;
};

}  // namespace

Spec load_spec(const std::filesystem::path& path, const Flags& flags, const LoadContext& context) {
  Spec spec;
  SpecLoader(path, flags, context, spec).load();
  return spec;
}

void check_assignments(const Flags& flags, const std::vector<std::string>& parameters,
                       Diagnostics& faults) {
  for (const auto& [name, value] : flags.set) {
    if (std::ranges::count(parameters, name) > 0) continue;
    const std::string nearest = did_you_mean(name, parameters);
    faults.push_back({{},
                      fmt::format("--set names \"{}\", which is no parameter of the spec", name),
                      nearest.empty() ? "declare it under \"parameters\"" : nearest});
  }
}

}  // namespace frun
