#include "operators/aggregate/grouping/window_key.hpp"

#include <tuple>

namespace braid {
namespace {

using Side = WindowEdge::Side;

/// The column that holds the other edge of the same window, if there is no doubt about it. After a
/// self-join, the same call's edges may belong to different rows.
std::optional<std::size_t> other_edge(const Schema& input, const Field& edge) {
  std::optional<std::size_t> found;
  for (std::size_t column = 0; column < input.size(); ++column) {
    const Field& field = input[column];
    if (!field.window || field.window->shape != edge.window->shape || &field == &edge ||
        field.qualifier != edge.qualifier) {
      continue;
    }
    if (found || field.window->side == edge.window->side) return std::nullopt;
    found = column;
  }
  return found;
}

/// The group column that completes its windows soonest, or null.
const Field* best_edge(const Schema& input, std::span<const std::size_t> group_by) {
  const auto merit = [](const Field& field) {
    return std::tuple(field.offset.low != kNever, field.window->side == Side::End);
  };
  const Field* best = nullptr;
  for (const std::size_t column : group_by) {
    const Field& field = input[column];
    if (field.window && (best == nullptr || merit(field) > merit(*best))) best = &field;
  }
  return best;
}

Time lead_of(const Field& edge) {
  const WindowShape& shape = *edge.window->shape;
  if (edge.window->side == Side::End) {
    // The end of a session, unlike that of a grid's window, may round when it becomes a DOUBLE.
    const bool rounds = !shape.grid && edge.type.id == TypeId::Double;
    return shifted(edge.offset.low, rounds ? -kMicrosecond : 0);
  }
  if (edge.offset == shape.start_offset) return shape.end_offset.low;
  return shape.grid ? shifted(edge.offset.low, shape.grid->lengths().low) : kNever;
}

}  // namespace

std::optional<WindowKey> WindowKey::find(const Schema& input,
                                         std::span<const std::size_t> group_by) {
  const Field* chosen = best_edge(input, group_by);
  if (chosen == nullptr) return std::nullopt;
  WindowKey key{.shape = chosen->window->shape};
  const std::optional<std::size_t> other = other_edge(input, *chosen);
  // A session's start does not tell its end, so that is read even though it is no group column.
  const bool needs_end = !key.shape->grid && chosen->window->side == Side::Start;
  if (needs_end && !other) {
    key.edge = row_start(chosen->type);
    key.lead = lead_of(*chosen);
    key.implied.resize(group_by.size());
    return key;
  }
  const std::size_t column = needs_end ? *other : chosen - input.fields.data();
  key.edge = column_ref(column, input[column]);
  key.side = input[column].window->side;
  key.lead = lead_of(input[column]);
  for (const std::size_t grouped : group_by) {
    const bool implied = grouped == column || (key.shape->grid && grouped == other);
    key.implied.push_back(implied ? std::optional(input[grouped].window->side) : std::nullopt);
  }
  return key;
}

Time WindowKey::end_of(std::int64_t bits) const {
  const Time instant = edge_instant(bits, edge->type);
  return side == Side::Start && shape->grid ? shape->grid->end_of(instant) : instant;
}

}  // namespace braid
