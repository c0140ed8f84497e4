#include "tests/model/naive/aggregates.hpp"

#include <algorithm>
#include <numeric>
#include <set>

namespace braid::model {

namespace {

/// The aggregate's operands without the NULLs, sorted.
std::vector<double> operands(const Aggregate& aggregate, const Members& rows) {
  std::vector<double> numbers;
  for (const Row* row : rows) {
    if (const Value& value = row->values[aggregate.column]) numbers.push_back(*value);
  }
  std::sort(numbers.begin(), numbers.end());
  if (aggregate.distinct) numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  return numbers;
}

Value compute(const Aggregate& aggregate, Members rows) {
  if (aggregate.filter) {
    std::erase_if(rows, [&](const Row* row) { return !is_true(aggregate.filter(row->values)); });
  }
  const std::vector<double> numbers = operands(aggregate, rows);
  const std::size_t count = numbers.size();
  const double sum = std::accumulate(numbers.begin(), numbers.end(), 0.0);
  const Value null;
  switch (aggregate.statistic) {
    case Statistic::CountRows:
      return rows.size();
    case Statistic::Count:
      return count;
    case Statistic::Sum:
      return count == 0 ? null : sum;
    case Statistic::Average:
      return count == 0 ? null : sum / count;
    case Statistic::Minimum:
      return count == 0 ? null : numbers.front();
    case Statistic::Maximum:
      return count == 0 ? null : numbers.back();
    case Statistic::Median:
      return count == 0 ? null : (numbers[(count - 1) / 2] + numbers[count / 2]) / 2;
    case Statistic::First:
      return rows.empty() ? null : rows.front()->values[aggregate.column];
    case Statistic::Last:
      return rows.empty() ? null : rows.back()->values[aggregate.column];
  }
  return null;
}

Values summary(const Grouping& grouping, const Members& rows) {
  Values values = pick(rows.front()->values, grouping.key);
  for (const Aggregate& aggregate : grouping.aggregates) values.push_back(compute(aggregate, rows));
  return values;
}

Time time_of(const Row& row, std::optional<std::size_t> column) {
  if (!column) return row.start;
  const Value& time = row.values[*column];
  if (!time) throw Unsuitable("a window function reads a NULL time");
  return static_cast<Time>(*time);
}

void append_window(Row& row, Time start, Time end) {
  row.values.emplace_back(start);
  row.values.emplace_back(end);
}

}  // namespace

void for_each_piece(const Rows& rows, const Positions& members,
                    const std::function<void(Time, Time, const Members&)>& visit) {
  std::set<Time> cuts{kForever};
  for (const std::size_t i : members) cuts.insert({rows[i].start, rows[i].end});

  Members valid;
  auto next = members.begin();
  std::size_t steps = 0;
  for (auto cut = cuts.begin(); *cut != kForever; ++cut) {
    std::erase_if(valid, [&](const Row* row) { return row->end == *cut; });
    for (; next != members.end() && rows[*next].start == *cut; ++next) {
      valid.push_back(&rows[*next]);
    }
    limit_steps(steps += 4 * valid.size());
    visit(*cut, *std::next(cut), valid);
  }
}

Rows aggregate_over_intervals(const Rows& rows, const Grouping& grouping, bool only_final) {
  Rows results;
  for (const auto& [key, group] : groups_of(rows, grouping.key)) {
    Rows pieces;
    for_each_piece(rows, group, [&](Time start, Time end, const Members& valid) {
      if (!valid.empty()) pieces.push_back({summary(grouping, valid), start, end});
    });
    results.insert(results.end(), only_final ? pieces.end() - 1 : pieces.begin(), pieces.end());
  }
  return settle(std::move(results));
}

Rows hop(const Rows& rows, std::optional<std::size_t> column, Time slide, Time size, Time offset) {
  Rows copies;
  for (const Row& row : rows) {
    const Time time = time_of(row, column);
    const Time latest = round_down(time - offset, slide) + offset;
    for (Time start = latest; start + size > time; start -= slide) {
      append_window(copies.emplace_back(row), start, start + size);
    }
    limit_rows(copies.size());
  }
  return copies;
}

Rows sessions(Rows rows, std::optional<std::size_t> column, const Positions& partition, Time gap) {
  for (const auto& [key, group] : groups_of(rows, partition)) {
    std::set<Time> times;
    for (const std::size_t i : group) times.insert(time_of(rows[i], column));

    std::map<Time, Time> end_by_start;
    for (const Time time : times) {
      const bool goes_on = !end_by_start.empty() && time < end_by_start.rbegin()->second;
      end_by_start[goes_on ? end_by_start.rbegin()->first : time] = time + gap;
    }
    for (const std::size_t i : group) {
      const auto [start, end] = *std::prev(end_by_start.upper_bound(time_of(rows[i], column)));
      append_window(rows[i], start, end);
    }
  }
  return rows;
}

Rows aggregate_per_window(const Rows& rows, const Grouping& grouping) {
  Rows results;
  for (const auto& [key, group] : groups_of(rows, grouping.key)) {
    Members members;
    for (const std::size_t i : group) members.push_back(&rows[i]);
    const auto window_end = static_cast<Time>(members.front()->values.back().value_or(0));
    results.push_back({summary(grouping, members), window_end, kForever});
  }
  return settle(std::move(results));
}

}  // namespace braid::model
