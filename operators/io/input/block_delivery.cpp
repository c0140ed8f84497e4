#include "operators/io/input/block_delivery.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "operators/io/input/row_times.hpp"
#include "operators/io/input/source_run.hpp"

namespace braid {
namespace {

/// The unit in which a number of ticks is a date of this century, if there is one.
std::optional<std::pair<std::string_view, Time>> likely_unit(std::int64_t ticks) {
  constexpr Time kYear2001 = 1'000'000'000 * kSecond;
  constexpr Time kYear2100 = 4'102'444'800 * kSecond;
  constexpr std::pair<std::string_view, Time> kUnits[] = {
      {"s", kSecond}, {"ms", kMillisecond}, {"us", kMicrosecond}, {"ns", kNanosecond}};
  for (const auto& unit : kUnits) {
    if (ticks >= kYear2001 / unit.second && ticks < kYear2100 / unit.second) return unit;
  }
  return std::nullopt;
}

}  // namespace

RowReader::RowReader(const SourcePlan& plan, std::vector<InputColumn> columns,
                     const OpenInput& input, Context& context, std::size_t block_bytes)
    : bytes_(input.bytes),
      builder_(plan, std::move(columns), input, context.demand()),
      blocks_(
          input, builder_.splitter(input),
          [this](Records& records) -> std::any { return builder_.build(records); }, context.tasks(),
          block_bytes) {}

std::int64_t BlockDelivery::Block::line_of(Extent extent) const {
  return line + std::count(text.data() + counted, text.data() + extent.begin, '\n');
}

BlockDelivery::BlockDelivery(const SourcePlan& plan, Context& context)
    : plan_(plan), context_(context), timeline_(plan, context) {}

bool BlockDelivery::is_done() const {
  return block_.next_row == block_.rows.batch.rows &&
         block_.next_rejection == block_.rows.rejections.size();
}

void BlockDelivery::take(BlockReader::Block block, const std::string& origin) {
  origin_ = origin;
  block_ = {std::move(block.text), std::any_cast<BlockRows&&>(std::move(block.result))};
  block_.line = block.first_line;

  const BlockRows& rows = block_.rows;
  if (nulled_ == 0 && rows.nulled > 0) {
    first_nulled_ = fmt::format("{}:{}: {}", origin_, block_.line_of(rows.first_nulled.extent),
                                rows.first_nulled.message);
  }
  nulled_ += rows.nulled;
  empty_intervals_ += rows.empty_intervals;
  if (rows.batch.rows > 0 && !std::exchange(has_rows_, true)) check_unit(rows.batch);
}

void BlockDelivery::deliver() {
  const BlockRows& rows = block_.rows;
  std::size_t& next = block_.next_row;
  std::size_t end = std::min(rows.batch.rows, next + context_.batch_rows());
  if (block_.next_rejection < rows.rejections.size()) {
    const Rejection& rejection = rows.rejections[block_.next_rejection];
    if (rejection.row == next) {
      ++block_.next_rejection;
      return reject({rejection.fault, rejection.message}, rejection.extent);
    }
    end = std::min(end, rejection.row);
  }
  const std::size_t admitted = timeline_.admit(rows.batch.slice(next, end - next), rows.is_sorted);
  next += admitted;
  if (admitted > 0) return;
  const std::size_t row = next++;
  reject(timeline_.refusal(rows.batch.starts()[row]), rows.extents[row]);
}

void BlockDelivery::reject(RowError error, Extent extent) {
  block_.line = block_.line_of(extent);
  block_.counted = extent.begin;
  error.origin = origin_;
  error.line = block_.line;
  error.data = escape_invalid_utf8(extent.in(block_.text.view()));
  error.time = timeline_.now();
  reject_source_row(std::move(error), plan_.options.on_error, context_);
}

void BlockDelivery::check_unit(const Batch& first) const {
  const Time tick = plan_.schema.timing.written_as.tick;
  if (!plan_.time || tick == 0) return;
  const std::int64_t ticks = first.starts()[0] / tick;
  const auto likely = likely_unit(ticks);
  if (!likely || likely->second == tick) return;
  context_.warn(fmt::format(
      "{}: column {} is read in units of {}, but {} looks like a time in {}; set unit = '{}'",
      origin_, plan_.columns[*plan_.time].name, describe_duration(tick), ticks, likely->first,
      likely->first));
}

void BlockDelivery::report_first_nulled() {
  if (nulled_ == 0 || std::exchange(has_reported_nulled_, true)) return;
  context_.warn("bad values become NULL; the first was at " + first_nulled_);
}

void BlockDelivery::finish() {
  if (const std::size_t count = std::exchange(nulled_, 0); count > 0) {
    context_.warn(fmt::format("{} bad value{} became NULL; the first was at {}", count,
                              count == 1 ? "" : "s", first_nulled_));
  }
  if (const std::size_t count = std::exchange(empty_intervals_, 0); count > 0) {
    context_.warn(describe_empty_intervals(plan_, count));
  }
  timeline_.drain();
}

}  // namespace braid
