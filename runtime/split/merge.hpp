#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "runtime/split/result_queues.hpp"

namespace braid {

/// The order of two results with one start, as -1, 0 or 1.
int compare_ties(std::span<const std::size_t> tie_columns, const Batch& a, std::size_t a_row,
                 const Batch& b, std::size_t b_row);

/// The results of all shards in their one order, without the hidden columns, `batch_rows` at a
/// time.
std::vector<Batch> merge_runs(SortedRuns runs, const Splitting& splitting, std::size_t batch_rows);

}  // namespace braid
