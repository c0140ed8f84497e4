#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "operators/aggregate/state/keyed_rows.hpp"

namespace braid {

/// Each of these shows a left row for the parts of its interval in which a condition holds.
enum class SetOperation : std::uint8_t {
  Distinct,    ///< It is the oldest of the equal left rows.
  Difference,  ///< There is no equal right row.
  Intersect,   ///< There is an equal right row.
};

struct SetInput {
  /// The key is the whole row, as the output's types.
  KeyedRows rows;
  Timing timing;
};

/// Whether results can end, in which case they are open.
bool results_end(SetOperation operation, std::span<const SetInput> inputs);

/// Distinct has one input and the others two. Results that start together keep their rows' order.
std::unique_ptr<Operator> create_set_operation(SetOperation operation,
                                               std::span<const SetInput> inputs, Context& context);

}  // namespace braid
