#include "transports/kinetica/kinetica_output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "core/connector/delivery.hpp"
#include "core/connector/registry.hpp"
#include "core/data/column_matcher.hpp"
#include "transports/kinetica/table_writer.hpp"

namespace frun {
namespace {

constexpr size_t kKineticaBatchBytes = size_t{16} << 20;
constexpr int kKineticaCreateAttempts = 5;
constexpr const char* kKineticaWrittenMark = "written";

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

/// Tells which step a message of the batch at hand came from, since a batch may span steps.
class KineticaStepIndex {
 public:
  void begin_step(uint64_t step) { starts_.push_back({written_, step}); }
  void add_messages(size_t count) { written_ += count; }

  uint64_t step_of(size_t place) const {
    return std::prev(std::ranges::upper_bound(starts_, sent_ + place, {}, &Start::message))->step;
  }
  void end_batch(size_t messages) {
    sent_ += messages;
    while (starts_.size() > 1 && starts_[1].message <= sent_) starts_.pop_front();
  }

 private:
  struct Start {
    uint64_t message;
    uint64_t step;
  };

  std::deque<Start> starts_;
  uint64_t written_ = 0;
  uint64_t sent_ = 0;
};

class KineticaOutput final : public Sink {
 public:
  explicit KineticaOutput(KineticaOutputOptions options) : options_(std::move(options)) {}

  SinkInfo info() const override {
    return {.takes_messages = true, .placement = "table " + options_.table()};
  }

  std::unique_ptr<OutputFormat> own_format(const ConnectorRegistry& /*registry*/) override {
    return std::make_unique<KineticaFormat>(options_, layout_);
  }

  void attach(const SinkContext& context) override { context_ = context; }

  void open() override {
    Retry retry(retry_patience(context_.once, options_.retry_timeout_secs), context_);
    retry.establish([this] { find_table(); });
    const bool is_replay = context_.recovery.has_value();
    writer_.emplace(options_, layout_,
                    KineticaTableWriter::Policy{on_conflict(is_replay), options_.skips});
    delivery_.emplace(
        Delivery::Limits{static_cast<size_t>(options_.batch_size), kKineticaBatchBytes},
        std::move(retry), [this](Delivery::Batch batch) { send(batch); });
  }

  void begin_step(uint64_t step) override { steps_.begin_step(step); }
  void write(const OutputChunk& chunk) override {
    steps_.add_messages(chunk.message_ends.size());
    delivery_->write(chunk);
  }
  void flush() override { delivery_->flush(); }
  void end_replay() override {
    flush();
    writer_->set_on_conflict(on_conflict(false));
  }
  std::string checkpoint() override { return kKineticaWrittenMark; }

  void close() override {
    if (discarded_ == 0) return;
    context_.warn(fmt::format("rows discarded for their primary key: {}", discarded_));
  }

 private:
  KineticaTableWriter::OnConflict on_conflict(bool is_replay) const {
    using enum KineticaTableWriter::OnConflict;
    if (const std::optional<bool> updates = options_.update_on_existing_pk) {
      return *updates ? Update : Discard;
    }
    if (context_.target.key) return Update;
    // A replayed row meets itself, if the last run delivered it.
    return is_replay ? Discard : Reject;
  }

  void find_table() {
    KineticaClient client(options_, context_.stop);
    KineticaType type = existing_or_new_type(client);
    try {
      layout_ = KineticaLayout::of(std::move(type), context_.target);
    } catch (const RunError& error) {
      refuse(error.what());
    }
    const bool replaces_all = layout_.has_predicates && layout_.key.empty();
    if (replaces_all && client.page(options_.table(), 0).records.size() > 1) {
      refuse("the view has at most one row, which would replace all of the table's");
    }
  }

  KineticaType existing_or_new_type(KineticaClient& client) const {
    const bool was_written = context_.recovery && context_.recovery->mark == kKineticaWrittenMark;
    Retry pauses(std::nullopt, context_.warn);
    for (int attempt = 1;; ++attempt) {
      if (std::optional<KineticaType> type = client.table_type()) return std::move(*type);
      if (was_written) {
        refuse(
            "it is gone, and a new one would lack the rows of earlier runs\n"
            "  hint: --fresh starts again from empty");
      }
      try {
        KineticaType type = options_.new_type(context_.target);
        client.create_table(type, options_.replicated);
        return type;
      } catch (const TransientError&) {
        throw;
      } catch (const RunError&) {
        // Another process may be creating the table or its schema just now.
        if (attempt == kKineticaCreateAttempts || !pauses.back_off(context_.stop)) throw;
      }
    }
  }

  [[noreturn]] void refuse(std::string_view cause) const {
    throw RunError(fmt::format("cannot write to table {}: {}", options_.table(), cause));
  }

  void send(Delivery::Batch batch) {
    KineticaTableWriter::Report report = writer_->write(batch);
    std::vector<RefusedRow> rows;
    for (auto& [place, reason, record] : report.skipped) {
      rows.push_back({steps_.step_of(place), std::move(reason), std::move(record)});
    }
    if (!rows.empty()) context_.reject(rows);
    steps_.end_batch(report.messages);
    if (report.discarded != 0 && discarded_ == 0) {
      context_.warn(
          "rows whose primary key exists in Kinetica are discarded; `update_on_existing_pk: true` "
          "makes them replace it");
    }
    discarded_ += report.discarded;
  }

  KineticaOutputOptions options_;
  SinkContext context_;
  KineticaLayout layout_;
  KineticaStepIndex steps_;
  uint64_t discarded_ = 0;
  std::optional<KineticaTableWriter> writer_;
  std::optional<Delivery> delivery_;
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
                    "it does if the view has a key, and else goes to the rejects.")
          .choice("on_error", &Options::skips,
                  "What a row that the table cannot hold does. `skip` sends it to the rejects.",
                  {{"stop", false}, {"skip", true}})
          .validate(check_kinetica_output)
          .example("Write a view", R"({"url": "http://localhost:9191", "table_name": "totals"})"));
}

}  // namespace frun
