#include "operators/io/input/csv_sample.hpp"

#include "core/names.hpp"
#include "operators/io/input/values/dates.hpp"
#include "operators/io/input/values/numbers.hpp"

namespace braid {
namespace {

/// Also without the blanks that come with text from the web, and without a byte order mark.
std::string_view bare(std::string_view field) {
  for (std::size_t before = 0; field.size() != before;) {
    before = field.size();
    field = trimmed(field);
    for (const std::string_view unseen : {"\u00a0", "\u200b", "\ufeff"}) {
      if (field.starts_with(unseen)) field.remove_prefix(unseen.size());
      if (field.ends_with(unseen)) field.remove_suffix(unseen.size());
    }
  }
  return field;
}

SampleRow describe(const CsvRecord& record, std::string_view text, char quote) {
  SampleRow row{.text = record.extent.in(text), .begin = record.extent.begin, .next = record.next};
  for (const Extent& extent : record.fields) {
    std::string_view field = extent.in(text);
    const bool is_quoted = quote != 0 && field.starts_with(quote);
    if (!row.fields.empty() && !field.empty()) {
      const bool is_spaced = text[extent.begin - 1] == ' ';
      row.spaced += is_spaced ? 1 : 0;
      row.unspaced += is_spaced || is_quoted ? 0 : 1;
    }
    field = bare(is_quoted ? field.substr(1, field.size() - 2) : field);
    row.fields.push_back(field);
    row.is_value.push_back(looks_like_value(field));
    row.filled += field.empty() ? 0 : 1;
    row.values += row.is_value.back() ? 1 : 0;
    row.quoted += is_quoted ? 1 : 0;
    // The input is refused anyway, and a record may have millions of fields.
    if (row.width() > kMaxColumns) break;
  }
  return row;
}

}  // namespace

bool looks_like_value(std::string_view field) {
  double number = 0;
  const bool has_digit = field.find_first_of("0123456789") != std::string_view::npos;
  return same_name(field, "true") || same_name(field, "false") ||
         (has_digit && (read_double(field, DecimalMark::Point, number) ||
                        read_double(field, DecimalMark::Comma, number) ||
                        date_shape(field, {}) != DateShape::None));
}

std::vector<SampleRow> sample_rows(std::string_view text, std::size_t begin, CsvDialect dialect,
                                   std::size_t most) {
  dialect.trim = true;
  std::vector<SampleRow> rows;
  CsvRecord record;
  bool follows_blank = false;
  for (std::size_t at = begin; at < text.size() && rows.size() < most; at = record.next) {
    record.scan(text, at, dialect);
    if (record.state == CsvRecord::State::Whole) {
      rows.push_back(describe(record, text, dialect.quote));
      rows.back().follows_blank = follows_blank;
    }
    follows_blank = record.state == CsvRecord::State::Blank;
  }
  return rows;
}

}  // namespace braid
