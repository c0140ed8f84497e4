#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "operators/io/input/records/csv.hpp"

namespace braid {

/// Whether a field looks like data rather than a name.
bool looks_like_value(std::string_view field);

/// One record, as far as detection cares. It points into the text that it was read from.
struct SampleRow {
  std::vector<std::string_view> fields;  ///< Without quotes and blanks.
  std::vector<bool> is_value{};
  std::string_view text{};
  std::size_t begin = 0;
  std::size_t next = 0;
  std::size_t filled = 0;
  std::size_t values = 0;
  std::size_t quoted = 0;
  /// The fields after a delimiter with a blank before them, and the unquoted ones with none.
  std::size_t spaced = 0;
  std::size_t unspaced = 0;
  bool follows_blank = false;

  std::size_t width() const { return fields.size(); }
  bool has_value_at(std::size_t field) const { return field < width() && is_value[field]; }
};

/// Up to `most` of the records from `begin` on that are neither blank nor broken.
std::vector<SampleRow> sample_rows(std::string_view text, std::size_t begin, CsvDialect dialect,
                                   std::size_t most);

}  // namespace braid
