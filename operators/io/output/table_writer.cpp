#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "operators/io/output/result_writer.hpp"
#include "operators/io/output/terminal_text.hpp"

namespace braid {
namespace {

/// The rows that are measured together before any of them is written.
constexpr std::size_t kPageOfRows = 1000;
/// A longer value is written whole, but does not widen its column for the other rows.
constexpr std::size_t kWidestColumn = 80;

class TableWriter final : public ResultWriter {
 public:
  TableWriter(std::vector<OutputColumn> columns, OutputFile& file)
      : columns_(std::move(columns)), file_(file), widths_(columns_.size()) {
    for (std::size_t c = 0; c < columns_.size(); ++c) add_cell(c, columns_[c].name);
  }

  void add(const Batch& values) override {
    for (std::size_t row = 0; row < values.rows; ++row) {
      for (std::size_t c = 0; c < columns_.size(); ++c) add_value(c, values.columns[c], row);
      if (++rows_ % kPageOfRows == 0) write_page();
    }
  }

  /// The heading waits for the first rows, which decide its widths.
  void flush() override {
    if (rows_ > 0) write_page();
  }

  void finish() override {
    write_page();
    file_.write_text(fmt::format("({} {})\n", rows_, rows_ == 1 ? "row" : "rows"));
  }

  StateSize state() const override {
    return {cells_.size() / columns_.size(), text_.size() + cells_.size() * sizeof(Cell)};
  }

 private:
  struct Cell {
    std::size_t offset;  ///< In text_.
    std::size_t bytes;
    std::size_t width;
  };

  void add_value(std::size_t c, const Column& column, std::size_t row) {
    const Type type = columns_[c].type;
    if (column.is_null(row) || type.id == TypeId::Null) {
      add_cell(c, columns_[c].is_row_time ? "" : "NULL");
    } else if (type.id == TypeId::String) {
      add_cell(c, column.values<StringRef>()[row].view());
    } else {
      char text[kMaxValueChars];
      add_cell(c, {text, format_plain(type, column, row, text)});
    }
  }

  void add_cell(std::size_t c, std::string_view text) {
    const std::size_t offset = text_.size();
    const std::size_t width = append_printable(text, text_);
    cells_.push_back({offset, text_.size() - offset, width});
    widths_[c] = std::max(widths_[c], std::min(width, kWidestColumn));
  }

  void write_page() {
    std::string page;
    for (std::size_t first = 0; first < cells_.size(); first += columns_.size()) {
      append_line(&cells_[first], page);
      if (!std::exchange(heading_written_, true)) append_rule(page);
    }
    cells_.clear();
    text_.clear();
    file_.write_text(page);
  }

  void append_line(const Cell* cells, std::string& page) const {
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      const std::size_t padding = widths_[c] - std::min(widths_[c], cells[c].width);
      const std::size_t before = columns_[c].type.is_number() ? padding : 0;
      page += c == 0 ? "" : " │ ";
      page.append(before, ' ');
      page.append(text_, cells[c].offset, cells[c].bytes);
      page.append(padding - before, ' ');
    }
    page.erase(page.find_last_not_of(' ') + 1);
    page += '\n';
  }

  void append_rule(std::string& page) const {
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      page += c == 0 ? "" : "─┼─";
      for (std::size_t i = 0; i < widths_[c]; ++i) page += "─";
    }
    page += '\n';
  }

  std::vector<OutputColumn> columns_;
  OutputFile& file_;
  std::vector<std::size_t> widths_;
  std::vector<Cell> cells_;  ///< Not yet written, row after row.
  std::string text_;
  std::size_t rows_ = 0;
  bool heading_written_ = false;
};

}  // namespace

std::unique_ptr<ResultWriter> make_table_writer(std::vector<OutputColumn> columns,
                                                OutputFile& file) {
  return std::make_unique<TableWriter>(std::move(columns), file);
}

}  // namespace braid
