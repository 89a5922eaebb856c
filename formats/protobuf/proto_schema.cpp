#include "formats/protobuf/proto_schema.hpp"

#include <absl/strings/escaping.h>
#include <fmt/core.h>
#include <google/protobuf/compiler/parser.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <algorithm>
#include <array>
#include <bit>
#include <fstream>
#include <optional>
#include <set>

#include "core/connector/text_input.hpp"
#include "core/sql/diagnostic.hpp"
#include "formats/registry/schema_registry.hpp"

namespace frun {
namespace {

namespace pb = google::protobuf;

struct BuiltInProto {
  std::string_view name;
  std::string_view text;
};

/// Those that libprotobuf does not hold.
constexpr std::array kBuiltInProtos{
    BuiltInProto{"google/type/date.proto", R"(syntax = "proto3"; package google.type;
        message Date { int32 year = 1; int32 month = 2; int32 day = 3; })"},
    BuiltInProto{"google/type/timeofday.proto", R"(syntax = "proto3"; package google.type;
        message TimeOfDay { int32 hours = 1; int32 minutes = 2; int32 seconds = 3;
                            int32 nanos = 4; })"},
    BuiltInProto{"confluent/type/decimal.proto", R"(syntax = "proto3"; package confluent.type;
        message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; })"},
    BuiltInProto{"confluent/meta.proto", R"(syntax = "proto3"; package confluent;
        import "google/protobuf/descriptor.proto";
        message Rule { string name = 1; string doc = 2; string expr = 3; string sql = 4; }
        message Meta { string doc = 1; map<string, string> params = 2; repeated string tags = 3;
                       repeated Rule rules = 4; }
        extend google.protobuf.FileOptions { Meta file_meta = 1088; }
        extend google.protobuf.MessageOptions { Meta message_meta = 1088; }
        extend google.protobuf.FieldOptions { Meta field_meta = 1088; }
        extend google.protobuf.EnumOptions { Meta enum_meta = 1088; }
        extend google.protobuf.EnumValueOptions { Meta enum_value_meta = 1088; })"},
};

bool is_known_to_registries(std::string_view file) {
  return file.starts_with("google/protobuf/") ||
         std::ranges::count(kBuiltInProtos, file, &BuiltInProto::name) != 0;
}

struct KnownProtoMessage {
  std::string_view name;
  ProtoMeaning meaning;
  /// As `proto_shape` writes it. Another type of this name is a plain record.
  std::string_view shape;
};

constexpr std::array kKnownProtoMessages{
    KnownProtoMessage{"google.protobuf.Timestamp", ProtoMeaning::Timestamp, "1int64 2int32 "},
    KnownProtoMessage{"google.protobuf.Duration", ProtoMeaning::Duration, "1int64 2int32 "},
    KnownProtoMessage{"google.protobuf.Struct", ProtoMeaning::Struct,
                      "1map<string, google.protobuf.Value> "},
    KnownProtoMessage{"google.protobuf.ListValue", ProtoMeaning::ListValue,
                      "1repeated google.protobuf.Value "},
    KnownProtoMessage{"google.protobuf.Value", ProtoMeaning::Value,
                      "1google.protobuf.NullValue 2double 3string 4bool 5google.protobuf.Struct "
                      "6google.protobuf.ListValue "},
    KnownProtoMessage{"google.protobuf.DoubleValue", ProtoMeaning::Wrapper, "1double "},
    KnownProtoMessage{"google.protobuf.FloatValue", ProtoMeaning::Wrapper, "1float "},
    KnownProtoMessage{"google.protobuf.Int64Value", ProtoMeaning::Wrapper, "1int64 "},
    KnownProtoMessage{"google.protobuf.UInt64Value", ProtoMeaning::Wrapper, "1uint64 "},
    KnownProtoMessage{"google.protobuf.Int32Value", ProtoMeaning::Wrapper, "1int32 "},
    KnownProtoMessage{"google.protobuf.UInt32Value", ProtoMeaning::Wrapper, "1uint32 "},
    KnownProtoMessage{"google.protobuf.BoolValue", ProtoMeaning::Wrapper, "1bool "},
    KnownProtoMessage{"google.protobuf.StringValue", ProtoMeaning::Wrapper, "1string "},
    KnownProtoMessage{"google.protobuf.BytesValue", ProtoMeaning::Wrapper, "1bytes "},
    KnownProtoMessage{"google.type.Date", ProtoMeaning::Date, "1int32 2int32 3int32 "},
    KnownProtoMessage{"google.type.TimeOfDay", ProtoMeaning::TimeOfDay,
                      "1int32 2int32 3int32 4int32 "},
    KnownProtoMessage{"confluent.type.Decimal", ProtoMeaning::Decimal, "1bytes 2uint32 3int32 "},
};

/// As a .proto file spells it.
std::string proto_type_text(const pb::FieldDescriptor& field) {
  const pb::Descriptor* message = field.message_type();
  if (field.is_map()) {
    return fmt::format("map<{}, {}>", proto_type_text(*message->field(0)),
                       proto_type_text(*message->field(1)));
  }
  std::string name = field.type_name();
  if (message != nullptr) name = message->full_name();
  if (field.enum_type() != nullptr) name = field.enum_type()->full_name();
  return field.is_repeated() ? "repeated " + name : name;
}

std::string proto_shape(const pb::Descriptor& message) {
  std::string shape;
  for (int i = 0; i < message.field_count(); ++i) {
    shape += fmt::format("{}{} ", message.field(i)->number(), proto_type_text(*message.field(i)));
  }
  return shape;
}

ProtoMeaning proto_meaning(const pb::Descriptor& message) {
  if (message.options().map_entry() && message.field_count() == 2) return ProtoMeaning::MapEntry;
  const auto* known =
      std::ranges::find(kKnownProtoMessages, message.full_name(), &KnownProtoMessage::name);
  const bool is_known = known != kKnownProtoMessages.end() && known->shape == proto_shape(message);
  return is_known ? known->meaning : ProtoMeaning::Record;
}

WireType proto_wire_type(ProtoType type) {
  switch (type) {
    case ProtoType::Double:
    case ProtoType::Fixed64:
    case ProtoType::SFixed64: return WireType::Fixed64;
    case ProtoType::Float:
    case ProtoType::Fixed32:
    case ProtoType::SFixed32: return WireType::Fixed32;
    case ProtoType::String:
    case ProtoType::Bytes:
    case ProtoType::Message: return WireType::Bytes;
    case ProtoType::Group: return WireType::GroupStart;
    default: return WireType::Varint;
  }
}

uint64_t proto_default_bits(const pb::FieldDescriptor& field) {
  using Field = pb::FieldDescriptor;
  const auto signed_bits = [&](int64_t value) {
    const bool zigzag = field.type() == Field::TYPE_SINT32 || field.type() == Field::TYPE_SINT64;
    return zigzag ? to_zigzag_bits(value) : static_cast<uint64_t>(value);
  };
  switch (field.cpp_type()) {
    case Field::CPPTYPE_INT32: return signed_bits(field.default_value_int32());
    case Field::CPPTYPE_INT64: return signed_bits(field.default_value_int64());
    case Field::CPPTYPE_UINT32: return field.default_value_uint32();
    case Field::CPPTYPE_UINT64: return field.default_value_uint64();
    case Field::CPPTYPE_DOUBLE: return std::bit_cast<uint64_t>(field.default_value_double());
    case Field::CPPTYPE_FLOAT: return std::bit_cast<uint32_t>(field.default_value_float());
    case Field::CPPTYPE_BOOL: return field.default_value_bool() ? 1 : 0;
    case Field::CPPTYPE_ENUM: return signed_bits(field.default_value_enum()->number());
    default: return 0;
  }
}

/// Keeps the first fault, which later ones mostly follow from.
class ProtoFaults final : public pb::io::ErrorCollector, public pb::DescriptorPool::ErrorCollector {
 public:
  explicit ProtoFaults(std::string file) : file_(std::move(file)) {}

