#include "operators/io/input/csv_doubts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <span>

#include "core/names.hpp"
#include "core/text/parse.hpp"
#include "operators/io/input/csv_sample.hpp"

namespace braid {
namespace {

constexpr std::size_t kRowsToCompare = 100;

using Rows = std::span<const SampleRow>;

bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c & 0x80) != 0;
}

/// From the header on, if there is one.
std::vector<SampleRow> first_rows(std::string_view sample, const CsvLayout& layout) {
  CsvDialect dialect = layout.dialect;
  dialect.header.clear();
  return sample_rows(sample, layout.header_begin, dialect, kRowsToCompare);
}

template <typename Test>
bool holds_for_most(Rows rows, Test test) {
  return 5 * std::ranges::count_if(rows, test) >= 4 * std::ssize(rows);
}

/// Whether the text has `pattern`, in which 9 stands for any digit.
bool has_digit_pattern(std::string_view text, std::string_view pattern) {
  const auto matches = [](char c, char wanted) {
    return wanted == '9' ? is_digit(c) : c == wanted;
  };
  return std::search(text.begin(), text.end(), pattern.begin(), pattern.end(), matches) !=
         text.end();
}

/// What a field is, if it is of a kind that names hardly ever are; else empty.
std::string_view kind_of(std::string_view field) {
  if (has_digit_pattern(field, "99:99:99")) return "time";
  if (field.find("://") != kNowhere || field.starts_with("www.")) return "URL";
  if (const std::size_t at = field.find('@');
      at != kNowhere && at > 0 && field.find('.', at) != kNowhere && field.find(' ') == kNowhere) {
    return "e-mail";
  }
  const bool is_path = (field.starts_with('/') && field.size() > 1) || field.starts_with("./") ||
                       field.starts_with("~/") || field.find(":\\") == 1;
  return is_path ? "path" : "";
}

/// Its kind, else `a-9` for `AB-123`; empty if it has too few digits to tell it from a name.
std::string shape_of(std::string_view field) {
  std::string shape(kind_of(field));
  if (!shape.empty() || std::ranges::count_if(field, is_digit) < 2) return shape;
  for (const char c : field) {
    const char symbol = is_digit(c) ? '9' : is_letter(c) ? 'a' : c;
    if (!shape.ends_with(symbol)) shape += symbol;
  }
  return shape;
}

bool names_values(const SampleRow& header, Rows data) {
  for (std::size_t field = 0; field < header.width() && !data.empty(); ++field) {
    const auto has_value = [&](const SampleRow& row) { return row.has_value_at(field); };
    if (!header.is_value[field] && !is_null_word(header.fields[field]) &&
        holds_for_most(data, has_value)) {
      return true;
    }
  }
  return false;
}

/// A field of the header that is shaped like those below it.
std::optional<std::string_view> name_like_data(const SampleRow& header, Rows data) {
  if (names_values(header, data)) return std::nullopt;
  for (std::size_t field = 0; field < header.width(); ++field) {
    const std::string_view name = header.fields[field];
    const std::string shape = header.is_value[field] ? "" : shape_of(name);
    if (shape.empty()) continue;
    const auto is_alike = [&](const SampleRow& row) {
      return field < row.width() && shape_of(row.fields[field]) == shape;
    };
    if (data.empty() ? !kind_of(name).empty() : holds_for_most(data, is_alike)) return name;
  }
  return std::nullopt;
}

/// Whether its first field has a time among other words, or ends in the middle of `08:00:00,123 `.
bool is_log_line(const SampleRow& row) {
  const std::string_view first = row.fields[0];
  if (row.text.starts_with('"') || !has_digit_pattern(first, "99:99:99")) return false;
  const std::string_view start = row.text.substr(0, first.size() + 5);
  return has_digit_pattern(start, ":99,999 ") || has_digit_pattern(start, ":99,999]") ||
         (!row.is_value[0] && std::ranges::count(first, ' ') >= 3);
}

