#include "operators/join/pairs.hpp"

#include <algorithm>

#include "core/expr/evaluate.hpp"

namespace braid {
namespace {

template <typename Compute>
Column time_of_each(const Pairs& pairs, Compute compute) {
  Column times(TypeId::Timestamp, pairs.size());
  Time* out = times.values<Time>();
  const auto left = pairs.rows[kLeft].view();
  std::transform(left.begin(), left.end(), pairs.rows[kRight].view().begin(), out, compute);
  return times;
}

}  // namespace

Column Pairs::starts(const JoinStates& states) const {
  return time_of_each(*this, [lefts = states[kLeft].entries(), rights = states[kRight].entries()](
                                 RowNumber left, RowNumber right) {
    return std::max(lefts[left].start, rights[right].start);
  });
}

Column Pairs::ends(const JoinStates& states) const {
  return time_of_each(*this, [&](RowNumber left, RowNumber right) {
    return std::min(states[kLeft].end_of(left), states[kRight].end_of(right));
  });
}

PairFilter::PairFilter(const JoinSpec& spec, const JoinStates& states, Context& context)
    : states_(states), context_(context), left_width_(spec.sides[kLeft].schema.size()) {
  batch_.columns.resize(left_width_ + spec.sides[kRight].schema.size());
  for (const ExprPtr& predicate : spec.residual) {
    ColumnSet read(batch_.columns.size());
    collect_columns(*predicate, read);
    Conjunct conjunct{predicate, {}, reads_interval(*predicate)};
    for (std::size_t column = 0; column < read.size(); ++column) {
      if (read[column]) conjunct.columns.push_back(column);
    }
    conjuncts_.push_back(std::move(conjunct));
    can_fail_ |= predicate->can_fail;
  }
}

void PairFilter::apply(Pairs& pairs) {
  for (const Conjunct& conjunct : conjuncts_) {
    if (pairs.size() > 0) apply(conjunct, pairs);
  }
}

void PairFilter::apply(const Conjunct& conjunct, Pairs& pairs) {
  batch_.rows = pairs.size();
  for (const std::size_t column : conjunct.columns) {
    const std::size_t side = column < left_width_ ? kLeft : kRight;
    batch_.columns[column] =
        states_[side].columns().gather(column - side * left_width_, pairs.rows[side].view());
  }
  batch_.start = conjunct.reads_interval ? pairs.starts(states_) : Column();
  batch_.end = conjunct.reads_interval ? pairs.ends(states_) : Column();

  Failures failures;
  const Selection passed = select_rows(*conjunct.predicate, batch_, failures);
  for (const std::size_t column : conjunct.columns) batch_.columns[column] = {};
  for (Failure& failure : failures) {
    failure.error.time = std::max(states_[kLeft][pairs.rows[kLeft][failure.row]].start,
                                  states_[kRight][pairs.rows[kRight][failure.row]].start);
    context_.reject(std::move(failure.error));
  }
  if (passed.size() == pairs.size()) return;
  for (auto& rows : pairs.rows) {
    for (std::size_t i = 0; i < passed.size(); ++i) rows[i] = rows[passed[i]];
  }
  pairs.truncate(passed.size());
}

}  // namespace braid