  void AddError(int line, pb::io::ColumnNumber column, const std::string& message) override {
    keep(fmt::format("{}:{}:{}: {}", file_, line + 1, column + 1, message));
  }
  void AddError(const std::string& file, const std::string& element, const pb::Message* /*node*/,
                ErrorLocation /*location*/, const std::string& message) override {
    keep(fmt::format("{}: {}: {}", file, element, message));
  }
  [[noreturn]] void raise() const { throw ProtoError(first_); }

 private:
  void keep(std::string fault) {
    if (fault.ends_with('.')) fault.pop_back();
    if (first_.empty()) first_ = std::move(fault);
  }

  std::string file_;
  std::string first_;
};

/// libprotobuf's parser recurses without a limit of its own.
void check_proto_nesting(const std::string& name, std::string_view text) {
  ProtoFaults ignored(name);
  pb::io::ArrayInputStream input(text.data(), static_cast<int>(text.size()));
  pb::io::Tokenizer tokens(&input, &ignored);
  for (size_t depth = 0; tokens.Next();) {
    const std::string& token = tokens.current().text;
    if ((token == "}" || token == ">") && depth != 0) --depth;
    if ((token == "{" || token == "<") && ++depth > kMaxProtoNesting) {
      throw ProtoError(fmt::format("{}:{}: declarations nest deeper than the limit of {}", name,
                                   tokens.current().line + 1, kMaxProtoNesting));
    }
  }
}

pb::FileDescriptorProto parse_proto_source(const std::string& name, std::string_view text) {
  text = without_byte_order_mark(text);
  check_proto_nesting(name, text);
  ProtoFaults faults(name);
  pb::io::ArrayInputStream input(text.data(), static_cast<int>(text.size()));
  pb::io::Tokenizer tokens(&input, &faults);
  pb::compiler::Parser parser;
  parser.RecordErrorsTo(&faults);
  pb::FileDescriptorProto file;
  if (!parser.Parse(&tokens, &file)) faults.raise();
  return file;
}

/// Confluent's message indexes count the messages that the source spells out, so not those that the
/// parser makes for `map<>`.
void put_map_entries_last(pb::RepeatedPtrField<pb::DescriptorProto>& messages) {
  std::stable_partition(
      messages.pointer_begin(), messages.pointer_end(),
      [](const pb::DescriptorProto* each) { return !each->options().map_entry(); });
  for (pb::DescriptorProto& message : messages)
    put_map_entries_last(*message.mutable_nested_type());
}

pb::FileDescriptorProto parse_registered_proto(const std::string& name, const std::string& text) {
  // Source with any declaration holds a character that base64 lacks.
  std::string bytes;
  pb::FileDescriptorProto file;
  if (absl::Base64Unescape(text, &bytes) && file.ParseFromString(bytes)) return file;
  file = parse_proto_source(name, text);
  put_map_entries_last(*file.mutable_message_type());
  return file;
}

std::string read_schema_file(const std::filesystem::path& path) {
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(path, error);
  if (error) throw ProtoError(fmt::format("cannot read {}: {}", path.string(), error.message()));
  if (size > ProtoSchema::kMaxFileBytes) {
    throw ProtoError(fmt::format("{} is over the limit of {} MiB", path.string(),
                                 ProtoSchema::kMaxFileBytes >> 20));
  }
  std::string bytes(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    throw ProtoError(fmt::format("cannot read {}: {}", path.string(), std::strerror(errno)));
  }
  return bytes;
}

}  // namespace

