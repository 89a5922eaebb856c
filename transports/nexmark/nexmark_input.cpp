#include "transports/nexmark/nexmark_input.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "core/connector/fields.hpp"
#include "core/connector/generator.hpp"
#include "core/connector/registry.hpp"
#include "transports/nexmark/events.hpp"

namespace frun {
namespace {

struct NexmarkOptions : NexmarkModel {
  uint64_t events = 100'000'000;
  uint64_t threads = 4;
  uint64_t batch_size_per_thread = 1000;
  uint64_t max_step_size_per_thread = 10'000;

  /// Whole batches, as in Feldera.
  uint64_t step_events() const {
    const uint64_t batches = (max_step_size_per_thread - 1) / batch_size_per_thread + 1;
    return batches * batch_size_per_thread * threads;
  }
};

struct NexmarkInputOptions {
  std::optional<NexmarkTable> table;
  std::optional<NexmarkOptions> options;
  Span options_span;
};

/// The one stream of events that a pipeline's nexmark inputs divide among them.
class NexmarkStream {
 public:
  const NexmarkOptions& options() const { return options_; }

  void set_options(const NexmarkOptions& options, const Span& span) {
    if (std::exchange(has_options_, true)) {
      throw DiagnosticError(span, "another nexmark input has \"options\" already",
                            "they apply to all nexmark inputs, so give them once");
    }
    options_ = options;
  }

  /// Whether an input is to hand on its share of `step`. After a stop, each still completes the
  /// steps that another has begun, so that all tables end at the same event.
  bool may_begin(uint64_t step, const std::stop_token& stop) {
    const std::lock_guard lock(mutex_);
    if (step >= steps_begun_ && !stop.stop_requested()) steps_begun_ = step + 1;
    return step < steps_begun_;
  }

 private:
  NexmarkOptions options_;
  bool has_options_ = false;
  std::mutex mutex_;
  uint64_t steps_begun_ = 0;
};

bool holds_nexmark_column(const DataType& type, const NexmarkColumn& column) {
  if (column.type == TypeId::Timestamp) return type.is_timestamp();
  return type == DataType{column.type};
}

void check_nexmark_columns(const Generator::Binding& binding,
                           std::span<const NexmarkColumn> columns) {
  std::string wanted;
  for (const NexmarkColumn& column : columns) {
    wanted += fmt::format("{}{} {}", wanted.empty() ? "" : ", ", column.name,
                          DataType{column.type}.to_string());
  }
  const auto fail = [&](const std::string& misfit) {
    throw DiagnosticError(binding.span,
                          fmt::format("cannot generate table \"{}\": {}", binding.table, misfit),
                          fmt::format("columns go by position, under any names: ({})", wanted));
  };
  if (binding.schema.size() != columns.size()) {
    fail(fmt::format("it needs {} columns, not {}", columns.size(), binding.schema.size()));
  }
  for (size_t i = 0; i < columns.size(); ++i) {
    const Field& field = binding.schema[i];
    if (holds_nexmark_column(field.type, columns[i])) continue;
    fail(fmt::format("column \"{}\" is {}, not {}", field.name, field.type.to_string(),
                     DataType{columns[i].type}.to_string()));
  }
}

/// Step n of every nexmark input covers the same events. The inputs are positional, so a step waits
/// for all of them.
class NexmarkInput final : public Generator {
 public:
  explicit NexmarkInput(NexmarkInputOptions options)
      : given_(std::move(options)), columns_(nexmark_columns(*given_.table)) {}

  void bind(const Binding& binding) override {
    for (Generator* other : binding.earlier) {
      if (const auto* sibling = dynamic_cast<NexmarkInput*>(other)) stream_ = sibling->stream_;
    }
    if (given_.options) stream_->set_options(*given_.options, given_.options_span);
    check_nexmark_columns(binding, columns_);
  }

  SourceInfo info(bool /*once*/) const override {
    return {.positional = true, .records = records_before(stream_->options().events)};
  }

  void resume(const InputPosition& position) override {
    if (!position.cursor.empty()) first_step_ = unpack_fields<uint64_t>(position.cursor);
  }

  void run(Feed& feed, const std::stop_token& stop) override {
    const uint64_t events = stream_->options().events;
    const uint64_t step_events = stream_->options().step_events();
    uint64_t next = records_before(std::min(first_step_ * step_events, events));
    for (uint64_t step = first_step_; step * step_events < events && stream_->may_begin(step, stop);
         ++step) {
      const uint64_t end = records_before(std::min((step + 1) * step_events, events));
      for (; end - next > kBatchRows; next += kBatchRows) {
        feed.ticket({next, kBatchRows}, 0, StepEnd::Later);
      }
      feed.set_cursor(pack_fields(step + 1));
      feed.ticket({next, end - next}, 0, StepEnd::After);
      next = end;
    }
  }

