// COUNT, SUM and AVG.

#include <cmath>
#include <limits>

#include "core/expr/build.hpp"
#include "operators/aggregate/functions/definition.hpp"
#include "operators/aggregate/functions/exact_sum.hpp"
#include "operators/aggregate/state/saved_fields.hpp"

namespace braid {
namespace {

void save_wide(StateWriter& out, Int128 value) {
  out(static_cast<std::int64_t>(value >> 64), static_cast<std::uint64_t>(value));
}

Int128 restore_wide(StateReader& in) {
  const Int128 high = in.take<std::int64_t>();
  return high * (Int128{1} << 64) + in.take<std::uint64_t>();
}

class Counts {
 public:
  void grow(std::size_t groups, std::size_t /*slots*/) { counts_.resize(groups); }
  void read(std::span<const Column> /*operands*/) {}
  void add(Group group, Slot /*slot*/, std::size_t /*row*/) { ++counts_[group]; }
  void remove(Group group, Slot /*slot*/) { --counts_[group]; }
  void emit(Group group, Results& results, std::size_t row) const {
    results.values.values<std::int64_t>()[row] = counts_[group];
  }
  void reset(Group group) { counts_[group] = 0; }
  std::size_t bytes() const { return bytes_of(counts_); }

  void save(StateWriter& out) const { out(counts_); }
  void restore(StateReader& in) { in(counts_); }

 private:
  std::vector<std::int64_t> counts_;
};

class IntegerTotal {
 public:
  using Term = std::int64_t;

  void add(Term term, int sign) { total_ += Int128{term} * sign; }

  void emit(std::int64_t divisor, Results& results, std::size_t row) const {
    if (results.values.type() == TypeId::Double) {
      results.values.values<double>()[row] = quotient(divisor);
      return;
    }
    const Int128 value = divisor == 1 ? total_ : total_ / divisor;
    results.values.values<Term>()[row] = static_cast<Term>(value);
    if (value != static_cast<Term>(value)) results.overflowed.push_back(row);
  }

  void save(StateWriter& out) const { save_wide(out, total_); }
  void restore(StateReader& in) { total_ = restore_wide(in); }

 private:
  double quotient(std::int64_t divisor) const {
    constexpr Int128 kExactInDouble = Int128{1} << 53;
    if (-kExactInDouble <= total_ && total_ <= kExactInDouble) {
      return static_cast<double>(static_cast<Term>(total_)) / static_cast<double>(divisor);
    }
    return static_cast<double>(static_cast<long double>(total_) / divisor);
  }

  Int128 total_ = 0;
};

/// An exact sum of doubles. Terms within a factor of about 2^31 of the first, which in most data is
/// all of them, are added in 128-bit fixed point; only the others need an ExactSum.
class DoubleTotal {
 public:
  using Term = double;

  void add(double value, int sign) {
    if (!std::isfinite(value)) return add_non_finite(value, sign);
    const Scaled term = Scaled::of(value * sign);
    if (near_ == 0) exponent_ = term.exponent - kMaxShift / 2;
    const int shift = term.exponent - exponent_;
    if (shift >= 0 && shift <= kMaxShift) {
      const Int128 aligned =
          Int128{static_cast<std::int64_t>(term.mantissa)} * (std::int64_t{1} << shift);
      Int128 sum = 0;
      if (!__builtin_add_overflow(near_, aligned, &sum)) {
        near_ = sum;
        return;
      }
    }
    if (value != 0) outliers().finite.add(term);
  }

  void emit(std::int64_t divisor, Results& results, std::size_t row) {
    results.values.values<double>()[row] = quotient(static_cast<double>(divisor));
  }

  void save(StateWriter& out) const {
    save_wide(out, near_);
    out(exponent_, outliers_ != nullptr);
    if (!outliers_) return;
    outliers_->finite.save(out);
    out(outliers_->plus_infinities, outliers_->minus_infinities);
  }
  void restore(StateReader& in) {
    near_ = restore_wide(in);
    in(exponent_);
    if (!in.take<bool>()) return;
    outliers().finite.restore(in);
    in(outliers_->plus_infinities, outliers_->minus_infinities);
  }

 private:
  static constexpr int kMaxShift = 62;

  struct Outliers {
    ExactSum finite;
    /// A NaN counts as both.
    std::int64_t plus_infinities = 0;
    std::int64_t minus_infinities = 0;
  };

  Outliers& outliers() {
    if (!outliers_) outliers_ = std::make_unique<Outliers>();
    return *outliers_;
  }

  void add_non_finite(double value, int sign) {
    if (std::isnan(value) || value > 0) outliers().plus_infinities += sign;
    if (std::isnan(value) || value < 0) outliers().minus_infinities += sign;
  }

  double quotient(double divisor) {
    Scaled sum{near_, exponent_};
    if (outliers_) {
      const bool plus = outliers_->plus_infinities > 0;
      const bool minus = outliers_->minus_infinities > 0;
      if (plus && minus) return std::numeric_limits<double>::quiet_NaN();
      if (plus || minus) return (plus ? 1 : -1) * std::numeric_limits<double>::infinity();
      outliers_->finite.add(sum);
      near_ = 0;
      sum = outliers_->finite.leading_bits();
    }
    // Dividing before scaling keeps the average of huge values finite.
    return std::ldexp(static_cast<double>(sum.mantissa) / divisor, sum.exponent);
  }