/// Builds files with their imports, and copies the types that they declare.
class ProtoSchema::Files {
 public:
  using Finder = std::function<std::optional<pb::FileDescriptorProto>(const std::string& name)>;

  /// `missing_hint` says what to do about an import that `find` does not know.
  Files(const std::vector<std::string>& names, const Finder& find, std::string_view missing_hint) {
    const pb::LogSilencer silence;
    for (const std::string& name : names) main_ = &build(name, find, missing_hint, 0);
  }

  const pb::DescriptorPool& pool() const { return pool_; }
  const pb::FileDescriptor& main() const { return *main_; }
  const std::map<std::string, ProtoMessage, std::less<>>& messages() const { return messages_; }

 private:
  static std::optional<pb::FileDescriptorProto> built_in(const std::string& name) {
    const auto* source = std::ranges::find(kBuiltInProtos, name, &BuiltInProto::name);
    if (source != kBuiltInProtos.end()) return parse_proto_source(name, source->text);
    const pb::FileDescriptor* linked = pb::DescriptorPool::generated_pool()->FindFileByName(name);
    if (linked == nullptr) return std::nullopt;
    pb::FileDescriptorProto file;
    linked->CopyTo(&file);
    return file;
  }

  const pb::FileDescriptor& build(const std::string& name, const Finder& find,
                                  std::string_view missing_hint, size_t depth) {
    if (const pb::FileDescriptor* built = pool_.FindFileByName(name)) return *built;
    if (!started_.insert(name).second) throw ProtoError(name + " imports itself");
    if (depth > kMaxImportDepth) {
      throw ProtoError(fmt::format("imports nest deeper than the limit of {}", kMaxImportDepth));
    }
    // A newer descriptor.proto is of no use to this parser, and may be beyond it.
    std::optional<pb::FileDescriptorProto> file =
        name == "google/protobuf/descriptor.proto" ? std::nullopt : find(name);
    if (!file) file = built_in(name);
    if (!file) throw ProtoError(fmt::format("import \"{}\" is not found; {}", name, missing_hint));
    file->set_name(name);
    for (const std::string& import : file->dependency()) {
      build(import, find, missing_hint, depth + 1);
    }
    ProtoFaults faults(name);
    const pb::FileDescriptor* built = pool_.BuildFileCollectingErrors(*file, &faults);
    if (built == nullptr) faults.raise();
    for (int i = 0; i < built->message_type_count(); ++i) copy(*built->message_type(i), {});
    return *built;
  }

