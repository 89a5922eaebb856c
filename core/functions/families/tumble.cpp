#include "core/data/calendar.hpp"
#include "core/functions/families/families.hpp"

namespace frun {
namespace {

/// The size or the offset, in microseconds.
int64_t window_constant(const CallBuilder& call, size_t index) {
  if (index >= call.args.size()) return 0;
  const std::optional<int128> value = call.exact_constant(index);
  if (!value) call.refuse("a window's size and offset must be constants");
  if (index == 1 && *value <= 0) call.refuse("a window's size must be more than zero");
  const int128 micros = call.type(index).id == TypeId::Time ? *value / kNanosPerMicro : *value;
  if (micros > kMaxWindowLength || micros < -kMaxWindowLength) {
    call.refuse("a window's size and offset can be at most 10,000 years");
  }
  return static_cast<int64_t>(micros);
}

ExprPtr bind_tumble(CallBuilder& call) {
  const int64_t size = window_constant(call, 1);
  const int64_t offset = window_constant(call, 2);
  return call.custom(call.type(0), call.args[0]->nullable, false, [=](const KernelCall& rows) {
    const ColumnView<int64_t> times = rows.args[0].view<int64_t>();
    RowOutput out(rows, Physical::Int64, rows.active & rows.args[0].valid());
    // Neighbouring rows mostly share their window, which saves the division.
    int64_t start = offset;
    out.live.for_each([&](size_t row) {
      const int64_t time = times[row];
      if (time < start || time >= start + size) start = time - floor_mod(time - offset, size);
      out.column.set(row, std::max(start, kMinTimestamp));
    });
    return out.finish(false);
  });
}

ExprPtr bind_tumble_start(CallBuilder& call) { return make_call("tumble", call.args, call.span); }

ExprPtr bind_tumble_end(CallBuilder& call) {
  return make_call("+", {bind_tumble_start(call), call.args[1]}, call.span);
}

}  // namespace

void register_tumble_functions(FunctionRegistry& registry) {
  using enum Takes;
  registry.begin_family("Tumbling windows");
  const auto add = [&](FunctionInfo info, const FunctionRegistry::Binder& bind) {
    registry.add(std::move(info))
        .overload({Timestamp, ShortInterval}, bind)
        .overload({Timestamp, ShortInterval, ShortInterval}, bind)
        .overload({Timestamp, ShortInterval, Time}, bind);
  };
  add({{"tumble"},
       "TUMBLE(t, size [, offset])",
       "The start of the window that has `t`, for use in GROUP BY. Windows start at 1970 plus "
       "`offset`, plus a multiple of `size`.",
       {"TUMBLE(TIMESTAMP '2024-05-04 10:17:00', INTERVAL 15 MINUTES)", "2024-05-04 10:15:00"}},
      bind_tumble);
  add({{"tumble_start"},
       "TUMBLE_START(t, size [, offset])",
       "The same as TUMBLE.",
       {"TUMBLE_START(TIMESTAMP '2024-05-04 10:17:00', INTERVAL 1 HOUR, INTERVAL 30 MINUTES)",
        "2024-05-04 09:30:00"}},
      bind_tumble_start);
  add({{"tumble_end"},
       "TUMBLE_END(t, size [, offset])",
       "The start of the next window.",
       {"TUMBLE_END(TIMESTAMP '2024-05-04 10:17:00', INTERVAL 15 MINUTES)", "2024-05-04 10:30:00"}},
      bind_tumble_end);
}

}  // namespace frun
