#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <map>

#include "core/connector/change_writer.hpp"
#include "core/connector/registry.hpp"
#include "core/connector/row_changes.hpp"
#include "formats/protobuf/proto_options.hpp"
#include "formats/protobuf/proto_writer.hpp"
#include "formats/protobuf/protobuf.hpp"
#include "formats/registry/confluent_frame.hpp"
#include "formats/registry/schema_registry.hpp"

namespace frun {
namespace {

struct ProtoOutputOptions : ProtoOptions {
  std::optional<SubjectStrategy> subject_name_strategy;
};

/// The view's columns, and then the weight if it has a field. Throws ProtoError.
std::vector<ProtoWriting> plan_proto_output(const ProtoOptions& options, Schema columns) {
  if (options.weight_field) columns.push_back({*options.weight_field, {TypeId::BigInt}});
  return plan_proto_writing(*options.type, columns);
}

class ProtoEncoder final : public Encoder {
 public:
  /// `prefix` starts every message.
  ProtoEncoder(const EncodeTarget& target, const ProtoOptions& options, std::string prefix,
               Warn warn)
      : schema_(options.schema),
        columns_(target.schema),
        plan_(plan_proto_output(options, target.schema)),
        prefix_(std::move(prefix)),
        is_delimited_(options.framing_of(target.messages) == ProtoFraming::Delimited),
        has_weight_(options.weight_field.has_value()),
        grouping_{.messages = target.messages, .max_records = 1},
        warn_(std::move(warn)) {}

  void encode(const Batch& batch, std::span<const uint64_t> key_hashes,
              OutputChunk& out) const override {
    const ColumnView<int64_t> weights = batch.weights.view<int64_t>();
    ChangeWriter changes(grouping_, batch.size, key_hashes, out);
    ProtoWriter messages(columns_, batch, changes);
    for (size_t row = 0; row < batch.size; ++row) {
      if (weights[row] == 0) continue;
      char* at = changes.begin_record(row);
      at = is_delimited_ ? messages.write_delimited(at, plan_, row)
                         : messages.write(append_text(changes, at, prefix_), plan_, row);
      changes.end_record(at, row, has_weight_ ? 1 : weights[row]);
    }
    changes.finish();
    if (const ProtoField* field = messages.lost_null();
        field != nullptr && !has_warned_.exchange(true)) {
      warn_(fmt::format(
          "a NULL is written to {}, which readers will take for {}; {}use COALESCE in the view",
          field->title, field->repeated ? "empty" : "zero or empty",
          field->repeated ? "" : "make the field `optional`, or "));
    }
  }

 private:
  /// Owns the fields that `plan_` points to.
  ProtoSchema::Ptr schema_;
  Schema columns_;
  std::vector<ProtoWriting> plan_;
  std::string prefix_;
  bool is_delimited_;
  bool has_weight_;
  ChangeGrouping grouping_;
  Warn warn_;
  mutable std::atomic<bool> has_warned_ = false;
};

class ProtoOutput final : public OutputFormat {
 public:
  explicit ProtoOutput(ProtoOutputOptions options) : options_(std::move(options)) {}

  std::string check(const EncodeTarget& target) const override {
    if (!target.messages && options_.framing_of(false) != ProtoFraming::Delimited) {
      return "messages in a byte stream would run together; use the framing \"delimited\", and no "
             "registry";
    }
    try {
      plan_proto_output(options_, target.schema);
    } catch (const ProtoError& error) {
      return error.what();
    }
    if (options_.weight_field) return {};
    return check_only_inserts(target, "Protobuf without a `weight_field`");
  }

  void attach(const FormatContext& context) override { context_ = context; }

  std::unique_ptr<Encoder> make_encoder(const EncodeTarget& target) const override {
    if (!options_.has_registry())
      return std::make_unique<ProtoEncoder>(target, options_, "", context_.warn);
    const std::vector<ProtoSource> sources = options_.schema->sources(*options_.type);
    return std::make_unique<ProtoEncoder>(
        target, options_, confluent_header(publish(sources, target)) + message_indexes(sources),
        context_.warn);
  }

 private:
  /// As Confluent's serializers do, it registers each import under its own path.
  uint32_t publish(const std::vector<ProtoSource>& sources, const EncodeTarget& target) const {
    SchemaRegistry registry(options_, context_);
    std::map<std::string, SchemaReference> published;
    const auto references = [&](const ProtoSource& source) {
      std::vector<SchemaReference> found;
      found.reserve(source.imports.size());
      for (const std::string& import : source.imports) found.push_back(published.at(import));
      return found;
    };
    for (const ProtoSource& source : std::span(sources).first(sources.size() - 1)) {
      published[source.name] = registry.publish_dependency(
          source.name, source.name, SchemaType::Protobuf, source.text, references(source));
    }
    const SubjectStrategy strategy =
        options_.subject_name_strategy.value_or(SubjectStrategy::Topic);
    return registry.publish(subject_name(strategy, target.topic, options_.type->name),
                            SchemaType::Protobuf, sources.back().text, references(sources.back()));
  }

  /// They are those of the registered text, whose order may not be the file's.
  std::string message_indexes(const std::vector<ProtoSource>& sources) const {
    RegisteredSchema registered{SchemaType::Protobuf, sources.back().text};
    for (const ProtoSource& source : sources)
      registered.dependencies.push_back({source.name, source.text});
    const ProtoSchema::Ptr schema = ProtoSchema::from_registry(registered);
    std::string prefix;
    const auto add = [&](int64_t number) {
      std::array<char, kMaxVarintSize> bytes{};
      prefix.append(bytes.data(), write_varint(bytes.data(), to_zigzag_bits(number)));
    };
    const std::vector<int64_t>& indexes = schema->message(options_.type->name).indexes;
    if (indexes != std::vector<int64_t>{0}) add(std::ssize(indexes));
    std::ranges::for_each(indexes, add);
    return prefix;
  }

  ProtoOutputOptions options_;
  FormatContext context_;
};

}  // namespace

void register_protobuf_output(ConnectorRegistry& registry) {
  auto spec = with_subject_strategy(
      with_registry(proto_spec<ProtoOutputOptions>(
          "Writes each row as a Protocol Buffers message, whose fields match columns by name.")),
      &ProtoOutputOptions::subject_name_strategy, "the first.");
  spec.validate([](ProtoOutputOptions& options, const OptionCheck& check) {
    load_proto_options(options, check, true);
    if (options.framing == ProtoFraming::Confluent && !options.has_registry()) {
      check.fail("framing", "the framing \"confluent\" needs `registry_urls`");
    }
  });
  registry.add_output_format<ProtoOutput>(spec);
}

}  // namespace frun