  void copy(const pb::Descriptor& from, std::vector<int64_t> indexes) {
    constexpr uint32_t kSmallNumbers = 1024;
    indexes.push_back(from.index());
    ProtoMessage& message = messages_[from.full_name()];
    message.name = from.full_name();
    message.meaning = proto_meaning(from);
    message.oneofs = from.real_oneof_decl_count();
    message.indexes = indexes;
    for (int i = 0; i < from.field_count(); ++i) {
      message.fields.push_back(copy(*from.field(i), message.meaning));
    }
    for (const ProtoField& field : message.fields) {
      if (field.number() >= kSmallNumbers) {
        message.large_numbers[field.number()] = &field;
        continue;
      }
      if (field.number() >= message.small_numbers.size()) {
        message.small_numbers.resize(field.number() + 1);
      }
      message.small_numbers[field.number()] = &field;
    }
    for (int i = 0; i < from.nested_type_count(); ++i) copy(*from.nested_type(i), indexes);
  }

  ProtoField copy(const pb::FieldDescriptor& from, ProtoMeaning owner) {
    ProtoField field;
    field.type = static_cast<ProtoType>(from.type());
    field.tag = wire_tag(from.number(), proto_wire_type(field.type));
    field.index = from.index();
    if (const pb::OneofDescriptor* oneof = from.real_containing_oneof()) {
      field.oneof = from.containing_type()->field_count() + oneof->index();
    }
    field.repeated = from.is_repeated();
    field.packed = from.is_packed();
    field.required = from.is_required();
    field.has_presence = from.has_presence() && owner != ProtoMeaning::MapEntry;
    field.has_default = from.has_default_value();
    // A message that is yet to be copied will be filled in at this address.
    if (from.message_type() != nullptr)
      field.message = &messages_[from.message_type()->full_name()];
    if (from.enum_type() != nullptr) field.enumeration = &copy(*from.enum_type());
    field.default_bits = proto_default_bits(from);
    if (from.cpp_type() == pb::FieldDescriptor::CPPTYPE_STRING) {
      field.default_bytes = from.default_value_string();
    }
    field.name = from.name();
    field.json_name = from.json_name();
    field.title = fmt::format("{} ({})", from.full_name(), proto_type_text(from));
    return field;
  }

  const ProtoEnum& copy(const pb::EnumDescriptor& from) {
    ProtoEnum& copied = enums_[from.full_name()];
    if (!copied.name.empty()) return copied;
    copied.name = from.full_name();
    for (int i = 0; i < from.value_count(); ++i) {
      copied.names.emplace(from.value(i)->number(), from.value(i)->name());
      copied.numbers.emplace(from.value(i)->name(), from.value(i)->number());
    }
    return copied;
  }

  pb::DescriptorPool pool_;
  const pb::FileDescriptor* main_ = nullptr;
  std::set<std::string> started_;
  std::map<std::string, ProtoMessage, std::less<>> messages_;
  std::map<std::string, ProtoEnum> enums_;
};

ProtoSchema::ProtoSchema(std::unique_ptr<Files> files) : files_(std::move(files)) {}
ProtoSchema::~ProtoSchema() = default;

ProtoSchema::Ptr ProtoSchema::from_descriptor_set(const std::filesystem::path& path) {
  pb::FileDescriptorSet set;
  const pb::LogSilencer silence;
  if (!set.ParseFromString(read_schema_file(path)) || set.file().empty()) {
    throw ProtoError(fmt::format(
        "{} is no descriptor set; write one with protoc --include_imports --descriptor_set_out, or "
        "name a .proto file in `proto_file`",
        path.string()));
  }
  std::vector<std::string> names;
  std::map<std::string_view, const pb::FileDescriptorProto*> files;
  for (const pb::FileDescriptorProto& file : set.file()) {
    names.push_back(file.name());
    files.emplace(file.name(), &file);
  }
  const auto find = [&](const std::string& name) {
    return files.contains(name) ? std::optional(*files[name]) : std::nullopt;
  };
  return Ptr(new ProtoSchema(
      std::make_unique<Files>(names, find, "give protoc the flag --include_imports")));
}