std::optional<std::string> doubt_about_first_row(std::string_view sample, const CsvLayout& layout,
                                                 const ReadOptions& options) {
  if (options.header || options.by_position || !options.declared.empty()) return std::nullopt;
  const std::vector<SampleRow> rows = first_rows(sample, layout);
  if (rows.empty()) return std::nullopt;
  if (!options.format && !options.delimiter && is_log_line(rows[0])) {
    return "this looks like a log, but is read as CSV; set format = 'lines' to read each line "
           "whole, or header = false";
  }
  if (rows[0].begin >= layout.data_begin) return std::nullopt;
  const std::optional<std::string_view> name = name_like_data(rows[0], Rows(rows).subspan(1));
  if (!name) return std::nullopt;
  return fmt::format(
      "the first row is taken as the header, but {} looks like data; set header = true to confirm "
      "that, or header = false{}",
      quoted_excerpt(*name), rows[0].width() == 1 ? ", or format = 'lines'" : "");
}

/// Whether each line of a record would be a whole row, if quotes were plain text.
bool is_several_rows(std::string_view record, CsvDialect dialect) {
  dialect.quote = 0;
  const std::vector<SampleRow> lines = sample_rows(record, 0, dialect, kRowsToCompare);
  return lines.size() > 1 && std::ranges::all_of(lines, [&](const SampleRow& line) {
           // In prose, a blank follows each comma.
           if (line.width() != dialect.width || line.spaced > lines[0].spaced) return false;
           return lines[0].values == 0 || line.values > 0;
         });
}

/// Where the first record begins in which a stray quote seems to swallow rows.
std::optional<std::size_t> find_swallowed_rows(std::string_view sample, const CsvLayout& layout) {
  const CsvDialect& dialect = layout.dialect;
  if (dialect.width < 2 || sample.find(dialect.quote) == kNowhere) return std::nullopt;
  CsvRecord record;
  for (std::size_t at = layout.data_begin; at < sample.size(); at = record.next) {
    record.scan(sample, at, dialect);
    if (record.state == CsvRecord::State::Whole &&
        record.extent.in(sample).find('\n') != kNowhere &&
        is_several_rows(sample.substr(at, record.next - at), dialect)) {
      return at;
    }
  }
  return std::nullopt;
}

}  // namespace

bool is_clearly_table(std::string_view sample, const CsvLayout& layout,
                      const ReadOptions& options) {
  const std::vector<SampleRow> rows = first_rows(sample, layout);
  if (rows.empty() || rows[0].begin >= layout.data_begin) return false;
  const SampleRow& header = rows[0];
  if (!options.declared.empty()) {
    return std::ranges::any_of(header.fields, [&](std::string_view name) {
      return same_name(name, options.declared[0].name.text);
    });
  }
  const Rows data = Rows(rows).subspan(1);
  const bool has_values = names_values(header, data);
  // Above nothing but text, only single words pass for names.
  const auto is_name = [&](std::string_view name) {
    return name.find_first_of(has_values && header.width() > 1 ? ":=" : ":= ") == kNowhere &&
           (name.empty() || !is_digit(name[0]));
  };
  return (has_values || (header.width() > 1 && layout.header_begin == 0)) &&
         std::ranges::all_of(header.fields, is_name) &&
         holds_for_most(data,
                        [&](const SampleRow& row) { return row.width() == layout.dialect.width; });
}

std::vector<std::string> doubts_about_layout(std::string_view sample, const CsvLayout& layout,
                                             const ReadOptions& options, const std::string& name,
                                             std::int64_t first_line) {
  std::vector<std::string> warnings;
  if (const auto doubt = doubt_about_first_row(sample, layout, options)) {
    warnings.push_back(fmt::format("{}: {}", name, *doubt));
  }
  if (options.is_quote_given || options.by_position) return warnings;
  if (const std::optional<std::size_t> begin = find_swallowed_rows(sample, layout)) {
    warnings.push_back(fmt::format(
        "{}:{}: a quoted field holds lines that look like rows; set quote = '' if quotes are plain "
        "text, or quote = '\"' to confirm that",
        name, first_line + std::ranges::count(sample.substr(0, *begin), '\n')));
  }
  return warnings;
}

}  // namespace braid
