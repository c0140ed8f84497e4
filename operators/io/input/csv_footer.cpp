#include "operators/io/input/csv_footer.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "core/names.hpp"
#include "operators/io/input/csv_sample.hpp"
#include "operators/io/input/values/numbers.hpp"

namespace braid {
namespace {

constexpr std::size_t kFirstRows = 100;

/// What spreadsheets and people call a total, in lower case.
constexpr std::string_view kLabels[] = {
    "total",          "totals",      "grand total", "sum",    "summe", "gesamt",
    "gesamtergebnis", "totaal",      "totale",      "totalt", "suma",  "total général",
    "total general",  "total geral", "Итого",       "合計",   "合计"};

bool is_label(std::string_view field) {
  if (field.ends_with(':')) field.remove_suffix(1);
  return std::ranges::any_of(kLabels, [&](auto label) { return same_name(field, label); });
}

/// `(2 rows)` or `(2 rows affected)` from a database's shell, or the end-of-file mark of DOS.
bool is_closing_remark(const SampleRow& row) {
  const std::string_view text = row.fields[0];
  const std::size_t words = text.find_first_not_of("0123456789", 1);
  return row.width() == 1 &&
         (text == "\x1a" || (text.starts_with('(') && text.ends_with(')') && words > 1 &&
                             text.substr(words).starts_with(" row")));
}

bool is_bare_sum(const SampleRow& row) {
  return row.fields[0].empty() && row.values == row.filled && row.values > 0;
}

/// Whether a field of the last row is the sum of several above it.
bool is_sum_at(std::size_t field, std::span<const SampleRow> rows, DecimalMark mark) {
  constexpr double kRounding = 1e-9;
  double total = 0;
  if (!read_double(rows.back().fields[field], mark, total)) return false;
  double sum = 0;
  std::size_t terms = 0;
  for (const SampleRow& row : rows.first(rows.size() - 1)) {
    double term = 0;
    if (!row.has_value_at(field) || !read_double(row.fields[field], mark, term)) continue;
    sum += term;
    terms += term != 0 ? 1 : 0;
  }
  return terms > 1 && std::abs(sum - total) <= kRounding * std::abs(total);
}

/// Whether the last row of a whole table holds nothing but the sums of its columns.
bool ends_with_sums(std::string_view table, const CsvDialect& dialect) {
  const std::vector<SampleRow> rows = sample_rows(table, 0, dialect, table.size());
  for (std::size_t field = 0; field < rows.back().width(); ++field) {
    if (rows.back().is_value[field] && !is_sum_at(field, rows, DecimalMark::Point) &&
        !is_sum_at(field, rows, DecimalMark::Comma)) {
      return false;
    }
  }
  return true;
}

enum class Verdict : std::uint8_t { Data, Doubtful, Footer };

Verdict judge(const SampleRow& row, std::span<const SampleRow> data) {
  if (is_closing_remark(row)) return Verdict::Footer;
  const std::size_t label = std::ranges::find_if(row.fields, is_label) - row.fields.begin();
  if (label == row.width()) {
    const bool is_set_apart =
        row.follows_blank && std::ranges::none_of(data, &SampleRow::follows_blank);
    return is_set_apart && is_bare_sum(row) ? Verdict::Doubtful : Verdict::Data;
  }
  const auto has_label = [&](const SampleRow& other) {
    return label < other.width() && is_label(other.fields[label]);
  };
  if (row.values == 0 || row.values + 1 < row.filled || std::ranges::any_of(data, has_label)) {
    return Verdict::Data;
  }
  const auto differs = [&](const SampleRow& other) {
    return other.has_value_at(label) || other.filled > row.filled;
  };
  return row.follows_blank || std::ranges::all_of(data, differs) ? Verdict::Footer
                                                                 : Verdict::Doubtful;
}

}  // namespace

CsvFooter detect_footer(std::string_view head, std::string_view tail, const CsvDialect& dialect) {
  constexpr std::size_t kMostLines = 3;
  const std::vector<SampleRow> first = sample_rows(head, 0, dialect, kFirstRows);
  const std::vector<SampleRow> last = sample_rows(tail, 0, dialect, tail.size());
  CsvFooter footer;
  std::size_t end = tail.size();
  for (std::size_t count = 1; count <= std::min({kMostLines, last.size(), first.size()}); ++count) {
    const SampleRow& row = last[last.size() - count];
    // A broken record is not among the rows, and must not be counted as one of these lines.
    const std::string_view after = tail.substr(row.next, end - row.next);
    const std::string_view line = trimmed(tail.substr(row.begin, row.next - row.begin));
    if (after.find(dialect.quote) != after.npos || line.find('\n') != line.npos) break;
    // In a short file the footer is among the first rows too.
    Verdict verdict = judge(row, std::span(first).first(first.size() - count));
    if (count == 1 && is_bare_sum(row) && head.ends_with(tail) && ends_with_sums(head, dialect)) {
      verdict = Verdict::Doubtful;
    }
    if (verdict == Verdict::Data || (verdict == Verdict::Doubtful && footer.is_certain)) break;
    footer = {count, std::string(line), verdict == Verdict::Footer};
    if (!footer.is_certain) break;
    end = row.begin;
  }
  return footer;
}

}  // namespace braid
