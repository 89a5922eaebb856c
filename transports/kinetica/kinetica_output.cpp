#include "transports/kinetica/kinetica_output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/connector/delivery.hpp"
#include "core/connector/registry.hpp"
#include "core/data/column_matcher.hpp"
#include "transports/kinetica/kinetica_client.hpp"
#include "transports/kinetica/record_encoder.hpp"
#include "transports/kinetica/record_json.hpp"

namespace frun {
namespace {

constexpr size_t kKineticaBatchBytes = size_t{16} << 20;
/// The server evaluates each predicate on its own.
constexpr size_t kMaxKineticaPredicates = 1000;

struct KineticaOutputOptions : KineticaSettings {
  std::optional<KineticaType> schema;
  bool replicated = false;
  int32_t batch_size = 10000;
  std::optional<bool> update_on_existing_pk;
  bool skips = false;

  /// That of the table which is made if there is none.
  KineticaType new_type(const EncodeTarget& view) const {
    if (!schema)
      return KineticaType::of_view(view.schema, view.key.value_or(std::vector<size_t>()));
    KineticaType type = *schema;
    const ColumnMatcher matcher(view.schema);
    for (KineticaColumn& column : type.columns) {
      const std::optional<size_t> source = matcher.find(column.name);
      if (!column.has("primary_key")) column.nullable |= !source || view.schema[*source].nullable;
    }
    return type;
  }
};

/// Encodes for the table that the sink finds when it opens.
class KineticaFormat final : public OutputFormat {
 public:
  KineticaFormat(const KineticaOutputOptions& options, const KineticaLayout& layout)
      : options_(options), layout_(layout) {}

  std::string check(const EncodeTarget& view) const override {
    if (kinetica_deletes(view)) {
      if (!view.key) {
        return "kinetica_output deletes rows by key, and this view can delete but has no key; "
               "give the output an `index`, or declare the view's tables 'append_only' if it only "
               "filters, maps and joins them";
      }
      if (options_.skips || options_.update_on_existing_pk == false) {
        return fmt::format(
            "`{}` would leave old rows in Kinetica, since this view is not append-only",
            options_.skips ? "on_error: skip" : "update_on_existing_pk: false");
      }
    }
    try {
      KineticaLayout::of(options_.new_type(view), view);
      return {};
    } catch (const RunError& error) {
      return error.what();
    }
  }

  bool pairs_changes(const EncodeTarget& view) const override { return kinetica_deletes(view); }

  std::unique_ptr<Encoder> make_encoder(const EncodeTarget& view) const override {
    return layout_.make_encoder(view.schema, options_.skips);
  }

 private:
  const KineticaOutputOptions& options_;
  const KineticaLayout& layout_;
};

/// Each batch leaves every key in it with its last row, or with none. So a batch that is sent again
/// does no harm, unless its rows have no key.
class KineticaOutput final : public Sink {
 public:
  explicit KineticaOutput(KineticaOutputOptions options) : options_(std::move(options)) {}

  SinkInfo info() const override { return {.takes_messages = true}; }

  std::unique_ptr<OutputFormat> own_format(const ConnectorRegistry& /*registry*/) override {
    return std::make_unique<KineticaFormat>(options_, layout_);
  }

  void attach(const SinkContext& context) override { context_ = context; }

  void open() override {
    Retry retry(retry_patience(context_.once, options_.retry_timeout_secs), context_.warn);
    if (!retry.run([this] { find_table(); }, context_.stop)) {
      throw RunError("stopped while waiting for Kinetica");
    }
    has_primary_key_ = !layout_.type.primary_key().empty();
    updates_ = options_.update_on_existing_pk.value_or(context_.target.key.has_value());
    client_.emplace(options_, std::stop_token());
    delivery_.emplace(
        Delivery::Limits{static_cast<size_t>(options_.batch_size), kKineticaBatchBytes},
        std::move(retry), [this](Delivery::Batch batch) { send(batch); }, context_.stop);
  }

  void write(const OutputChunk& chunk) override { delivery_->write(chunk); }
  void flush() override { delivery_->flush(); }
  void close() override {}

 private:
  struct Change {
    std::string_view key;
    /// Empty for a delete.
    std::string_view record;
  };

  void find_table() {
    KineticaClient client(options_, context_.stop);
    std::optional<KineticaType> type = client.table_type();
    if (!type) {
      type = options_.new_type(context_.target);
      client.create_table(*type, options_.replicated);
    }
    const std::string action = fmt::format("cannot write to table {}: ", options_.table());
    try {
      layout_ = KineticaLayout::of(std::move(*type), context_.target);
    } catch (const RunError& error) {
      throw RunError(action + error.what());
    }
    const bool replaces_all = layout_.has_predicates && layout_.key.empty();
    if (replaces_all && client.page(options_.table(), 0).records.size() > 1) {
      throw RunError(action +
                     "the view has at most one row, which would replace all of the table's");
    }
  }

  /// Without a primary key, nothing else makes a row replace its key's.
  bool deletes_first() const { return layout_.has_predicates && !has_primary_key_; }

  void send(Delivery::Batch batch) {
    gather(batch);
    if (layout_.has_predicates || has_primary_key_) keep_one_change_for_each_key();
    std::vector<std::string_view> predicates;
    std::vector<std::string_view> records;
    for (const Change& change : changes_) {
      const bool is_delete = change.record.empty();
      if (!is_delete) records.push_back(change.record);
      if (is_delete || deletes_first()) predicates.push_back(change.key);
    }
    remove(predicates);
    if (!records.empty()) insert(records);
    report();
  }

