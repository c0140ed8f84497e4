#pragma once

#include <array>

#include "tests/model/generator/draft.hpp"

/// The steps from which a case is built. Each picks its own details at random, writes them in
/// either language, and computes the result with the model. Any of them may throw Unsuitable.
namespace braid::model {

Node random_stream(Draft& draft);
Node random_table(Draft& draft);

enum class WindowKind {
  None,
  Range,
  RangeAdvance,
  RangeSlide,
  RangeBatch,
  Count,
  CountAdvance,
  CountPartition,
  CountBatch,
};
inline constexpr std::array kWindowNames{"none",
                                         "range",
                                         "range with advance",
                                         "range with slide",
                                         "range in batches",
                                         "count",
                                         "count with advance",
                                         "count per key",
                                         "count in batches"};

constexpr bool measures_time(WindowKind kind) {
  return kind >= WindowKind::Range && kind <= WindowKind::RangeBatch;
}

void add_window(Draft& draft, Node& node, WindowKind kind);

enum class JoinKind {
  Inner,
  Left,
  Right,
  Full,
  Exists,
  NotExists,
  AsOfBackward,
  AsOfForward,
  Element,
  Card,
  Band,
  BandWithTimeout,
};
inline constexpr std::array kJoinNames{
    "inner",          "left",          "right",   "full", "exists", "not exists",
    "as-of backward", "as-of forward", "element", "card", "band",   "band with timeout"};

/// Joins `right` to `left`, which becomes the result.
void add_join(Draft& draft, Node& left, Node right, JoinKind kind);

/// `FROM left, unrelated, link`, with predicates only between `link` and the other two.
void add_cross_product(Draft& draft, Node& left, Node unrelated, Node link);

void add_filter(Draft& draft, Node& node);
void add_filter_in_where(Draft& draft, Node& node);
/// Replaces a column by a function of it.
void add_computation(Draft& draft, Node& node);
/// Filters by a division with no guard, which is safe only for the rows that reach it.
void add_bare_division(Draft& draft, Node& node);
void add_projection(Draft& draft, Node& node);
void add_limit(Draft& draft, Node& node);

void add_interval_aggregate(Draft& draft, Node& node);
void add_window_aggregate(Draft& draft, Node& node);

void add_distinct(Draft& draft, Node& node);
/// UNION, UNION ALL or EXCEPT, over the columns that the two have in common.
void add_set_operation(Draft& draft, Node& left, Node right);
/// RSTREAM, ISTREAM or DSTREAM.
void add_events(Draft& draft, Node& node);

}  // namespace braid::model
