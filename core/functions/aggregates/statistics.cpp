// Variances, covariances and regressions. They follow from exact sums of the values and of their
// products, so nothing cancels, and a result is rounded once.

#include <cmath>

#include "core/functions/aggregates/definitions.hpp"
#include "core/functions/aggregates/product_sum.hpp"
#include "core/functions/coercion.hpp"

namespace frun {
namespace {

/// The sums of a function of (y, x). One of a single argument has only y.
enum Moment : uint8_t { SumY, SumX, SumYY, SumXX, SumXY, MomentCount };
using MomentSet = unsigned;
constexpr MomentSet kMomentsOfY = 1 << SumY | 1 << SumYY;
constexpr MomentSet kMomentsOfX = 1 << SumX | 1 << SumXX;
constexpr MomentSet kJointMoments = 1 << SumY | 1 << SumX | 1 << SumXY;
constexpr MomentSet kAllMoments = kMomentsOfY | kMomentsOfX | kJointMoments;

struct MomentSums {
  int64_t rows;
  /// Those with an infinity or NaN, which are in no sum.
  int64_t non_finite_rows;
  std::array<ProductSum, MomentCount> sums;
};

/// Nothing is NULL.
using StatisticValue = std::optional<ExactNumber>;

/// The powers of y and of x that a statistic is in proportion to, before any root is taken.
struct Dimension {
  int y;
  int x;
};
constexpr Dimension kOfY{1, 0};
constexpr Dimension kOfX{0, 1};
constexpr Dimension kOfYY{2, 0};
constexpr Dimension kOfXX{0, 2};
constexpr Dimension kOfXY{1, 1};

/// The terms in which a statistic is written, for a group that has rows. All are integers, in the
/// least units that y and x have had.
struct Moments {
  const MomentSums& state;
  int y_scale;
  int x_scale;
  /// Feldera divides integers as integers in the middle of a deviation too, and results follow it.
  bool in_integers;
  int y_place = state.sums[SumY].least_place();
  int x_place = state.sums[SumX].least_place();
  int64_t n = state.rows;
  mpz_class y = state.sums[SumY].units(y_place);
  mpz_class x = state.sums[SumX].units(x_place);

  /// n times the sums of products of deviations from the means.
  mpz_class n_syy() const { return deviation(state.sums[SumYY].units(2 * y_place), y, y); }
  mpz_class n_sxx() const { return deviation(state.sums[SumXX].units(2 * x_place), x, x); }
  mpz_class n_sxy() const { return deviation(state.sums[SumXY].units(x_place + y_place), x, y); }

  mpz_class deviation(mpz_class products, const mpz_class& a, const mpz_class& b) const {
    if (in_integers) return (products - a * b / n) * n;
    products *= n;
    mpz_submul(products.get_mpz_t(), a.get_mpz_t(), b.get_mpz_t());
    return products;
  }

  StatisticValue ratio(mpz_class top, mpz_class bottom, Dimension dimension,
                       bool is_root = false) const {
    if (bottom == 0) return std::nullopt;
    return ExactNumber{std::move(top), std::move(bottom), is_root,
                       dimension.y * y_place + dimension.x * x_place,
                       dimension.y * y_scale + dimension.x * x_scale};
  }
};

/// Of a population, or with one row less, of a sample.
template <int kRowsLess, bool kRoot>
StatisticValue variance_of(const Moments& m) {
  return m.ratio(m.n_syy(), mpz_class(m.n) * (m.n - kRowsLess), kOfYY, kRoot);
}

template <int kRowsLess>
StatisticValue covariance_of(const Moments& m) {
  return m.ratio(m.n_sxy(), mpz_class(m.n) * (m.n - kRowsLess), kOfXY);
}

StatisticValue regression_intercept(const Moments& m) {
  const mpz_class sxx = m.n_sxx();
  return m.ratio(m.y * sxx - m.n_sxy() * m.x, sxx * m.n, kOfY);
}

StatisticValue regression_r2(const Moments& m) {
  const mpz_class sxx = m.n_sxx();
  const mpz_class syy = m.n_syy();
  const mpz_class sxy = m.n_sxy();
  return sxx != 0 && syy == 0 ? ExactNumber{1, 1} : m.ratio(sxy * sxy, sxx * syy, {});
}

StatisticValue correlation(const Moments& m) {
  const mpz_class sxy = m.n_sxy();
  return m.ratio(sxy * abs(sxy), m.n_sxx() * m.n_syy(), {}, true);
}

struct Statistic {
  size_t arguments;
  MomentSet moments;
  StatisticValue (*compute)(const Moments&);
  /// With fewer, the result is NULL.
  int64_t least_rows = 1;
  /// Else the result has the type of y.
  bool is_double = false;
};

struct FoldMoments {
  using Input = ArgumentRow;
  using State = MomentSums;

