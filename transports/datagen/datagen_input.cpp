#include "transports/datagen/datagen_input.hpp"

#include <algorithm>

#include "core/connector/fields.hpp"
#include "core/connector/generator.hpp"
#include "core/connector/random_id.hpp"
#include "core/connector/registry.hpp"
#include "core/data/text.hpp"
#include "transports/datagen/field_maker.hpp"
#include "transports/datagen/pace.hpp"

namespace frun {
namespace {

/// Record numbers stay below this, in any run that a machine could finish.
constexpr uint64_t kEndless = uint64_t{1} << 63;

struct PlanOptions {
  std::optional<uint64_t> limit;
  uint32_t rate = 0;
  std::optional<uint64_t> worker_chunk_size;
  std::vector<NamedFieldSettings> fields;
  /// None for the default plan.
  std::optional<Span> span;
};

struct DatagenOptions {
  std::vector<PlanOptions> plans{1};
  std::optional<uint64_t> seed;
  uint64_t transaction_size = 0;
  uint32_t workers = 1;
};

/// A plan that fits its table. Records are numbered through all plans, and indexed within one.
struct BoundPlan {
  uint64_t first = 0;
  uint64_t end = 0;
  uint64_t rate = 0;
  uint64_t burst = 0;
  std::vector<FieldMaker> columns;
  /// What a record counts for in the size of a step.
  size_t record_bytes = 0;
};

BoundPlan bind_plan(const PlanOptions& options, uint64_t first, const Generator::Binding& binding) {
  constexpr uint64_t kUsualBurst = 10'000;
  constexpr size_t kLeastRecordBytes = 64;

  const Span span = options.span.value_or(binding.span);
  if (binding.once && !options.limit) {
    throw DiagnosticError(span, "this datagen plan has no end, so the run would have none either",
                          "give the plan a \"limit\", or run without --once and --final");
  }
  BoundPlan plan{
      .first = first,
      .end = first + std::min(options.limit.value_or(kEndless), kEndless - first),
      .rate = options.rate,
      .burst = options.worker_chunk_size.value_or(std::min<uint64_t>(options.rate, kUsualBurst))};
  const std::vector<FieldSettings> settings = match_settings(binding.schema, options.fields, span);
  double bytes = 0;
  for (size_t i = 0; i < settings.size(); ++i) {
    binding.context.attempt(
        [&] { bytes += plan.columns.emplace_back(binding.schema[i], settings[i]).max_bytes(); });
  }
  check_record_bytes(bytes, span);
  plan.record_bytes = std::max(static_cast<size_t>(bytes) / 2, kLeastRecordBytes);
  return plan;
}

class DatagenInput final : public Generator {
 public:
  explicit DatagenInput(DatagenOptions options) : options_(std::move(options)) {}

  void bind(const Binding& binding) override {
    for (const PlanOptions& plan : options_.plans) {
      binding.context.attempt([&] { plans_.push_back(bind_plan(plan, records(), binding)); });
    }
    seed_ = options_.seed ? *options_.seed : random_bits();
  }

  SourceInfo info(bool /*once*/) const override {
    const bool paced = std::ranges::any_of(plans_, [](const BoundPlan& p) { return p.rate != 0; });
    return {.positional = !paced || options_.transaction_size != 0,
            .to_read_alike = options_.seed ? "" : "give it a seed",
            .records = records() < kEndless ? std::optional(records()) : std::nullopt};
  }

  void resume(const InputPosition& position) override {
    if (position.offsets.empty()) return;
    seed_ = unpack_fields<uint64_t>(position.cursor);
    first_ = position.offsets.at(0);
  }

  void run(Feed& feed, const std::stop_token& stop) override {
    feed.set_cursor(pack_fields(seed_));
    for (const BoundPlan& plan : plans_) run_plan(plan, feed, stop);
  }

  Column column(size_t column, Ticket records) const override {
    const auto plan = std::ranges::upper_bound(plans_, records.first, {}, &BoundPlan::end);
    const uint64_t key = Random::subkey(Random::subkey(seed_, plan - plans_.begin()), column);
    return plan->columns[column].column(key, {records.first - plan->first, records.count});
  }

