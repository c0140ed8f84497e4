#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "operators/io/input/records/csv.hpp"

namespace braid {

/// Lines at the end of a table that are not among its rows: totals, or a count of the rows.
struct CsvFooter {
  std::size_t lines = 0;  ///< Blank ones are not counted.
  std::string first_line{};
  /// They could not be rows. Otherwise they only look suspicious.
  bool is_certain = false;
};

/// `head` is whole lines from the first row of data on, and `tail` is the last whole lines.
CsvFooter detect_footer(std::string_view head, std::string_view tail, const CsvDialect& dialect);

}  // namespace braid
