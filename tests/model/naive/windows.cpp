#include "tests/model/naive/windows.hpp"

namespace braid::model {

namespace {

/// When the rows that nothing displaces end.
Time closing_time(const Rows& rows, const CountWindow& window) {
  return window.drains && !rows.empty() ? rows.back().start + 1 : kForever;
}

}  // namespace

Rows time_window(Rows rows, Time size, Time advance) {
  for (Row& row : rows) row.end = round_down(row.start, advance) + size;
  return settle(std::move(rows));
}

Rows sliding_time_window(Rows rows, Time size, Time slide) {
  for (Row& row : rows) {
    const Time end = round_down(row.start, slide) + slide;
    row.start = row.start < end - size ? end : end - size;
    row.end = end;
  }
  return settle(std::move(rows));
}

Rows time_batches(Rows rows, Time size, Time slide) {
  for (Row& row : rows) {
    row.end = round_down(row.start + size, slide) + slide;
    row.start = round_down(row.start, slide) + slide;
  }
  return settle(std::move(rows));
}

Rows unbounded_window(Rows rows) {
  for (Row& row : rows) row.end = kForever;
  return rows;
}

std::vector<Time> displacements(const Rows& rows, const CountWindow& window) {
  std::vector<Time> times(rows.size(), closing_time(rows, window));
  for (const auto& [key, group] : groups_of(rows, window.partition)) {
    for (std::size_t i = 0; i < group.size(); ++i) {
      const std::size_t successor = i / window.advance * window.advance + window.size;
      if (successor < group.size()) times[group[i]] = rows[group[successor]].start;
    }
  }
  return times;
}

Rows element_window(Rows rows, const CountWindow& window) {
  const std::vector<Time> ends = displacements(rows, window);
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i].end = ends[i];
  return settle(std::move(rows));
}

Rows count_batches(Rows rows, const CountWindow& window) {
  const Time closing = closing_time(rows, window);
  for (const auto& [key, group] : groups_of(rows, window.partition)) {
    // When each chunk is full. The last is the unfinished one, which may have no rows.
    std::vector<Time> full;
    for (std::size_t last = window.size - 1; last < group.size(); last += window.size) {
      full.push_back(rows[group[last]].start);
    }
    full.push_back(closing);
    full.push_back(kForever);

    for (std::size_t i = 0; i < group.size(); ++i) {
      rows[group[i]].start = full[i / window.size];
      rows[group[i]].end = full[i / window.size + 1];
    }
  }
  return settle(std::move(rows));
}

}  // namespace braid::model