ProtoSchema::Ptr ProtoSchema::from_proto_file(const std::filesystem::path& path,
                                              std::vector<std::filesystem::path> folders,
                                              std::vector<std::filesystem::path>* imports) {
  folders.push_back(path.parent_path());
  const std::string main = path.filename();
  const auto find = [&](const std::string& name) -> std::optional<pb::FileDescriptorProto> {
    if (name == main) return parse_proto_source(name, read_schema_file(path));
    for (const std::filesystem::path& folder : folders) {
      std::error_code ignored;
      if (exists(folder / name, ignored)) {
        if (imports != nullptr) imports->push_back(folder / name);
        return parse_proto_source(name, read_schema_file(folder / name));
      }
    }
    return std::nullopt;
  };
  return Ptr(new ProtoSchema(std::make_unique<Files>(
      std::vector{main}, find, "name the folder that it starts from in `import_paths`")));
}

ProtoSchema::Ptr ProtoSchema::from_registry(const RegisteredSchema& schema) {
  const std::string main = "<schema>";
  const auto find = [&](const std::string& name) -> std::optional<pb::FileDescriptorProto> {
    if (name == main) return parse_registered_proto(name, schema.text);
    const auto found =
        std::ranges::find(schema.dependencies, name, &RegisteredSchema::Dependency::name);
    if (found == schema.dependencies.end()) return std::nullopt;
    return parse_registered_proto(name, found->text);
  };
  return Ptr(new ProtoSchema(
      std::make_unique<Files>(std::vector{main}, find, "register it as a reference")));
}

const ProtoMessage& ProtoSchema::message(std::string_view name) const {
  const auto& messages = files_->messages();
  if (name.starts_with('.')) name.remove_prefix(1);
  if (const auto exact = messages.find(name); exact != messages.end()) return exact->second;

  std::vector<std::string> declared;
  for (int i = 0; i < files_->main().message_type_count(); ++i) {
    declared.push_back(files_->main().message_type(i)->full_name());
  }
  std::vector<std::string> found = name.empty() ? declared : std::vector<std::string>();
  for (const auto& [full_name, message] : messages) {
    if (full_name.ends_with(fmt::format(".{}", name))) found.push_back(full_name);
  }
  if (found.size() == 1) return messages.find(found[0])->second;

  constexpr size_t kMaxListed = 12;
  std::string listed;
  const std::vector<std::string>& choices = found.empty() ? declared : found;
  for (size_t i = 0; i < choices.size() && i <= kMaxListed; ++i) {
    listed += (i == 0 ? "" : ", ") + (i == kMaxListed ? "..." : choices[i]);
  }
  if (!found.empty()) throw ProtoError("`type_name` must choose one of " + listed);
  throw ProtoError(fmt::format("the schema has no message type \"{}\"; {} declares {}", name,
                               files_->main().name(), listed.empty() ? "none" : listed));
}

const ProtoMessage& ProtoSchema::message_at(std::span<const int64_t> indexes) const {
  const pb::FileDescriptor& file = files_->main();
  const pb::Descriptor* message = nullptr;
  for (const int64_t index : indexes) {
    const int count = message == nullptr ? file.message_type_count() : message->nested_type_count();
    if (index < 0 || index >= count) throw ProtoError("the message indexes name no type");
    const int place = static_cast<int>(index);
    message = message == nullptr ? file.message_type(place) : message->nested_type(place);
  }
  if (message == nullptr) throw ProtoError("there are no message indexes");
  return files_->messages().at(message->full_name());
}

std::vector<ProtoSource> ProtoSchema::sources(const ProtoMessage& message) const {
  std::vector<ProtoSource> sources;
  const std::function<void(const pb::FileDescriptor&)> add = [&](const pb::FileDescriptor& file) {
    if (std::ranges::count(sources, file.name(), &ProtoSource::name) != 0) return;
    ProtoSource source{file.name(), file.DebugString()};
    for (int i = 0; i < file.dependency_count(); ++i) {
      if (is_known_to_registries(file.dependency(i)->name())) continue;
      add(*file.dependency(i));
      source.imports.push_back(file.dependency(i)->name());
    }
    sources.push_back(std::move(source));
  };
  add(*files_->pool().FindMessageTypeByName(message.name)->file());
  return sources;
}

}  // namespace frun