  void gather(Delivery::Batch batch) {
    changes_.clear();
    skipped_.clear();
    for (const MessageRun& run : batch) {
      for (size_t i = run.first; i < run.last; ++i) {
        if (run.chunk->operations[i] == kKineticaUnfit) {
          skipped_.emplace_back(run.message(i));
        } else {
          changes_.push_back({run.key(i), run.message(i)});
        }
      }
    }
  }

  /// The server refuses a batch that repeats a key.
  void keep_one_change_for_each_key() {
    if (updates_) std::ranges::reverse(changes_);
    std::ranges::stable_sort(changes_, {}, &Change::key);
    const auto repeats = std::ranges::unique(changes_, {}, &Change::key);
    discarded_ = !updates_ && !repeats.empty();
    changes_.erase(repeats.begin(), repeats.end());
  }

  void remove(std::span<const std::string_view> predicates) {
    // A view of at most one row has no key columns to name.
    if (!predicates.empty() && layout_.key.empty()) return client_->remove_all();
    while (!predicates.empty()) {
      const auto some = predicates.first(std::min(predicates.size(), kMaxKineticaPredicates));
      client_->remove({some.begin(), some.end()});
      predicates = predicates.subspan(some.size());
    }
  }

  void insert(const std::vector<std::string_view>& records) {
    KineticaOptions options;
    if (has_primary_key_)
      options[updates_ ? "update_on_existing_pk" : "ignore_existing_pk"] = "true";
    if (options_.skips)
      options["allow_partial_batch"] = options["return_individual_errors"] = "true";
    using enum KineticaClient::Resend;
    const KineticaClient::Inserted inserted =
        client_->insert(records, options, deletes_first() ? Never : Harmless);
    for (const auto& [index, reason] : inserted.refused) {
      skipped_.push_back(fmt::format("{}: {}", reason, shown(records[index])));
    }
    if (inserted.stored + std::ssize(inserted.refused) >= std::ssize(records)) return;
    if (has_primary_key_ && !updates_) {
      discarded_ = true;
    } else {
      context_.warn(fmt::format("Kinetica stored only {} of {} rows, and gave no reason",
                                inserted.stored, records.size()));
    }
  }

  std::string shown(std::string_view record) const {
    const std::string padded = std::string(record) + std::string(kChunkPadding, '\0');
    return std::string(KineticaJson(layout_.type, {}).convert({padded.data(), record.size()}));
  }

  /// Called once a batch is through, so that a retry does not repeat its warnings.
  void report() {
    for (const std::string& reason : skipped_) context_.warn("skipped a row: " + reason);
    if (!discarded_ || std::exchange(has_told_of_discards_, true)) return;
    context_.warn(
        "rows whose primary key exists in Kinetica are discarded; `update_on_existing_pk: true` "
        "makes them replace it");
  }

  KineticaOutputOptions options_;
  SinkContext context_;
  KineticaLayout layout_;
  bool has_primary_key_ = false;
  bool updates_ = false;
  bool has_told_of_discards_ = false;
  std::optional<KineticaClient> client_;
  std::optional<Delivery> delivery_;

  // Of the batch that is being sent.
  std::vector<Change> changes_;
  std::vector<std::string> skipped_;
  bool discarded_ = false;
};

void read_kinetica_schema(KineticaOutputOptions& options, const ConfigNode& node) {
  try {
    if (!node.as_string().empty()) options.schema = KineticaType::of_schema_string(node.text);
  } catch (const RunError& error) {
    throw DiagnosticError(node.span, fmt::format("bad schema: {}", error.what()),
                          "write entries such as id|long|primary_key, with commas between them");
  }
}

void check_kinetica_output(KineticaOutputOptions& options, const OptionCheck& check) {
  check_kinetica_settings(options, check);
  const auto is_shard_key = [](const KineticaColumn& column) { return column.has("shard_key"); };
  if (options.replicated && options.schema &&
      std::ranges::any_of(options.schema->columns, is_shard_key)) {
    check.fail("replicated", "a replicated table cannot have a shard_key");
  }
}

}  // namespace

void register_kinetica_output(ConnectorRegistry& registry) {
  using Options = KineticaOutputOptions;
  registry.add_output<KineticaOutput>(
      kinetica_spec<Options>("kinetica_output",
                             "Keeps a Kinetica table up to date, and creates it if it is missing.")
          .custom("schema", "string",
                  "The columns of a new table, as `name|type|property,...`. Unset, the view's.",
                  read_kinetica_schema)
          .optional("replicated", &Options::replicated,
                    "A new table is replicated, not distributed.")
          .optional("batch_size", &Options::batch_size, "The most changes in one request.",
                    between(1, 1'000'000))
          .optional("update_on_existing_pk", &Options::update_on_existing_pk,
                    "A row replaces one with its primary key, and is otherwise discarded. Unset, "
                    "it does if the view has a key.")
          .choice("on_error", &Options::skips,
                  "What a row that the table cannot hold does. `skip` warns of it.",
                  {{"stop", false}, {"skip", true}})
          .validate(check_kinetica_output)
          .example("Write a view", R"({"url": "http://localhost:9191", "table_name": "totals"})"));
}

}  // namespace frun
