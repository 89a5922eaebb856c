#include "cli/export/named_files.hpp"

#include <fmt/core.h>

#include "cli/export/object_names.hpp"
#include "cli/planned_spec.hpp"
#include "core/spec/sections.hpp"
#include "formats/protobuf/proto_schema.hpp"

namespace frun {
namespace {

using FileUse = NamedFile::Use;

bool declares_path(const OptionSet& set, const std::string& name) {
  return std::ranges::any_of(set.options, [&](const OptionSet::Option& option) {
    return option.type == OptionType<std::filesystem::path>::name({}) &&
           (option.name == name || std::ranges::count(option.aliases, name) > 0);
  });
}

template <class Product>
bool declares_path(const Catalog<Product>& catalog, const Setting& setting) {
  const auto* entry = catalog.find(setting.component);
  return entry != nullptr && declares_path(entry->options, setting.option);
}

std::optional<FileUse> file_use_of(const Setting& setting) {
  const ConnectorRegistry& registry = full_registry();
  const std::string& option = setting.option;
  if (setting.section == "runtime" && option == "repartition") {
    return file_use_of({.component = "kafka_input", .option = setting.key, .text = setting.text});
  }
  // librdkafka's word for the system's authorities.
  if (option == "ssl.ca.location" && setting.text == "probe") return std::nullopt;
  const FileUse read = option.find("key") == option.npos ? FileUse::Read : FileUse::Private;
  if (setting.section == "sql_file" || setting.section == "libraries") return read;
  if (setting.section == "runtime" && option.starts_with("tls_")) return read;
  if (declares_path(registry.inputs, setting)) return option == "path" ? FileUse::Input : read;
  if (declares_path(registry.outputs, setting)) return option == "path" ? FileUse::Output : read;
  if (declares_path(registry.input_formats, setting) ||
      declares_path(registry.output_formats, setting)) {
    return read;
  }
  return std::nullopt;
}

std::filesystem::path path_in(const Setting& setting) {
  Diagnostics none;
  return OptionType<std::filesystem::path>::read(setting.node(), {}, {{}, none});
}

void add_proto_imports(const Survey& survey, const Setting& proto, std::vector<NamedFile>& files) {
  // Imports are found under this, so that it can be taken off again.
  const std::filesystem::path base = std::filesystem::absolute(survey.spec.pipeline.folder / ".");
  std::vector<std::filesystem::path> folders;
  for (const Setting* folder : survey.beside(proto, "import_paths")) {
    folders.push_back(base / folder->text);
  }
  std::vector<std::filesystem::path> imports;
  ProtoSchema::from_proto_file(base / path_in(proto), folders, &imports);
  for (const std::filesystem::path& path : imports) {
    const bool is_relative = path.native().starts_with(base.native());
    files.push_back(
        {is_relative ? path.lexically_relative(base) : path, FileUse::Read, proto.span});
  }
}

}  // namespace

std::vector<NamedFile> named_files(const Survey& survey) {
  std::vector<NamedFile> files;
  for (const ReferencedFile& file : survey.referenced_files) {
    files.push_back({file.path, FileUse::Private, file.span});
  }
  for (const Setting& setting : survey.settings) {
    const std::optional<FileUse> use = file_use_of(setting);
    if (!use || setting.text.empty()) continue;
    files.push_back({path_in(setting), *use, setting.span});
    if (setting.option == "proto_file" && !has_remote_value(setting.text)) {
      add_proto_imports(survey, setting, files);
    }
  }
  return files;
}

bool is_within(const std::filesystem::path& path, const std::filesystem::path& folder) {
  const std::filesystem::path rest = path.lexically_normal().lexically_relative(folder);
  return !rest.empty() && *rest.begin() != "..";
}

bool SecretMounts::add(const NamedFile& file, Survey& survey) {
  const std::filesystem::path path = file.path.lexically_normal();
  const std::filesystem::path secrets = std::filesystem::path(kSecretsFolder) / "kubernetes";
  if (file.use == FileUse::Output || has_remote_value(path.native()) ||
      path.parent_path().parent_path() != secrets) {
    return false;
  }
  const std::string secret = path.parent_path().filename();
  check_secret_name(secret, file.span, survey.spec.faults);
  if (data_key(path.filename()) != path.filename()) {
    survey.refuse(file.span, "this cannot be the key of a Secret",
                  R"(use letters, digits, "-", "_" and ".")");
  }
  keys_[secret].insert(path.filename());
  return true;
}

void SecretMounts::append_to(std::vector<http::Json>& volumes,
                             std::vector<http::Json>& mounts) const {
  using http::Json;
  size_t number = 0;
  for (const auto& [secret, keys] : keys_) {
    std::vector<Json> items;
    for (const std::string& key : keys)
      items.push_back(Json::object({{"key", key}, {"path", key}}));
    const std::string name = fmt::format("secret-{}", ++number);
    volumes.push_back(Json::object(
        {{"name", name},
         {"secret", Json::object({{"secretName", secret}, {"items", Json::array(items)}})}}));
    mounts.push_back(
        Json::object({{"name", name},
                      {"mountPath", fmt::format("{}/kubernetes/{}", kSecretsFolder, secret)},
                      {"readOnly", true}}));
  }
}

}  // namespace frun
