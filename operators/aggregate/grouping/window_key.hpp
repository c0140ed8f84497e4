#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "operators/aggregate/windows/window_edge.hpp"

namespace braid {

/// How the group columns of an aggregate name a window.
struct WindowKey {
  /// The window among these group columns, if any is a window's edge.
  static std::optional<WindowKey> find(const Schema& input, std::span<const std::size_t> group_by);

  /// The window's end, from the bits of a value of `edge`.
  Time end_of(std::int64_t bits) const;
  /// Whether the windows are sessions of which only the start is known.
  bool lacks_end() const { return !shape->grid && side == WindowEdge::Side::Start; }
  /// The group columns of results with these window ends. `keys` are those that are not implied.
  std::vector<Column> group_columns(const Column& ends, std::span<const Column> keys) const;

  std::shared_ptr<const WindowShape> shape;
  /// Tells each row's window.
  ExprPtr edge;
  WindowEdge::Side side = WindowEdge::Side::End;
  /// The least that a row's window ends after its start, or kNever if there is no such bound.
  Time lead = kNever;
  /// For each group column, the edge that it is, if it follows from the window's end.
  std::vector<std::optional<WindowEdge::Side>> implied;
};

}  // namespace braid
