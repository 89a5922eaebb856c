#include <absl/strings/match.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include "cli/export/documents.hpp"
#include "cli/export/literal_credentials.hpp"
#include "cli/export/manifests.hpp"
#include "cli/export/named_files.hpp"
#include "cli/export/object_names.hpp"
#include "core/runtime/warnings.hpp"
#include "core/spec/fault_report.hpp"
#include "core/spec/http_settings.hpp"

namespace frun {
namespace {

using http::Json;

constexpr const char* kBrokersVariable = "KAFKA_BROKER_HOST";
constexpr const char* kGroupVariable = "KAFKA_GROUP_ID";
/// The platform sets these for a Transformer that has a Kafka input or output.
const std::set<std::string> kPlatformVariables{kBrokersVariable,          kGroupVariable,
                                               "KAFKA_SECURITY_PROTOCOL", "KAFKA_SASL_MECHANISM",
                                               "KAFKA_SASL_USERNAME",     "KAFKA_SASL_PASSWORD"};
/// Where it mounts the files that its users supply.
constexpr const char* kConfigurationFolder = "/opt/transformer-configuration";

/// The variable that is all of `written`; empty if there is none.
std::string sole_variable(const std::string& written) {
  static const RE2 pattern(R"(\$\{(?:env:)?(\w+)(?::-[^{}]*)?\})");
  std::string name;
  return RE2::FullMatch(written, pattern, &name) ? name : "";
}

bool refers_to(const Setting& setting, const std::string& variable) {
  return RE2::PartialMatch(setting.written, fmt::format(R"(\$\{{(env:)?{}(\}}|:-))", variable));
}

/// The platform hands values to Kubernetes, which would replace these.
bool is_expanded_by_kubernetes(const std::string& value) {
  return absl::StrContains(value, "$(") || absl::StrContains(value, "$$");
}

class TransformerManifest {
 public:
  explicit TransformerManifest(Survey& survey)
      : survey_(survey), pipeline_(survey.spec.pipeline), deploy_(survey.spec.deploy) {
    for (const Setting& setting : survey.settings) find_connection(setting);
    for (const NamedFile& file : named_files(survey)) place(file);
    for (const SpecVariable& variable : survey.variables) {
      if (!variable.assigned || !is_expanded_by_kubernetes(*variable.assigned)) continue;
      survey.refuse({}, fmt::format("Kubernetes would change the $ in --set {}", variable.name),
                    "make the value the parameter's default");
    }
    if (deploy_.replicas > 1) check_replicas();
  }

  std::string text() const {
    std::vector<Json> types;
    if (inputs_.empty() != outputs_.empty())
      types.emplace_back(inputs_.empty() ? "source" : "sink");
    Json manifest = Json::object({{"name", pipeline_.name},
                                  {"description", survey_.description()},
                                  {"status", "available"},
                                  {"types", Json::array(types)},
                                  {"inputs", connections(inputs_)},
                                  {"outputs", connections(outputs_)},
                                  {"configuration", configuration()},
                                  {"instantiation", Json::object({{"job_image", job_image()}})}});
    if (!deploy_.uid.empty()) manifest.add("uid", deploy_.uid);
    return indented_json(manifest.text());
  }

 private:
  bool has_connections() const { return !inputs_.empty() || !outputs_.empty(); }

  bool has_beside(const Setting& setting, const char* option, const char* variable) const {
    return std::ranges::any_of(survey_.beside(setting, option),
                               [&](const Setting* other) { return refers_to(*other, variable); });
  }

  void find_connection(const Setting& setting) {
    const bool is_input = setting.component == "kafka_input";
    if (!is_input && setting.component != "kafka_output") return;
    if (setting.option != "topic" && setting.option != "topics") return;
    if (is_input && !has_beside(setting, "group.id", kGroupVariable)) shares_group_ = false;
    const std::string name = sole_variable(setting.written);
    const auto variable = std::ranges::find(survey_.variables, name, &SpecVariable::name);
    if (variable == survey_.variables.end() || variable->assigned) return;
    (is_input ? inputs_ : outputs_).insert(name);
    if (has_beside(setting, "bootstrap.servers", kBrokersVariable)) return;
    warn(fmt::format("the platform's topic {} is on ${{{}}}, which its connector's "
                     "bootstrap.servers does not read",
                     name, kBrokersVariable),
         pipeline_.secrets);
  }

  /// The image holds the spec's folder, and so must hold nothing private.
  void place(const NamedFile& file) {
    if (secrets_.add(file, survey_)) return;
    const std::filesystem::path path = file.path.lexically_normal();
    if (path.parent_path() == kConfigurationFolder && !has_remote_value(path.native())) {
      supplied_files_.insert(path.filename());
    } else if (file.use == NamedFile::Use::Private) {
      survey_.refuse(file.span, "a private file would have to be in the image",
                     fmt::format("name {}/FILE, which the platform asks its user for, or "
                                 "{}/kubernetes/NAME/KEY",
                                 kConfigurationFolder, kSecretsFolder));
    }
  }