  Column column(size_t column, Ticket records) const override {
    return columns_[column].make(stream_->options(), records);
  }

  std::string_view ignored_format() const override { return "csv"; }

 private:
  uint64_t records_before(uint64_t event) const {
    return nexmark_records(stream_->options(), *given_.table, event);
  }

  NexmarkInputOptions given_;
  uint64_t first_step_ = 0;
  std::span<const NexmarkColumn> columns_;
  std::shared_ptr<NexmarkStream> stream_ = std::make_shared<NexmarkStream>();
};

void check_step_events(const NexmarkOptions& options, const OptionCheck& check) {
  if (options.step_events() <= kMaxGeneratedStep) return;
  check.fail("max_step_size_per_thread",
             fmt::format("a step would have {} events, and the limit is {}", options.step_events(),
                         kMaxGeneratedStep));
}

const ConnectorSpec<NexmarkOptions>& nexmark_options() {
  using O = NexmarkOptions;
  // Within these bounds, every time fits a TIMESTAMP.
  constexpr int64_t kMaxEvents = 1'000'000'000'000;
  const Bounds proportion = between(1, 1000);
  const Bounds bytes = between(0, 10'000);
  const Bounds population = between(1, 1'000'000);
  const Bounds step = between(1, kMaxGeneratedStep);
  static const auto spec =
      ConnectorSpec<O>("nexmark options", "The keys of `options` in a `nexmark` input.")
          .optional("events", &O::events, "Events in all three tables together.",
                    between(0, kMaxEvents))
          .optional("threads", &O::threads,
                    "A factor of the step size. The pipeline's workers make the events.",
                    between(1, 1024))
          .optional("max_step_size_per_thread", &O::max_step_size_per_thread,
                    "A step has `threads` times this many events.", step)
          .optional("batch_size_per_thread", &O::batch_size_per_thread,
                    "`max_step_size_per_thread` is rounded up to a multiple of this.", step)
          .optional("seed", &O::seed, "Another seed gives other events.")
          .optional("event_interval", &O::event_interval,
                    "Milliseconds of event time between events.", between(0, 1000))
          .optional("person_proportion", &O::person_proportion, "People in each epoch.", proportion)
          .optional("auction_proportion", &O::auction_proportion, "Auctions in each epoch.",
                    proportion)
          .optional("bid_proportion", &O::bid_proportion, "Bids in each epoch.", proportion)
          .optional("avg_person_byte_size", &O::avg_person_byte_size,
                    "The average size to which `extra` pads a person.", bytes)
          .optional("avg_auction_byte_size", &O::avg_auction_byte_size, "The same for an auction.",
                    bytes)
          .optional("avg_bid_byte_size", &O::avg_bid_byte_size,
                    "The same for a bid, without its channel and URL.", bytes)
          .optional("hot_auction_ratio", &O::hot_auction_ratio,
                    "All but one in this many bids are for the hot auction.", population)
          .optional("hot_bidders_ratio", &O::hot_bidders_ratio,
                    "All but one in this many bids are by the hot bidder.", population)
          .optional("hot_sellers_ratio", &O::hot_sellers_ratio,
                    "All but one in this many auctions are by the hot seller.", population)
          .optional("num_active_people", &O::num_active_people,
                    "How many of the latest people sell and bid.", population)
          .optional("num_in_flight_auctions", &O::num_in_flight_auctions,
                    "How many of the latest auctions get bids.", population)
          .validate(check_step_events);
  return spec;
}

void read_nexmark_options(NexmarkInputOptions& input, const ConfigNode& node,
                          const OptionContext& context) {
  input.options_span = node.span;
  nexmark_options().read(input.options.emplace(), node, "\"options\"", node.span, context);
}

}  // namespace

void register_nexmark_input(ConnectorRegistry& registry) {
  using O = NexmarkInputOptions;
  registry.add_input<NexmarkInput>(
      ConnectorSpec<O>("nexmark", "Generates one table of the Nexmark benchmark.")
          .choice("table", &O::table, "Which one.",
                  {{"person", NexmarkTable::Person},
                   {"auction", NexmarkTable::Auction},
                   {"bid", NexmarkTable::Bid}})
          .required()
          .custom("options", "map", "For all `nexmark` inputs, and given on at most one.",
                  read_nexmark_options)
          .example("The bids among a million events",
                   R"({"table": "bid", "options": {"events": 1000000}})"),
      {&nexmark_options().options()});
}

}  // namespace frun
