#include "core/spec/sections.hpp"

#include "core/spec/quantities.hpp"

namespace frun {
namespace {

using NodeKind = ConfigNode::Kind;

/// A parser that keeps the node, once it is of the given kind.
template <class Section>
auto keep(const ConfigNode* Section::*member, std::optional<NodeKind> kind = {}) {
  return [member, kind](Section& section, const ConfigNode& node) {
    if (kind == NodeKind::Scalar) node.as_string();
    if (kind == NodeKind::List) node.as_list();
    if (kind == NodeKind::Map) node.as_map();
    section.*member = &node;
  };
}

/// A parser that has `read` make a member of the HTTP settings.
template <class T, class Read>
auto http_option(T HttpSettings::*member, Read read) {
  return [member, read](RuntimeSection& runtime, const ConfigNode& node,
                        const OptionContext& context) {
    if constexpr (std::is_invocable_v<Read, const ConfigNode&>) {
      runtime.http.*member = read(node);
    } else {
      runtime.http.*member = read(node, context);
    }
  };
}

std::filesystem::path read_path(const ConfigNode& node, const OptionContext& context) {
  return OptionType<std::filesystem::path>::read(node, {}, context);
}

/// A body may be a single record, whose offsets have 32 bits.
size_t read_body_limit(const ConfigNode& node) {
  const size_t bytes = read_byte_size(node);
  if (bytes > size_t{1} << 30) node.fail("a size of at most 1GiB");
  return bytes;
}

ConnectorSpec<ConnectorSection> shared_attributes(std::string name, std::string summary,
                                                  const char* relation) {
  using S = ConnectorSection;
  return ConnectorSpec<S>(std::move(name), std::move(summary))
      .custom(relation, "string", "What it is attached to. Not needed in a `WITH` clause.",
              keep(&S::relation, NodeKind::Scalar))
      .custom("name", "string", "Names it in messages and rejects. Default: `RELATION.TRANSPORT`.",
              keep(&S::name, NodeKind::Scalar))
      .custom("transport", "map", "The transport's `name` and `config`.", keep(&S::transport))
      .required()
      .custom(
          "format", "map",
          "The format's `name` and `config`. Default: [by the path's suffix](spec.md#connectors).",
          keep(&S::format))
      .optional("max_queued_bytes", &S::max_queued_bytes, "The most bytes that wait in its queue.",
                at_least(1))
      .optional("max_queued_records", &S::max_queued_records,
                "The most records that wait in its queue.", at_least(1))
      .unsupported({"preprocessor", "postprocessor"});
}

void read_start_after(ConnectorSection& input, const ConfigNode& node) {
  for (const ConfigNode& label : items_of(node)) {
    label.as_string();
    input.start_after.push_back(label);
  }
}

void validate_output_buffer(const ConnectorSection& output, const OptionCheck& check) {
  for (const std::string limit :
       {"max_output_buffer_time_millis", "max_output_buffer_size_records"}) {
    if (output.enable_output_buffer || check.given(limit) == nullptr) continue;
    check.fail(limit, limit + " has no effect without an output buffer",
               "add enable_output_buffer: true");
  }
}

}  // namespace

std::vector<ConfigNode> items_of(const ConfigNode& node) {
  return node.is_list() ? node.items : std::vector{node};
}

const ConnectorSpec<TopSection>& top_section() {
  using S = TopSection;
  static const auto spec =
      ConnectorSpec<S>("Top level", "The keys of a YAML or JSON spec.")
          .custom("name", "string",
                  "Default: the file's stem, or for `pipeline.yaml` its folder's name.",
                  keep(&S::name, NodeKind::Scalar))
          .optional("description", &S::description, "What the pipeline does.")
          .custom("parameters", "map", "Each parameter's name, with its declaration or default.",
                  keep(&S::parameters, NodeKind::Map))
          .custom("sql", "string", "The SQL program.", keep(&S::sql, NodeKind::Scalar))
          .optional("sql_file", &S::sql_file, "A file with the SQL program, in place of `sql`.")
          .custom("libraries", "list of strings",
                  "Shared libraries with the functions that `CREATE FUNCTION` declares without a "
                  "body. Every command loads them.",
                  keep(&S::libraries))
          .custom("connectors", "list", "Inputs and outputs.", keep(&S::connectors, NodeKind::List))
          .custom("runtime", "map", "How to run.", keep(&S::runtime, NodeKind::Map))
          .custom("deploy", "map", "How to deploy.", keep(&S::deploy, NodeKind::Map))
          .custom("tests", "list", "What `feldera-run test` runs.",
                  keep(&S::tests, NodeKind::List));
  return spec;
}

const ConnectorSpec<ParameterSection>& parameter_section() {
  using S = ParameterSection;
  static const auto spec =
      ConnectorSpec<S>("Parameter", "An entry of `parameters`.")
          .custom("default", "string",
                  "The value when neither `--set` nor the environment has one.",
                  keep(&S::fallback, NodeKind::Scalar))
          .optional("description", &S::description, "What it is for.")
          .optional("secret", &S::secret, "Keep its value out of messages and exports.");
  return spec;
}

const ConnectorSpec<RuntimeSection>& runtime_section() {
  using S = RuntimeSection;
  static const auto spec =
      ConnectorSpec<S>("Runtime", "The keys of `runtime`. A flag of the same name wins.")
          .optional("workers", &S::workers,
                    "Worker threads. Default: the CPUs that the process may use.",
                    between(1, kMaxWorkers))
          .optional("once", &S::once, "Exit when every input has reached its end.")
          .optional("final", &S::final_contents,
                    "As `once`, but write only what each view holds at the end.")
          .custom("print", "list of strings", "Views to write to standard output, as JSON.",
                  keep(&S::print))
          .optional("rejects", &S::rejects,
                    "Where rejected records go. Default: `NAME.rejects.jsonl` in the working "
                    "folder.")
          .optional("quiet", &S::quiet, "Print only errors and the first rejects.")
          .choice("log_format", &S::log_format, "The form of messages on standard error.",
                  {{"text", LogFormat::Text}, {"json", LogFormat::Json}})
          .custom(
              "progress_interval", "duration",
              "The time between lines of progress, where no live table is shown. Default: `10s`.",
              [](S& runtime, const ConfigNode& node) {
                runtime.progress_interval = read_duration(node);
              })
          .choice("on_sql_error", &S::skip_sql_errors,
                  "Whether an error in SQL stops the run, or sends its row to the rejects.",
                  {{"stop", false}, {"skip", true}})
          .custom(
              "max_memory", "size",
              "End the run when it holds more, such as `2GiB`. Default: 90% of what the machine or "
              "the control group allows.",
              [](S& runtime, const ConfigNode& node) { runtime.max_memory = read_byte_size(node); })
          .custom(
              "idle_timeout", "duration",
              "How long an input or a partition must be at its end before waterlines stop waiting "
              "for it. Default: `5s`.",
              [](S& runtime, const ConfigNode& node) {
                runtime.idle_timeout = read_duration(node);
              })
          .optional("clock_resolution_usecs", &S::clock_resolution_usecs,
                    "The longest time between two steps of a program that uses `NOW()`.",
                    between(1000, int64_t{86'400'000'000}))
          .custom("clock_timezone_offset", "string", "What `NOW()` adds to UTC, such as `+05:30`.",
                  [](S& runtime, const ConfigNode& node) {
                    runtime.clock_timezone_offset = read_utc_offset(node);
                  })
          .optional("state_dir", &S::state_dir,
                    "Keep state, in this folder. Default: `.feldera-run/NAME` in the working "
                    "folder, if an input is live or HTTP is served, and the run is not `once`.")
          .optional("no_state", &S::no_state, "Keep no state, and leave any that exists alone.")
          .optional("fresh", &S::fresh, "Set the old state aside, and start from empty.")
          .custom("snapshot_interval", "duration",
                  "The longest time between two snapshots of state that changes. Default: `60s`.",
                  [](S& runtime, const ConfigNode& node) {
                    runtime.snapshot_interval = read_duration(node);
                  })
          .custom("listen", "string",
                  "Where to serve HTTP, as `HOST:PORT`, or `none`. Default: `127.0.0.1:8080`, if a "
                  "table has no input and the run is not `once`.",
                  keep(&S::listen, NodeKind::Scalar))
          .custom("token", "string",
                  "The bearer token that requests must have. Any host but loopback needs one. "
                  "Default: `FELDERA_RUN_TOKEN` of the environment.",
                  [](S& runtime, const ConfigNode& node) {
                    node.as_string();
                    runtime.token = node;
                  })
          .secret()
          .custom("tls_certificate", "path", "Serve HTTPS, with this PEM certificate chain.",
                  http_option(&HttpSettings::tls_certificate, read_path))
          .custom("tls_key", "path", "Its private key, as PEM.",
                  http_option(&HttpSettings::tls_key, read_path))
          .custom("max_body_bytes", "size", "The largest body of a request. Default: `64MiB`.",
                  http_option(&HttpSettings::max_body_bytes, read_body_limit))
          .custom("max_header_bytes", "size",
                  "The most that a request's URL and headers may take. Default: `32KiB`.",
                  http_option(&HttpSettings::max_header_bytes, read_byte_size))
          .custom("max_connections", "integer, at least 1", "The most at one time. Default: 512.",
                  http_option(&HttpSettings::max_connections,
                              [](const ConfigNode& node) { return node.as_integer(1, INT32_MAX); }))
          .custom("http_timeout", "duration",
                  "How long a connection may make no progress. Default: `60s`.",
                  http_option(&HttpSettings::timeout, read_duration))
          .custom("max_subscriber_bytes", "size",
                  "A subscriber with more than this waiting is cut off. Default: `64MiB`.",
                  http_option(&HttpSettings::max_subscriber_bytes, read_byte_size))
          .custom(
              "replica", "string",
              "Which of several [replicas](deployment.md) this is, as `I/N`; or `N`, with `I` in "
              "`JOB_COMPLETION_INDEX`.",
              keep(&S::replica, NodeKind::Scalar))
          .custom(
              "repartition", "map",
              "The `topic`, the `bootstrap.servers` and any of librdkafka's properties with which "
              "replicas exchange rows. Default: `feldera-run-NAME-N`, on the brokers of the first "
              "Kafka connector.",
              keep(&S::repartition, NodeKind::Map))
          .example("Load files, and go on past bad rows",
                   R"({"once": true, "workers": 2, "on_sql_error": "skip"})");
  return spec;
}

const ConnectorSpec<ConnectorSection>& input_section() {
  using S = ConnectorSection;
  static const auto spec =
      shared_attributes("Input", "A connector that feeds a table.", "table")
          .optional("max_batch_size", &S::max_batch_size,
                    "The most records, or Kafka messages, that one step takes from it.",
                    at_least(1))
          .optional("max_worker_batch_size", &S::max_worker_batch_size,
                    "Without `max_batch_size`: the same, for each worker.", between(1, INT32_MAX))
          .choice("on_error", &S::stop_on_error,
                  "Whether a record that cannot be read goes to the rejects, or stops the run.",
                  {{"skip", false}, {"stop", true}})
          .optional("paused", &S::paused, "Read nothing until it is resumed over HTTP.")
          .choice("input_type", &S::input_type,
                  "A `table` is read from its beginning, and a tombstone deletes its key's row. A "
                  "`global_table` is also loaded before other inputs start.",
                  {{"stream", InputType::Stream},
                   {"table", InputType::Table},
                   {"global_table", InputType::GlobalTable}})
          .custom("key", "list of strings", "The key columns of a table that has no PRIMARY KEY.",
                  keep(&S::key))
          .choice("on_conflict", &S::ignores_conflicts,
                  "Whether an insert replaces the row that has its key, or is dropped.",
                  {{"update", false}, {"ignore", true}})
          .optional("soft_delete", &S::soft_delete,
                    "Insert deleted records too, with `CONNECTOR_METADATA()['is_delete']` TRUE.")
          .choice("priority", &S::priority,
                  "Each level catches up before the next starts. An `application` input that "
                  "cannot be reached fails the start.",
                  {{"application", Priority::Application},
                   {"highest", Priority::Highest},
                   {"high", Priority::High},
                   {"standard", Priority::Standard},
                   {"low", Priority::Low}})
          .optional("labels", &S::labels, "Names by which `start_after` refers to it.")
          .custom("start_after", "list of strings",
                  "Start once every input with one of these labels has reached its end.",
                  read_start_after)
          .unsupported({"index", "send_snapshot", "enable_output_buffer",
                        "max_output_buffer_time_millis", "max_output_buffer_size_records"},
                       "only an output takes it");
  return spec;
}

const ConnectorSpec<ConnectorSection>& output_section() {
  using S = ConnectorSection;
  static const auto spec =
      shared_attributes("Output", "A connector that writes a view.", "view")
          .custom("index", "string", "A `CREATE INDEX` on the view, whose columns are the key.",
                  keep(&S::index, NodeKind::Scalar))
          .optional("send_snapshot", &S::send_snapshot,
                    "If it is added or changed while state is kept, start with all that its "
                    "materialized view holds.")
          .optional("enable_output_buffer", &S::enable_output_buffer,
                    "Hold changes back, and write the net change of many steps as one.")
          .optional("max_output_buffer_time_millis", &S::max_output_buffer_time_millis,
                    "Write the buffer once it has held a change for so long.",
                    between(0, INT32_MAX))
          .optional("max_output_buffer_size_records", &S::max_output_buffer_size_records,
                    "Write the buffer once it holds so many changes.", at_least(1))
          .optional("paused", &S::paused, "Hold changes back until it is started over HTTP.")
          .optional("labels", &S::labels, "Has no effect: `start_after` waits only for inputs.")
          .unsupported({"start_after", "soft_delete", "max_batch_size", "max_worker_batch_size"},
                       "only an input takes it")
          .validate(validate_output_buffer);
  return spec;
}

const ConnectorSpec<ComponentSection>& component_section() {
  using S = ComponentSection;
  static const auto spec =
      ConnectorSpec<S>(
          "Transport or format",
          "A connector's `transport` or `format`. A bare name stands for `{name: NAME}`.")
          .custom("name", "string", "One of the names below.", keep(&S::name, NodeKind::Scalar))
          .required()
          .custom("config", "map", "Its options.", keep(&S::config));
  return spec;
}

const ConnectorSpec<TestSection>& test_section() {
  using S = TestSection;
  static const auto spec =
      ConnectorSpec<S>("Test", "An item of `tests`.")
          .optional("name", &S::name, "Names it in the report. Default: its number.")
          .custom("steps", "list", "Applied in order, to empty tables.",
                  keep(&S::steps, NodeKind::List))
          .required();
  return spec;
}

const ConnectorSpec<StepSection>& step_section() {
  using S = StepSection;
  const auto read_in_order = [](S& /*step*/, const ConfigNode& /*tables*/) {};
  static const auto spec =
      ConnectorSpec<S>("Test step", "An item of a test's `steps`.")
          .custom("now", "timestamp",
                  "The value of `NOW()` from this step on. At first it is the start of 1970.",
                  keep(&S::now, NodeKind::Scalar))
          .custom("insert", "map", "For each table, rows to insert.", read_in_order)
          .custom("delete", "map", "For each table, rows or primary keys to delete.", read_in_order)
          .custom("update", "map", "For each table, primary keys with the columns to set.",
                  read_in_order)
          .custom("input", "list", "Maps of `insert`, `delete` and `update`, applied in order.",
                  keep(&S::input, NodeKind::List))
          .custom("contents", "map", "For each view, all rows that it must hold after the step.",
                  keep(&S::contents, NodeKind::Map))
          .custom("changes", "map", "For each view, the rows that it must `insert` and `delete`.",
                  keep(&S::changes, NodeKind::Map))
          .optional("error", &S::error, "Text that an error in SQL must contain.")
          .optional("rejects", &S::rejects, "How many changes must be rejected.");
  return spec;
}

}  // namespace frun
