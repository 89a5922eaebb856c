#include <absl/strings/escaping.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "cli/export/documents.hpp"
#include "cli/export/manifests.hpp"
#include "cli/export/object_names.hpp"
#include "cli/export/pod_files.hpp"
#include "core/runtime/warnings.hpp"
#include "core/spec/fault_report.hpp"
#include "core/spec/http_settings.hpp"
#include "core/spec/replicas/replica_settings.hpp"
#include "core/sql/characters.hpp"

namespace frun {
namespace {

using http::Json;

constexpr const char* kSpecMount = "/etc/feldera-run";
constexpr const char* kContainerName = "pipeline";
/// The image's user and group.
constexpr int kPodUser = 65532;
constexpr int kForever = INT32_MAX;
/// For delivering what was read, and for the last snapshot.
constexpr int kGraceSeconds = 300;

/// What a transport's library looks for in the environment, unless its options say otherwise.
const std::map<std::string, std::vector<std::string>> kImplicitVariables{
    {"s3_", {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_REGION"}},
    {"postgres_", {"PGPASSWORD"}}};

Survey survey_for_job(const Arguments& arguments) {
  return {arguments, {kIndexVariable, kJobVariable, "HOSTNAME"}};
}

/// Where a pod serves HTTP, which the kubelet must reach for its probes.
std::string pod_listen_address(const Survey& survey) {
  const RunSettings& settings = survey.spec.pipeline.settings;
  if (!settings.http && (settings.once || survey.find("runtime", "listen"))) return "none";
  const HttpSettings http = settings.http.value_or(HttpSettings());
  return fmt::format("{}:{}", http.host == "::" ? "[::]" : "0.0.0.0",
                     http.port == 0 ? HttpSettings().port : http.port);
}

/// The flags of a pod's run, given how the spec runs without them.
Flags pod_flags(Flags flags, const Survey& survey) {
  const RunSettings& settings = survey.spec.pipeline.settings;
  flags.listen = pod_listen_address(survey);
  flags.replica = fmt::format("0/{}", survey.spec.deploy.replicas);
  // Under `once`, state would keep the last windows open.
  const Setting* no_state = survey.find("runtime", "no_state");
  const bool declines_state = settings.once || (no_state != nullptr && no_state->node().as_bool());
  if (settings.state_folder || !declines_state) {
    flags.state_dir = std::filesystem::path(kVolumeFolder) / "state";
  }
  return flags;
}

/// The kubelet replaces `$(NAME)` in arguments, and `$$` by `$`.
std::string literal_argument(const std::string& text) {
  return absl::StrReplaceAll(text, {{"$", "$$"}});
}

Json http_probe(const char* path, bool has_tls, int period_seconds, int failures) {
  return Json::object(
      {{"httpGet",
        Json::object({{"path", path}, {"port", "http"}, {"scheme", has_tls ? "HTTPS" : "HTTP"}})},
       {"periodSeconds", period_seconds},
       {"timeoutSeconds", 5},
       {"failureThreshold", failures}});
}

Json exit_rule(const char* action, const char* test, int code) {
  return Json::object({{"action", action},
                       {"onExitCodes", Json::object({{"containerName", kContainerName},
                                                     {"operator", test},
                                                     {"values", Json::array({code})}})}});
}

/// For a run that ends: the failures that another try would not mend, or only with repeated output.
Json failure_policy(bool keeps_state) {
  std::vector<Json> rules{exit_rule("FailIndex", "In", kExitRejects)};
  if (keeps_state) {
    rules.push_back(exit_rule("FailJob", "In", kExitBadUsage));
  } else {
    rules.push_back(exit_rule("FailJob", "NotIn", kExitRejects));
    // A pod on a node that is lost has no exit code.
    const Json disrupted = Json::object({{"type", "DisruptionTarget"}, {"status", "True"}});
    rules.push_back(
        Json::object({{"action", "FailJob"}, {"onPodConditions", Json::array({disrupted})}}));
  }
  return Json::object({{"rules", Json::array(rules)}});
}

class JobManifest {
 public:
  JobManifest(const Survey& survey, const Flags& flags, const PodFiles& files)
      : survey_(survey),
        flags_(flags),
        files_(files),
        pipeline_(survey.spec.pipeline),
        deploy_(survey.spec.deploy),
        name_(object_name(pipeline_.name)),
        secret_(deploy_.secret.empty() ? name_ : deploy_.secret),
        // A spec without a `name` takes its folder's.
        folder_(pipeline_.name.starts_with('.') ? name_ : pipeline_.name) {
    gather_variables();
    std::set<std::string> keys;
    for (const auto& [path, bytes] : files.contents) file_keys_[path] = unique_data_key(path, keys);
    keys.clear();
    for (const auto& [name, is_required] : variables_) keys.insert(name);
    for (const auto& path : files.private_files) private_keys_[path] = unique_data_key(path, keys);
  }

  /// What the operator must create, a line each.
  std::vector<std::string> needs() const {
    std::vector<std::string> required;
    std::vector<std::string> optional;
    for (const auto& [name, is_required] : variables_) {
      (is_required ? required : optional).push_back(name);
    }
    for (const auto& [path, key] : private_keys_) required.push_back(key);
    std::vector<std::string> lines;
    const auto add = [&](const std::string& secret, const char* verb, const auto& keys) {
      if (keys.empty()) return;
      lines.push_back(
          fmt::format("the Secret {} {} have {}", secret, verb, absl::StrJoin(keys, ", ")));
    };
    add(secret_, "must", required);
    add(secret_, "may", optional);
    for (const auto& [secret, keys] : files_.mounted_secrets.keys()) add(secret, "must", keys);
    return lines;
  }

  std::string text() const {
    std::string text = "# Apply with: kubectl apply --server-side -f FILE\n";
    for (const std::string& line : needs()) text += fmt::format("# T{}.\n", line.substr(1));
    text += "# Deleting the PersistentVolumeClaim deletes the state.\n";

    // A running Job so never sees another spec than the one that it was made for.
    const auto [data, binary_data] = file_data();
    const std::string config_map_name =
        fmt::format("{}-{}", name_, short_digest(data.text() + binary_data.text()));
    Json config_map = object("v1", "ConfigMap", config_map_name).add("immutable", true);
    if (data.text() != "{}") config_map.add("data", data);
    if (binary_data.text() != "{}") config_map.add("binaryData", binary_data);
    for (const Json& document : {config_map, claim(), job(config_map_name)}) {
      text += "---\n" + yaml_of_json(document.text());
    }
    return text;
  }

 private:
  void gather_variables() {
    for (const SpecVariable& variable : survey_.variables) {
      if (survey_.provides(variable.name) || !(variable.is_read || variable.is_secret)) continue;
      variables_[variable.name] = variable.is_required;
    }
    if (pipeline_.settings.http && !survey_.find("runtime", "token")) {
      variables_[kTokenVariable] = true;
    }
    for (const auto& [prefix, names] : kImplicitVariables) {
      const auto uses_it = [&prefix = prefix](const Setting& setting) {
        return setting.component.starts_with(prefix);
      };
      if (std::ranges::none_of(survey_.settings, uses_it)) continue;
      for (const std::string& name : names) variables_.emplace(name, false);
    }
  }

  Json labels() const {
    return Json::object(
        {{"app.kubernetes.io/name", "feldera-run"}, {"app.kubernetes.io/instance", name_}});
  }

  Json object(const char* version, const char* kind, const std::string& name,
              const std::string& description = {}) const {
    Json metadata = Json::object({{"name", name}, {"labels", labels()}});
    if (!description.empty()) {
      metadata.add("annotations", Json::object({{"kubernetes.io/description", description}}));
    }
    return Json::object({{"apiVersion", version}, {"kind", kind}, {"metadata", metadata}});
  }

  /// Text, and the rest in base64.
  std::pair<Json, Json> file_data() const {
    std::pair data{Json::object({}), Json::object({})};
    for (const auto& [path, bytes] : files_.contents) {
      if (is_well_formed_utf8(bytes) && bytes.find('\0') == bytes.npos) {
        data.first.add(file_keys_.at(path), bytes);
      } else {
        data.second.add(file_keys_.at(path), absl::Base64Escape(bytes));
      }
    }
    return data;
  }

  std::string claim_name() const { return name_ + "-state"; }

  /// All pods of a Job have the same volumes, so replicas share one, each with its own files.
  Json claim() const {
    const char* access = deploy_.replicas > 1 ? "ReadWriteMany" : "ReadWriteOnce";
    Json spec = Json::object(
        {{"accessModes", Json::array({access})},
         {"resources",
          Json::object({{"requests", Json::object({{"storage", deploy_.storage}})}})}});
    if (!deploy_.storage_class.empty()) spec.add("storageClassName", deploy_.storage_class);
    return object("v1", "PersistentVolumeClaim", claim_name()).add("spec", spec);
  }

  Json job(const std::string& config_map) const {
    Json spec = Json::object({{"completionMode", "Indexed"},
                              {"completions", deploy_.replicas},
                              {"parallelism", deploy_.replicas},
                              // No two pods of one index, even while the first is stopping.
                              {"podReplacementPolicy", "Failed"},
                              {"backoffLimit", kForever}});
    if (pipeline_.settings.once) {
      spec.add("backoffLimitPerIndex", kForever)
          .add("podFailurePolicy", failure_policy(!flags_.state_dir.empty()));
    }
    spec.add("template", Json::object({{"metadata", Json::object({{"labels", labels()}})},
                                       {"spec", pod(config_map)}}));
    return object("batch/v1", "Job", name_, survey_.description()).add("spec", spec);
  }

  Json pod(const std::string& config_map) const {
    std::vector<Json> volumes;
    std::vector<Json> mounts;
    const auto mount = [&](const char* name, const char* path, const char* kind,
                           const Json& source) -> Json& {
      volumes.push_back(Json::object({{"name", name}, {kind, source}}));
      return mounts.emplace_back(Json::object({{"name", name}, {"mountPath", path}}));
    };
    mount("spec", kSpecMount, "projected", spec_volume(config_map)).add("readOnly", true);
    mount("state", kVolumeFolder, "persistentVolumeClaim",
          Json::object({{"claimName", claim_name()}}));
    mount("tmp", "/tmp", "emptyDir", Json::object({}));
    files_.mounted_secrets.append_to(volumes, mounts);

    Json pod = Json::object(
        {{"restartPolicy", pipeline_.settings.once ? "Never" : "OnFailure"},
         {"terminationGracePeriodSeconds", kGraceSeconds},
         {"automountServiceAccountToken", false},
         // A Service's variables, such as REDIS_PORT, would override parameters.
         {"enableServiceLinks", false},
         {"securityContext",
          Json::object({{"runAsNonRoot", true},
                        {"runAsUser", kPodUser},
                        {"runAsGroup", kPodUser},
                        {"fsGroup", kPodUser},
                        {"fsGroupChangePolicy", "OnRootMismatch"},
                        {"seccompProfile", Json::object({{"type", "RuntimeDefault"}})}})}});
    if (!deploy_.pull_secret.empty()) {
      pod.add("imagePullSecrets", Json::array({Json::object({{"name", deploy_.pull_secret}})}));
    }
    return pod.add("containers", Json::array({container(mounts)}))
        .add("volumes", Json::array(volumes));
  }

  Json spec_volume(const std::string& config_map) const {
    std::vector<Json> sources;
    const auto project = [&](const char* kind, const std::string& name, const FileKeys& keys) {
      std::vector<Json> items;
      for (const auto& [path, key] : keys) {
        items.push_back(Json::object({{"key", key}, {"path", (folder_ / path).string()}}));
      }
      if (items.empty()) return;
      sources.push_back(
          Json::object({{kind, Json::object({{"name", name}, {"items", Json::array(items)}})}}));
    };
    project("configMap", config_map, file_keys_);
    project("secret", secret_, private_keys_);
    // libpq refuses a key that others may read.
    return Json::object({{"defaultMode", 0440}, {"sources", Json::array(sources)}});
  }

  Json container(const std::vector<Json>& mounts) const {
    Json container = Json::object({{"name", kContainerName}, {"image", deploy_.image}});
    if (!deploy_.pull_policy.empty()) container.add("imagePullPolicy", deploy_.pull_policy);
    container.add("args", args()).add("env", environment()).add("workingDir", kVolumeFolder);
    if (const std::optional<HttpSettings>& http = pipeline_.settings.http) {
      const bool has_tls = !http->tls_certificate.empty();
      const Json port = Json::object({{"name", "http"}, {"containerPort", http->port}});
      // The port opens once recovery is done, however long that takes.
      container.add("ports", Json::array({port}))
          .add("startupProbe", http_probe("/healthz", has_tls, 5, kForever))
          .add("livenessProbe", http_probe("/healthz", has_tls, 10, 6))
          .add("readinessProbe", http_probe("/readyz", has_tls, 5, 2));
    }
    Json amounts = Json::object({});
    if (!deploy_.cpu.empty()) amounts.add("cpu", deploy_.cpu);
    if (!deploy_.memory.empty()) amounts.add("memory", deploy_.memory);
    if (amounts.text() != "{}") {
      container.add("resources", Json::object({{"requests", amounts}, {"limits", amounts}}));
    }
    return container
        .add("securityContext",
             Json::object({{"allowPrivilegeEscalation", false},
                           {"readOnlyRootFilesystem", true},
                           {"capabilities", Json::object({{"drop", Json::array({"ALL"})}})}}))
        .add("terminationMessagePolicy", "FallbackToLogsOnError")
        .add("volumeMounts", Json::array(mounts));
  }

  Json args() const {
    const auto spec = kSpecMount / folder_ / survey_.spec.files.front().filename();
    // A pod that exits 0 when it is evicted is never replaced.
    std::vector<Json> args{literal_argument(spec), "--fail-on-signal",
                           "--listen=" + *flags_.listen};
    if (!flags_.state_dir.empty()) args.emplace_back("--state-dir=" + flags_.state_dir.string());
    args.emplace_back(fmt::format("--rejects={}/rejects.jsonl", kVolumeFolder));
    if (deploy_.replicas > 1 || survey_.find("runtime", "replica")) {
      args.emplace_back(fmt::format("--replica={}", deploy_.replicas));
    }
    for (const auto& [name, value] : flags_.set) {
      args.emplace_back(literal_argument(fmt::format("--set={}={}", name, value)));
    }
    return Json::array(args);
  }

  Json environment() const {
    const auto variable = [](const std::string& name, const char* kind, const Json& source) {
      return Json::object({{"name", name}, {"valueFrom", Json::object({{kind, source}})}});
    };
    const auto field = [&](const char* name, const char* path) {
      return variable(name, "fieldRef", Json::object({{"fieldPath", path}}));
    };
    std::vector<Json> all{
        field(kIndexVariable, "metadata.annotations['batch.kubernetes.io/job-completion-index']"),
        field(kJobVariable, "metadata.labels['batch.kubernetes.io/controller-uid']")};
    for (const auto& [name, is_required] : variables_) {
      Json key = Json::object({{"name", secret_}, {"key", name}});
      if (!is_required) key.add("optional", true);
      all.push_back(variable(name, "secretKeyRef", key));
    }
    return Json::array(all);
  }

  using FileKeys = std::map<std::filesystem::path, std::string>;

  const Survey& survey_;
  const Flags& flags_;
  const PodFiles& files_;
  const Pipeline& pipeline_;
  const DeploySection& deploy_;
  std::string name_;
  std::string secret_;
  /// The spec's, under kSpecMount.
  std::filesystem::path folder_;
  /// Those that come from the Secret, and whether it must have them.
  std::map<std::string, bool> variables_;
  FileKeys file_keys_;
  FileKeys private_keys_;
};

}  // namespace

std::string kubernetes_manifest(const Arguments& arguments) {
  // The spec is checked as a pod will run it, with flags that depend on what it says itself.
  Arguments in_pod = arguments;
  if (const Survey alone = survey_for_job(arguments); alone.spec.faults.empty()) {
    in_pod.flags = pod_flags(arguments.flags, alone);
  }
  Survey survey = survey_for_job(in_pod);
  plan_for_export(survey);
  const PodFiles files(survey);
  throw_faults(survey.spec);

  if (std::string& image = survey.spec.deploy.image; image.empty()) {
    image = "feldera-run:" FRUN_VERSION;
    warn(fmt::format("the Job runs the image {}; name yours with --image or `deploy.image`", image),
         {});
  }
  const JobManifest manifest(survey, in_pod.flags, files);
  for (const std::string& line : manifest.needs()) inform(line);
  return manifest.text();
}

}  // namespace frun