 private:
  uint64_t records() const { return plans_.empty() ? 0 : plans_.back().end; }

  void run_plan(const BoundPlan& plan, Feed& feed, const std::stop_token& stop) const {
    constexpr size_t kTicketBytes = size_t{512} << 10;
    const uint64_t ticket_size =
        std::clamp<size_t>(kTicketBytes / plan.record_bytes, 1, kBatchRows);
    const uint64_t transaction = options_.transaction_size;
    std::optional<Pace> pace;
    if (plan.rate != 0) pace.emplace(plan.rate, plan.burst, stop);

    const uint64_t start = std::max(plan.first, first_);
    for (uint64_t next = start; next < plan.end && !stop.stop_requested();) {
      uint64_t count = std::min(ticket_size, plan.end - next);
      if (pace) count = std::min(count, pace->wait_for(next - start));
      StepEnd end = StepEnd::BySize;
      if (transaction != 0) {
        const uint64_t left = transaction - next % transaction;
        count = std::min(count, left);
        end = count == left ? StepEnd::After : StepEnd::Later;
      }
      feed.ticket({next, count}, plan.record_bytes, end);
      next += count;
    }
  }

  DatagenOptions options_;
  std::vector<BoundPlan> plans_;
  uint64_t seed_ = 0;
  /// The first record that no earlier run has given.
  uint64_t first_ = 0;
};

const ConnectorSpec<PlanOptions>& plan_spec() {
  using O = PlanOptions;
  static const auto spec =
      ConnectorSpec<O>("datagen plan", "An item of `plan` in a `datagen` input.")
          .optional("limit", &O::limit, "How many rows. Without it, the plan never ends.",
                    at_least(0))
          .optional("rate", &O::rate, "Rows a second; 0 for as many as the pipeline takes.")
          .tuning()
          .optional("worker_chunk_size", &O::worker_chunk_size,
                    "With a `rate`, how many rows come at a time. Default: those of a second, up "
                    "to 10,000.",
                    at_least(1))
          .tuning()
          .custom("fields", "map", "The settings of columns, by name. Others count up from zero.",
                  [](O& plan, const ConfigNode& node, const OptionContext& context) {
                    plan.fields = read_named_settings(node, context);
                  });
  return spec;
}

void read_plans(DatagenOptions& options, const ConfigNode& list, const OptionContext& context) {
  options.plans.clear();
  for (const ConfigNode& node : list.as_list()) {
    PlanOptions& plan = options.plans.emplace_back(PlanOptions{.span = node.span});
    plan_spec().read(plan, node, "a plan", node.span, context);
  }
}

void read_seed(DatagenOptions& options, const ConfigNode& node) {
  const std::optional<Value> seed = parse_value({TypeId::UBigInt}, node.text);
  if (!seed) node.fail("an integer from 0 to 2^64 - 1");
  options.seed = static_cast<uint64_t>(std::get<int128>(*seed));
}

}  // namespace

void register_datagen_input(ConnectorRegistry& registry) {
  using O = DatagenOptions;
  registry.add_input<DatagenInput>(
      ConnectorSpec<O>("datagen", "Generates rows for any table.")
          .custom("plan", "list",
                  "Plans, which run one after another. Default: one that counts up for ever.",
                  read_plans)
          .custom("seed", "integer", "The same seed gives the same rows. Default: a random one.",
                  read_seed)
          .optional("transaction_size", &O::transaction_size,
                    "If not 0, each step takes exactly this many rows.",
                    between(0, kMaxGeneratedStep))
          .optional("workers", &O::workers, "No effect: the pipeline's workers make the rows.",
                    at_least(1))
          .tuning()
          .example("Ten prices a second",
                   R"({"plan": [{"rate": 10, "fields": {"price": {"strategy": "uniform", )"
                   R"("range": [1, 100]}}}]})"),
      {&plan_spec().options(), &field_settings_spec().options()});
}

}  // namespace frun
