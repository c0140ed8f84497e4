#include "operators/join/unsettled_rows.hpp"

namespace braid {

void EarliestStart::add(const JoinState& state, RowNumber first) {
  for (RowNumber row = first; row < state.end(); ++row) {
    while (!rows_.empty() && rows_.back().start >= state[row].start) rows_.pop_back();
    rows_.push_back({state.serial_of(row), state[row].start});
  }
}

void EarliestStart::remove_before(RowNumber serial) {
  while (!rows_.empty() && rows_.front().serial < serial) rows_.pop_front();
}

void HastenedRows::take_unmatched(JoinState& state, Time horizon, std::vector<RowNumber>& due) {
  const auto unsettled_row = [&](RowNumber serial) {
    const RowNumber row = state.find(serial);
    return row >= state.cursors.settled && !state.has_matched(row) ? row : RowStore::kNoRow;
  };
  for (const RowNumber serial : state.take_hastened()) {
    const RowNumber row = unsettled_row(serial);
    if (row != RowStore::kNoRow) rows_.emplace(state[row].until, serial);
  }
  std::vector<Row> not_probed;
  for (; !rows_.empty() && rows_.top().first <= horizon; rows_.pop()) {
    const RowNumber row = unsettled_row(rows_.top().second);
    if (row >= state.cursors.probed) {
      not_probed.push_back(rows_.top());
    } else if (row != RowStore::kNoRow) {
      due.push_back(row);
      state.set_matched(row);
    }
  }
  for (const Row& row : not_probed) rows_.push(row);
}

}  // namespace braid
