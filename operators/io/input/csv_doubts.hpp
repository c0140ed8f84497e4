#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "operators/io/input/csv_detection.hpp"

// Second thoughts on a detected layout. `sample` is the text that it was detected in.

namespace braid {

/// Whether the sample is a table with a header beyond doubt, and not lines that have some commas.
bool is_clearly_table(std::string_view sample, const CsvLayout& layout, const ReadOptions& options);

/// Warnings about the guesses that may lose or garble rows. The sample starts at `first_line` of
/// the input `name`.
std::vector<std::string> doubts_about_layout(std::string_view sample, const CsvLayout& layout,
                                             const ReadOptions& options, const std::string& name,
                                             std::int64_t first_line);

}  // namespace braid
