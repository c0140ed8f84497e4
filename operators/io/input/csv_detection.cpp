#include "operators/io/input/csv_detection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <utility>

#include "core/names.hpp"
#include "core/text/parse.hpp"

namespace braid {
namespace {

constexpr std::size_t kRecordsToCompare = 100;
constexpr std::size_t kMostTitleRows = 40;

/// Whether a field looks like data rather than a name.
bool is_value(std::string_view text) {
  double number = 0;
  const bool has_digit = text.find_first_of("0123456789") != std::string_view::npos;
  return same_name(text, "true") || same_name(text, "false") ||
         (has_digit && (read_double(text, DecimalMark::Point, number) ||
                        read_double(text, DecimalMark::Comma, number) ||
                        date_shape(text, {}) != DateShape::None));
}

struct SampleRow {
  std::vector<std::string_view> fields;  ///< Without quotes and blanks.
  std::size_t begin = 0;
  std::size_t next = 0;
  std::size_t filled = 0;
  std::size_t values = 0;
  bool follows_blank = false;
  bool is_spaced = true;  ///< Every delimiter is followed by a blank.

  bool is_comment() const { return fields[0].starts_with("# "); }
  /// Whether its values are several years in a row, as above the columns of a pivot table.
  bool counts_years() const {
    std::vector<std::int64_t> years;
    for (const std::string_view field : fields) {
      std::int64_t year = 0;
      if (!parse_bigint(field, year)) continue;
      if (year < 1900 || year > 2100 || (!years.empty() && year != years.back() + 1)) return false;
      years.push_back(year);
    }
    return years.size() >= 2 && years.size() == values;
  }
};

/// The first records, read with one delimiter.
class Trial {
 public:
  Trial(std::string_view sample, std::size_t begin, char delimiter, const ReadOptions& options)
      : options_(&options), dialect_{delimiter, options.quote, true}, begin_(begin) {
    read_rows(sample);
    if (rows_.empty()) return;
    find_width();
    header_ = find_header();
  }

  /// The greater, the likelier the delimiter.
  auto score() const {
    std::size_t agreeing = 0;
    double values = 0;
    const std::size_t width = header_ ? rows_[*header_].fields.size() : width_;
    for (std::size_t row = header_.value_or(0); row < rows_.size(); ++row) {
      if (width < 2 || rows_[row].fields.size() != width) continue;
      ++agreeing;
      values += static_cast<double>(rows_[row].values) / width;
    }
    // A lone name above `1,5` and `2,5` heads one column of decimals.
    const bool is_one_column = !header_ && !rows_.empty() && rows_[0].fields.size() == 1 &&
                               rows_[0].values == 0 && width != options_->declared.size();
    if (is_one_column) agreeing = 0;
    return std::tuple(declared_matches_, agreeing, width == options_->declared.size(), values,
                      agreeing > 0 ? width : 0);
  }

  bool splits_rows() const { return std::get<1>(score()) > 0; }

  bool is_one_column_of_values() const {
    return width_ == 1 && options_->declared.size() <= 1 &&
           std::all_of(rows_.begin() + 1, rows_.end(), [](const SampleRow& row) {
             return row.values == 1 || is_null_word(row.fields[0]);
           });
  }

  CsvLayout layout() const {
    CsvLayout layout{dialect_, {}, begin_, begin_};
    if (header_) {
      layout.header_begin = *header_ > 0 ? rows_[*header_].begin : begin_;
      layout.data_begin = rows_[*header_].next;
    }
    if (!options_->declared.empty() && (!header_ || options_->by_position)) {
      for (const ColumnDeclaration& column : options_->declared) {
        layout.names.push_back(column.name.text);
      }
    } else if (header_) {
      layout.names = header_names();
    } else if (!rows_.empty()) {
      for (std::size_t i = 0; i < rows_[0].fields.size(); ++i) {
        layout.names.push_back(unnamed_column(i));
      }
    }
    if (!rows_.empty() && has_trailing_delimiters(layout.names.size())) {
      layout.names.push_back(unnamed_column(layout.names.size()));
    }
    const bool is_spaced =
        width_ > 1 && std::all_of(rows_.begin() + header_.value_or(0), rows_.end(),
                                  [](const SampleRow& row) { return row.is_spaced; });
    layout.dialect.trim = options_->trim.value_or(is_spaced && !options_->by_position);
    layout.may_have_header = !header_ && !options_->header && !options_->declared.empty() &&
                             !rows_.empty() && rows_[0].values == 0;
    layout.dialect.ragged = options_->by_position;
    layout.dialect.width = std::max<std::size_t>(layout.names.size(), 1);
    return layout;
  }

