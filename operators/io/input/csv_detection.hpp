#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "operators/io/input/options.hpp"
#include "operators/io/input/records/csv.hpp"

namespace braid {

/// What the first records of a CSV input tell.
struct CsvLayout {
  CsvDialect dialect;
  /// One distinct name per field: from the header, else as declared, else `column0` and so on.
  std::vector<std::string> names;
  std::size_t header_begin = 0;  ///< What comes before is a title.
  std::size_t data_begin = 0;
  /// The first row is taken as data, though nothing in it says that it is.
  bool may_have_header = false;
};

/// `sample` is whole lines from the start of the input. The usual delimiter is the one that its
/// name suggests.
CsvLayout detect_csv(std::string_view sample, const ReadOptions& options,
                     char usual_delimiter = ',');

/// The name of a field that has none.
std::string unnamed_column(std::size_t field);

}  // namespace braid