  Statistic statistic;
  DataType y_type;
  DataType x_type;
  DataType type;

  void add(State& state, const ArgumentRow& input, int64_t weight, StateHeap& heap) const {
    const auto read = [&](size_t argument, MomentSet needed_for) {
      if ((statistic.moments & needed_for) == 0) return std::optional(kUnitFactor);
      return Factor::read(input.columns[argument], input.row);
    };
    const std::optional<Factor> y = read(0, kMomentsOfY);
    const std::optional<Factor> x = read(1, kMomentsOfX);
    state.rows += weight;
    if (!y || !x) {
      state.non_finite_rows += weight;
      return;
    }
    const auto add_to = [&](Moment moment, const Factor& a, const Factor& b) {
      if ((statistic.moments >> moment & 1) != 0) state.sums[moment].add(a, b, weight, heap);
    };
    add_to(SumY, *y, kUnitFactor);
    add_to(SumX, *x, kUnitFactor);
    add_to(SumYY, *y, *y);
    add_to(SumXX, *x, *x);
    add_to(SumXY, *x, *y);
  }
  void merge(State& state, const State& other, StateHeap& heap) const {
    state.rows += other.rows;
    state.non_finite_rows += other.non_finite_rows;
    for (size_t i = 0; i < MomentCount; ++i) state.sums[i].merge(other.sums[i], heap);
  }
  void finish(const State& state, FoldResult result) const {
    if (state.rows < statistic.least_rows) return;
    if (state.non_finite_rows != 0) {
      return type.is_float() ? result.set(std::nan("")) : result.overflow();
    }
    const bool in_integers = type.is_integer() && x_type.is_integer();
    StatisticValue value = statistic.compute({state, y_type.scale, x_type.scale, in_integers});
    if (!value) return;
    if (type.is_float()) {
      const double number = std::move(*value).to_double();
      return result.set(type.id == TypeId::Real ? double{static_cast<float>(number)} : number);
    }
    result.set_exact(std::move(*value).to_digits(type.scale), exact_range(type));
  }
  void prefetch(const State& state) const {
    for (const ProductSum& sum : state.sums) sum.prefetch();
  }
  void destroy(State& state, StateHeap& heap) const {
    for (ProductSum& sum : state.sums) sum.destroy(heap);
  }
  void save(const State& state, Packer& out) const {
    out.put(state.rows, state.non_finite_rows);
    for (const ProductSum& sum : state.sums) sum.save(out);
  }
  void restore(State& state, Unpacker& in, StateHeap& heap) const {
    state = {in.take<int64_t>(), in.take<int64_t>()};
    for (ProductSum& sum : state.sums) sum.restore(in, heap);
  }
};

std::optional<AggregateFunction> bind_statistic(const Statistic& statistic,
                                                AggregateRequest& call) {
  if (call.args.size() != statistic.arguments) return std::nullopt;
  for (ExprPtr& arg : call.args) {
    if (!convert_to_number(arg)) return std::nullopt;
  }
  const DataType& y_type = call.args.front()->type;
  const FoldMoments fold{statistic, y_type, call.args.back()->type,
                         statistic.is_double ? kDoubleType : y_type};
  return AggregateFunction{.type = fold.type,
                           .null_with_rows = statistic.least_rows > 1,
                           .can_fail = !fold.type.is_float(),
                           .make_accumulator = [fold](bool) { return make_fold(fold, fold.type); }};
}

void define_statistic(AggregateDefinitions& definitions, AggregateReference reference,
                      const Statistic& statistic) {
  definitions.push_back(
      {std::move(reference), statistic.arguments == 1 ? "one number" : "two numbers",
       [statistic](AggregateRequest& call) { return bind_statistic(statistic, call); }});
}

void define_variances(AggregateDefinitions& all) {
  define_statistic(all,
                   {"var_pop",
                    {},
                    "(number)",
                    "The variance of a population, in the argument's type.",
                    "VAR_POP(x)",
                    "5.0"},
                   {1, kMomentsOfY, variance_of<0, false>});
  define_statistic(all,
                   {"var_samp",
                    {"variance"},
                    "(number)",
                    "The variance of a sample; NULL for one row.",
                    "VAR_SAMP(n)",
                    "7"},
                   {1, kMomentsOfY, variance_of<1, false>, 2});
  define_statistic(all,
                   {"stddev_pop",
                    {},
                    "(number)",
                    "The square root of `VAR_POP`.",
                    "STDDEV_POP(x)",
                    "2.23606797749979"},
                   {1, kMomentsOfY, variance_of<0, true>});
  define_statistic(all,
                   {"stddev_samp",
                    {"stddev"},
                    "(number)",
                    "The square root of `VAR_SAMP`.",
                    "STDDEV_SAMP(n)",
                    "2"},
                   {1, kMomentsOfY, variance_of<1, true>, 2});
  define_statistic(all,
                   {"covar_pop",
                    {},
                    "(y, x)",
                    "The covariance of a population, in the type of `y`.",
                    "COVAR_POP(x, n)",
                    "4.5"},
                   {2, kJointMoments, covariance_of<0>});
  define_statistic(all,
                   {"covar_samp",
                    {},
                    "(y, x)",
                    "The covariance of a sample; NULL for one row.",
                    "COVAR_SAMP(x, n)",
                    "6.0"},
                   {2, kJointMoments, covariance_of<1>, 2});
  define_statistic(all,
                   {"corr",
                    {},
                    "(y, x)",
                    "Pearson's correlation, as a `DOUBLE`; NULL if either never varies.",
                    "CORR(x, 1 - x)",
                    "-1.0"},
                   {2, kAllMoments, correlation, 2, true});
}

void define_regressions(AggregateDefinitions& all) {
  define_statistic(
      all,
      {"regr_sxx",
       {},
       "(y, x)",
       "The sum of the squared deviations of `x` from its mean, in the type of `y`.",
       "REGR_SXX(x, n)",
       "22.0"},
      {2, kMomentsOfX, [](const Moments& m) { return m.ratio(m.n_sxx(), m.n, kOfXX); }});
  define_statistic(
      all, {"regr_syy", {}, "(y, x)", "The same of `y`.", "REGR_SYY(x, n)", "20.0"},
      {2, kMomentsOfY, [](const Moments& m) { return m.ratio(m.n_syy(), m.n, kOfYY); }});
  define_statistic(
      all,
      {"regr_sxy",
       {},
       "(y, x)",
       "The sum of the products of both deviations.",
       "REGR_SXY(x, n)",
       "18.0"},
      {2, kJointMoments, [](const Moments& m) { return m.ratio(m.n_sxy(), m.n, kOfXY); }});
  define_statistic(
      all, {"regr_avgx", {}, "(y, x)", "The mean of `x`, as a `DOUBLE`.", "REGR_AVGX(x, n)", "3.0"},
      {2, 1 << SumX, [](const Moments& m) { return m.ratio(m.x, m.n, kOfX); }, 1, true});
  define_statistic(
      all, {"regr_avgy", {}, "(y, x)", "The mean of `y`, as a `DOUBLE`.", "REGR_AVGY(x, n)", "5.0"},
      {2, 1 << SumY, [](const Moments& m) { return m.ratio(m.y, m.n, kOfY); }, 1, true});
  define_statistic(all,
                   {"regr_slope",
                    {},
                    "(y, x)",
                    "The slope of the least-squares line, as a `DOUBLE`; NULL if `x` never varies.",
                    "REGR_SLOPE(n, x)",
                    "0.9"},
                   {2, kMomentsOfX | kJointMoments,
                    [](const Moments& m) {
                      return m.ratio(m.n_sxy(), m.n_sxx(), {1, -1});
                    },
                    2, true});
  define_statistic(all,
                   {"regr_intercept",
                    {},
                    "(y, x)",
                    "That line's `y` where `x` is 0.",
                    "REGR_INTERCEPT(n, x)",
                    "-1.5"},
                   {2, kMomentsOfX | kJointMoments, regression_intercept, 2, true});
  define_statistic(all,
                   {"regr_r2",
                    {},
                    "(y, x)",
                    "The share of the variance of `y` that the line explains.",
                    "REGR_R2(2 * x, x)",
                    "1.0"},
                   {2, kAllMoments, regression_r2, 2, true});
}

}  // namespace

void define_statistical_aggregates(AggregateDefinitions& definitions) {
  define_variances(definitions);
  define_regressions(definitions);
}

}  // namespace frun