 private:
  void read_rows(std::string_view sample) {
    CsvRecord record;
    bool follows_blank = false;
    for (std::size_t at = begin_; at < sample.size() && rows_.size() < kRecordsToCompare;
         at = record.next) {
      record.scan(sample, at, dialect_);
      if (record.state == CsvRecord::State::Whole) {
        rows_.push_back(describe(record, sample));
        rows_.back().follows_blank = follows_blank;
      }
      follows_blank = record.state == CsvRecord::State::Blank;
    }
  }

  SampleRow describe(const CsvRecord& record, std::string_view sample) const {
    SampleRow row{{}, record.extent.begin, record.next};
    for (const Extent& extent : record.fields) {
      std::string_view field = extent.in(sample);
      if (!row.fields.empty() && !field.empty()) row.is_spaced &= sample[extent.begin - 1] == ' ';
      if (dialect_.quote != 0 && field.starts_with(dialect_.quote)) {
        field = field.substr(1, field.size() - 2);
      }
      field = trimmed(field);
      row.fields.push_back(field);
      row.filled += field.empty() ? 0 : 1;
      row.values += is_value(field) ? 1 : 0;
    }
    return row;
  }

  /// The commonest number of fields; among equals, the greatest.
  void find_width() {
    std::map<std::size_t, std::size_t> counts;
    for (const SampleRow& row : rows_) ++counts[row.fields.size()];
    std::size_t most = 0;
    for (const auto& [width, count] : counts) {
      if (count >= most) std::tie(width_, most) = std::pair(width, count);
    }
  }

  std::optional<std::size_t> find_header() {
    if (options_->header == false) return std::nullopt;
    const bool is_given = options_->header.has_value();
    if (options_->by_position) return is_given ? std::optional<std::size_t>(0) : std::nullopt;
    const std::size_t candidates = options_->skip ? 1 : std::min(rows_.size(), kMostTitleRows);
    if (!options_->declared.empty()) {
      if (const auto named = find_declared_names(candidates)) return named;
      return is_given || contradicts_declarations(rows_[0]) ? std::optional<std::size_t>(0)
                                                            : std::nullopt;
    }
    for (std::size_t row = candidates - 1; row > 0; --row) {
      if (stands_below_titles(row)) return row;
    }
    return is_given || heads_columns() ? std::optional<std::size_t>(0) : std::nullopt;
  }

  /// The row with the most declared names, among those above the data.
  std::optional<std::size_t> find_declared_names(std::size_t candidates) {
    std::set<std::string> declared;
    for (const ColumnDeclaration& column : options_->declared) {
      declared.insert(lower_case(column.name.text));
    }
    std::optional<std::size_t> best;
    for (std::size_t at = 0; at < candidates; ++at) {
      const SampleRow& row = rows_[at];
      const std::size_t matches = std::ranges::count_if(
          row.fields, [&](std::string_view field) { return declared.contains(lower_case(field)); });
      // Only a first row with all the names outweighs what looks like data in it.
      const bool has_all = matches >= declared.size();
      const bool is_credible = at == 0 ? has_all || row.values == 0
                                       : row.values == 0 && (has_all || stands_below_titles(at));
      if (is_credible && matches > declared_matches_) {
        declared_matches_ = matches;
        best = at;
      }
      if (row.values > 0 && row.filled == width_ && width_ > 2) break;
    }
    return best;
  }

  /// Whether a row is all names, where the declarations expect other values.
  bool contradicts_declarations(const SampleRow& row) const {
    const std::size_t count = std::min(row.fields.size(), options_->declared.size());
    for (std::size_t i = 0; i < count && row.values == 0; ++i) {
      const Type type = options_->declared[i].type;
      const std::string_view field = row.fields[i];
      double number = 0;
      if ((type.is_number() || type.id == TypeId::Timestamp) && !is_null_word(field) &&
          !parse_double(field, number) && field.find_first_of("0123456789") != 0) {
        return true;
      }
    }
    return false;
  }

