#pragma once

#include <memory>
#include <vector>

#include "core/aggregate_function.hpp"
#include "operators/aggregate/state/slot.hpp"

namespace braid {

/// What to evaluate for each row: the function's operands, and then its filter if it has one.
std::vector<ExprPtr> inputs_of(const AggregateFunction& function);

/// The function's accumulator behind its filters. It takes the values of inputs_of as operands.
std::unique_ptr<Accumulator> create_filtered(const AggregateFunction& function,
                                             Retention retention);

}  // namespace braid