  /// Planning has refused members of a group that keep state.
  void check_replicas() {
    const Setting* replicas = survey_.find("deploy", "replicas");
    const auto refuse = [&](const Span& span, const std::string& cause) {
      survey_.refuse(
          span, fmt::format("a Transformer cannot have {} replicas: {}", deploy_.replicas, cause),
          "the platform gives them no index, so they must be stateless, and each input a "
          "kafka_input with `join_group: true` and `group.id: \"${KAFKA_GROUP_ID:-}\"`; "
          "`export kubernetes` has no such limit");
    };
    const size_t faults_before = survey_.spec.faults.size();
    for (const InputConnector& input : pipeline_.inputs) {
      if (!input.source->info(pipeline_.settings.once).group.empty()) continue;
      refuse(input.span, fmt::format("each would read all of input \"{}\"", input.name));
    }
    if (survey_.spec.faults.size() > faults_before) return;
    const Span span = replicas != nullptr ? replicas->span : Span();
    if (pipeline_.inputs.empty()) {
      refuse(span, "it has no input for them to share");
    } else if (!shares_group_) {
      refuse(span, "an input joins another group than the platform's");
    } else if (!has_connections()) {
      refuse(span, "no parameter names a topic, so the platform gives them no group");
    }
  }

  Json connections(const std::set<std::string>& names) const {
    Json all = Json::object({});
    for (const SpecVariable& variable : survey_.variables) {
      if (!names.contains(variable.name)) continue;
      const std::string& title =
          variable.description.empty() ? variable.name : variable.description;
      Json connection = Json::object({{"display_name", title}, {"conn_type", "INTERNAL_KAFKA"}});
      if (!variable.is_required) connection.add("arity", Json::object({{"min", 0}, {"max", 1}}));
      all.add(variable.name, connection);
    }
    return all;
  }

  bool is_sensitive(const SpecVariable& variable) const {
    return variable.is_secret || !variable.is_parameter || names_credential(variable.name) ||
           std::ranges::any_of(survey_.settings, [&](const Setting& setting) {
             return names_credential(setting.key) && refers_to(setting, variable.name);
           });
  }

  Json user_variable(const SpecVariable& variable) const {
    Json entry = Json::object({{"name", variable.name}, {"description", variable.description}});
    // A default that is left out still applies, as the image's spec has it.
    if (const auto& fallback = variable.fallback; fallback && !variable.is_required &&
                                                  !absl::StrContains(fallback->text, "${") &&
                                                  !is_expanded_by_kubernetes(fallback->text)) {
      entry.add("default_value", fallback->text);
    }
    if (variable.is_required) entry.add("required", true);
    if (is_sensitive(variable)) entry.add("sensitive", true);
    return entry;
  }

  Json configuration() const {
    std::vector<Json> environment;
    std::vector<Json> fixed;
    for (const SpecVariable& variable : survey_.variables) {
      const std::string& name = variable.name;
      if (variable.assigned) {
        fixed.push_back(Json::object({{"name", name}, {"value", *variable.assigned}}));
      } else if (!inputs_.contains(name) && !outputs_.contains(name) && name != "HOSTNAME" &&
                 !(has_connections() && kPlatformVariables.contains(name))) {
        environment.push_back(user_variable(variable));
      }
    }
    Json configuration = Json::object(
        {{"environment", Json::array(environment)}, {"static_environment", Json::array(fixed)}});
    std::vector<Json> files;
    for (const std::string& file : supplied_files_) {
      files.push_back(Json::object({{"name", file}, {"path", file}, {"required", true}}));
    }
    if (!files.empty()) configuration.add("file_configuration", Json::array(files));
    return configuration;
  }

  Json job_image() const {
    Json job = Json::object({{"image", deploy_.image}});
    if (!deploy_.pull_policy.empty()) job.add("pull_policy", deploy_.pull_policy);
    if (!deploy_.pull_secret.empty()) job.add("image_pull_secret", deploy_.pull_secret);
    job.add("default_replicas", deploy_.replicas);
    if (const std::optional<HttpSettings>& http = pipeline_.settings.http;
        http && (http->host == "0.0.0.0" || http->host == "::") && http->port != 0) {
      job.add("ports",
              Json::array({Json::object({{"name", "http"}, {"containerPort", http->port}})}));
    }
    std::vector<Json> volumes;
    std::vector<Json> mounts;
    secrets_.append_to(volumes, mounts);
    if (volumes.empty()) return job;
    return job.add("volumes", Json::array(volumes)).add("volume_mounts", Json::array(mounts));
  }

  Survey& survey_;
  const Pipeline& pipeline_;
  const DeploySection& deploy_;
  /// The variables that name topics.
  std::set<std::string> inputs_;
  std::set<std::string> outputs_;
  /// Every Kafka input takes its `group.id` from the platform.
  bool shares_group_ = true;
  std::set<std::string> supplied_files_;
  SecretMounts secrets_;
};

/// It is read from the environment by no reference, so the survey has not seen it.
void add_token_variable(Survey& survey) {
  const std::optional<HttpSettings>& served = survey.spec.pipeline.settings.http;
  if (!served || survey.find("runtime", "token") || is_loopback_host(served->host) ||
      std::ranges::count(survey.variables, kTokenVariable, &SpecVariable::name) > 0) {
    return;
  }
  survey.variables.push_back(
      {.name = kTokenVariable, .is_required = true, .description = "The bearer token for HTTP"});
}

}  // namespace

std::string transformer_manifest(const Arguments& arguments) {
  Survey survey(arguments, {kGroupVariable, "HOSTNAME"});
  plan_for_export(survey);
  add_token_variable(survey);
  const TransformerManifest manifest(survey);
  throw_faults(survey.spec);

  const Pipeline& pipeline = survey.spec.pipeline;
  if (std::string& image = survey.spec.deploy.image; image.empty()) {
    image = object_name(pipeline.name);
    warn(fmt::format("the image is taken to be {}; name yours with --image or `deploy.image`",
                     image),
         {});
  }
  if (pipeline.settings.state_folder) {
    warn("a Transformer has no durable volume, so a new pod starts without this pipeline's state",
         {});
  }
  return manifest.text();
}

}  // namespace frun