  /// Whether a row is all names, and the rows above it are too sparse to belong to its table.
  bool stands_below_titles(std::size_t at) const {
    const SampleRow& header = rows_[at];
    if (header.values > 0 || header.fields.size() != width_) return false;
    const bool has_values_below = std::any_of(rows_.begin() + at, rows_.end(),
                                              [](const SampleRow& row) { return row.values > 0; });
    if (!has_values_below && !header.follows_blank) return false;
    return std::all_of(rows_.begin(), rows_.begin() + at, [&](const SampleRow& title) {
      if (title.is_comment() && !header.is_comment()) return true;
      return title.filled < header.filled &&
             (header.follows_blank || title.fields.size() != width_ ||
              2 * title.filled <= header.filled);
    });
  }

  /// Whether the first row is all names, or has a name above a column of values.
  bool heads_columns() const {
    const SampleRow& first = rows_[0];
    if (first.values == 0 || (first.counts_years() && !rows_.back().counts_years())) return true;
    for (std::size_t field = 0; field < first.fields.size(); ++field) {
      if (is_null_word(first.fields[field]) || is_value(first.fields[field])) continue;
      std::size_t values = 0;
      for (const SampleRow& row : rows_) {
        values += field < row.fields.size() && is_value(row.fields[field]) ? 1 : 0;
      }
      if (2 * values >= rows_.size()) return true;
    }
    return false;
  }

  /// Whether every row of data has one more field than there are names, and that one is empty.
  bool has_trailing_delimiters(std::size_t names) const {
    const auto data = rows_.begin() + (header_ ? *header_ + 1 : 0);
    return data != rows_.end() && std::all_of(data, rows_.end(), [&](const SampleRow& row) {
             return row.fields.size() == names + 1 && row.fields.back().empty();
           });
  }

  std::vector<std::string> header_names() const {
    std::vector<std::string> names;
    std::set<std::string> taken;
    std::map<std::string, std::size_t> repeats;
    for (const std::string_view field : rows_[*header_].fields) {
      std::string plain;
      for (std::size_t at = 0; at < field.size(); ++at) {
        plain += field[at];
        if (field[at] == dialect_.quote && field.substr(at + 1).starts_with(field[at])) ++at;
      }
      plain = plain.empty() ? unnamed_column(names.size()) : escape_invalid_utf8(plain);
      std::string name = plain;
      while (!taken.insert(name).second) name = fmt::format("{}_{}", plain, ++repeats[plain]);
      names.push_back(std::move(name));
    }
    return names;
  }

  const ReadOptions* options_;
  CsvDialect dialect_;
  std::size_t begin_;
  std::vector<SampleRow> rows_;
  std::size_t width_ = 0;
  std::optional<std::size_t> header_;
  std::size_t declared_matches_ = 0;
};

}  // namespace

CsvLayout detect_csv(std::string_view sample, const ReadOptions& options) {
  // Excel's way to name the delimiter.
  const std::string_view first_line = sample.substr(0, sample.find('\n') + 1);
  if (first_line.starts_with("sep=") && trimmed(first_line.substr(5)).empty() &&
      first_line.size() > 5) {
    CsvLayout layout =
        Trial(sample, first_line.size(), options.delimiter.value_or(sample[4]), options).layout();
    if (layout.header_begin == first_line.size()) layout.header_begin = 0;
    return layout;
  }
  if (options.delimiter) return Trial(sample, 0, *options.delimiter, options).layout();

  Trial best(sample, 0, ',', options);
  for (const char delimiter : {';', '\t', '|'}) {
    if (delimiter == options.quote) continue;
    Trial trial(sample, 0, delimiter, options);
    if (trial.score() > best.score()) best = std::move(trial);
  }
  if (!best.splits_rows()) {
    // In one column of numbers, a comma is a decimal mark.
    Trial column(sample, 0, ';', options);
    if (column.is_one_column_of_values()) return column.layout();
  }
  return best.layout();
}

std::string unnamed_column(std::size_t field) {
  return fmt::format("column{}", field);
}

}  // namespace braid