  Int128 near_ = 0;
  int exponent_ = 0;
  std::unique_ptr<Outliers> outliers_;
};

enum class Summary : std::uint8_t { Sum, Average };

template <typename Total>
class Sums {
 public:
  explicit Sums(Summary summary) : summary_(summary) {}

  void grow(std::size_t groups, std::size_t slots) {
    totals_.resize(groups);
    counts_.resize(groups);
    held_.resize(slots);
  }
  void read(std::span<const Column> operands) { terms_ = operands[0].values<Term>(); }

  void add(Group group, Slot slot, std::size_t row) {
    if (!held_.empty()) held_[slot] = terms_[row];
    totals_[group].add(terms_[row], 1);
    ++counts_[group];
  }

  void remove(Group group, Slot slot) {
    totals_[group].add(held_[slot], -1);
    --counts_[group];
  }

  void emit(Group group, Results& results, std::size_t row) {
    if (counts_[group] == 0) return emit_null(results, row);
    totals_[group].emit(summary_ == Summary::Sum ? 1 : counts_[group], results, row);
  }

  void reset(Group group) {
    totals_[group] = {};
    counts_[group] = 0;
  }
  std::size_t bytes() const { return bytes_of(totals_, counts_, held_); }

  void save(StateWriter& out) const {
    out(counts_, held_);
    for (const Total& total : totals_) total.save(out);
  }
  void restore(StateReader& in) {
    in(counts_, held_);
    totals_.resize(counts_.size());
    for (Total& total : totals_) total.restore(in);
  }

 private:
  using Term = typename Total::Term;

  Summary summary_;
  std::vector<Total> totals_;
  std::vector<std::int64_t> counts_;
  std::vector<Term> held_;  ///< By slot.
  const Term* terms_ = nullptr;
};

std::shared_ptr<AggregateFunction> counting(std::shared_ptr<AggregateFunction> function) {
  function->type = TypeId::BigInt;
  function->create = [](Retention) { return accumulator_of(Counts()); };
  return function;
}

AggregateFunctionPtr bind_count(const AggregateCall& call) {
  if (call.distinct && call.operands.empty()) {
    throw ScriptError(call.function.span, "a count of distinct values needs an operand",
                      "name the columns, as in COUNT(DISTINCT k)");
  }
  return counting(function_of(call, call.operands.size()));
}

AggregateFunctionPtr bind_distinct_count(AggregateCall call) {
  call.distinct = true;
  return bind_count(call);
}

AggregateFunctionPtr bind_count_if(const AggregateCall& call) {
  auto function = counting(function_of(call, 1));
  const ExprPtr condition = as_predicate(call.operands[0]);
  function->filter =
      function->filter ? make_and({function->filter, condition}, condition->span) : condition;
  if (!function->distinct) function->operands.clear();
  return function;
}

AggregateFunctionPtr bind_sum(const AggregateCall& call, Summary summary) {
  auto function = function_of(call, 1);
  ExprPtr& operand = function->operands[0];
  if (operand->type.id == TypeId::Boolean) {
    operand = make_cast(operand, TypeId::BigInt, CastFailure::Error, operand->span);
  }
  const TypeId type = operand->type.id;
  const bool average = summary == Summary::Average;
  if (!operand->type.is_number() && type != TypeId::Interval &&
      !(average && type == TypeId::Timestamp)) {
    throw wrong_operand(call, *operand, "numbers");
  }
  const bool as_double = type == TypeId::BigInt && (average || call.result == TypeId::Double);
  function->type = as_double ? TypeId::Double : type;
  function->create = [type, summary](Retention) {
    return type == TypeId::Double ? accumulator_of(Sums<DoubleTotal>(summary))
                                  : accumulator_of(Sums<IntegerTotal>(summary));
  };
  return function;
}

}  // namespace

void register_counts_and_sums(Registry& registry) {
  define_aggregate(
      registry, {"COUNT", "* | x", "*", "The number of rows, or of those in which x is not NULL.",
                 bind_count});
  define_aggregate(registry, {"COUNT_IF",
                              "condition",
                              "v > 1",
                              "The number of rows for which the condition is TRUE.",
                              bind_count_if,
                              {"COUNTIF"}});
  define_aggregate(registry, {"DISTINCTCOUNT", "x", "v", "Odysseus's name for COUNT(DISTINCT x).",
                              bind_distinct_count});
  define_aggregate(
      registry,
      {"SUM", "x", "v",
       "The sum of numbers or intervals. Doubles are added exactly and rounded once; a sum that "
       "does not fit a BIGINT is an arithmetic error.",
       [](const AggregateCall& call) { return bind_sum(call, Summary::Sum); }});
  define_aggregate(registry,
                   {"AVG",
                    "x",
                    "v",
                    "The mean of numbers, intervals or timestamps.",
                    [](const AggregateCall& call) { return bind_sum(call, Summary::Average); },
                    {"MEAN"}});
}

}  // namespace braid
