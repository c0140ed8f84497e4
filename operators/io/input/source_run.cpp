#include "operators/io/input/source_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "operators/io/input/inference.hpp"
#include "operators/io/input/row_builder.hpp"
#include "operators/io/input/row_times.hpp"
#include "operators/io/input/timeline.hpp"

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

/// A block whose rows are being handed on.
struct Delivery {
  PaddedText text;
  BlockRows rows;
  std::size_t next_row = 0;
  std::size_t next_rejection = 0;
  /// A place in the text and its line. Errors come in order, so no line is counted twice.
  std::size_t counted = 0;
  std::int64_t line = 0;

  bool is_done() const {
    return next_row == rows.batch.rows && next_rejection == rows.rejections.size();
  }
  std::int64_t line_of(Extent extent) const {
    return line + std::count(text.data() + counted, text.data() + extent.begin, '\n');
  }
};

class SourceRun final : public Source {
 public:
  SourceRun(const SourcePlan& plan, Context& context, std::size_t block_bytes)
      : plan_(plan), context_(context), block_bytes_(block_bytes), timeline_(plan, context) {
    for (const std::string& path : plan.paths)
      offsets_.push_back(offsets_.back() + stored_size(path));
  }

  std::optional<Wait> read() override {
    while (delivery_.is_done()) {
      if (reader_ && reader_->has_ended()) reader_.reset();
      if (!reader_ && next_path_ == plan_.paths.size()) {
        report_counts();
        timeline_.drain();
        return std::nullopt;
      }
      if ((!reader_ && !open_next()) || (!take_block() && !reader_->has_ended())) {
        return Wait{plan_.pipe->live_descriptor(), timeline_.wait()};
      }
    }
    deliver();
    return std::nullopt;
  }

  StateSize state() const override { return timeline_.state(); }

  InputProgress progress() const override {
    if (plan_.is_live) return {plan_.pipe->stored_bytes_read()};
    return {reader_ ? offsets_[next_path_ - 1] + bytes_->stored_bytes_read() : offsets_[next_path_],
            offsets_.back()};
  }

 private:
  /// False if a live input has not yet sent enough to tell its layout.
  bool open_next() {
    const std::string& path = plan_.paths[next_path_];
    std::optional<OpenInput> input = plan_.opened_pipe;
    if (!plan_.is_live) input = open_file(path, plan_.options.read);
    if (!input) input = open_input(plan_.pipe, path, plan_.options.read);
    if (!input) return false;

    std::vector<InputColumn> columns = plan_.columns;
    if (plan_.is_live) {
      for (const std::string& warning : input->warnings) context_.warn(warning);
      if (!plan_.opened_pipe) learn_spellings(*input, columns);
    }
    ++next_path_;
    name_ = input->name;
    bytes_ = input->bytes;
    builder_.emplace(plan_, std::move(columns), *input, context_.demand());
    reader_.emplace(
        *input, builder_->splitter(*input),
        [this](Records& records) -> std::any { return builder_->build(records); }, context_.tasks(),
        block_bytes_);
    return true;
  }

  bool take_block() {
    delivery_ = {};
    std::optional<BlockReader::Block> block = reader_->next();
    if (!block) return false;
    delivery_.text = std::move(block->text);
    delivery_.rows = std::any_cast<BlockRows&&>(std::move(block->result));
    delivery_.line = block->first_line;

    const BlockRows& rows = delivery_.rows;
    if (nulled_ == 0 && rows.nulled > 0) {
      first_nulled_ = fmt::format("{}:{}: {}", name_, delivery_.line_of(rows.first_nulled.extent),
                                  rows.first_nulled.message);
    }
    nulled_ += rows.nulled;
    empty_intervals_ += rows.empty_intervals;
    if (rows.batch.rows > 0 && !std::exchange(has_rows_, true)) check_unit(rows.batch);
    return true;
  }

  /// Hands on a batch of rows, or one rejection.
  void deliver() {
    const BlockRows& rows = delivery_.rows;
    std::size_t& next = delivery_.next_row;
    std::size_t end = std::min(rows.batch.rows, next + context_.batch_rows());
    if (delivery_.next_rejection < rows.rejections.size()) {
      const Rejection& rejection = rows.rejections[delivery_.next_rejection];
      if (rejection.row == next) {
        ++delivery_.next_rejection;
        return reject({rejection.fault, rejection.message}, rejection.extent);
      }
      end = std::min(end, rejection.row);
    }
    const std::size_t admitted =
        timeline_.admit(rows.batch.slice(next, end - next), rows.is_sorted);
    next += admitted;
    if (admitted > 0) return;
    const std::size_t row = next++;
    reject(timeline_.refusal(rows.batch.starts()[row]), rows.extents[row]);
  }

  void reject(RowError error, Extent extent) {
    delivery_.line = delivery_.line_of(extent);
    delivery_.counted = extent.begin;
    error.origin = name_;
    error.line = delivery_.line;
    error.data = escape_invalid_utf8(extent.in(delivery_.text.view()));
    error.time = timeline_.now();
    reject_source_row(std::move(error), plan_.options.on_error, context_);
  }

  void check_unit(const Batch& first) const {
    const Time tick = plan_.schema.timing.written_as.tick;
    if (!plan_.time || tick == 0) return;
    const std::int64_t ticks = first.starts()[0] / tick;
    const auto likely = likely_unit(ticks);
    if (!likely || likely->second == tick) return;
    context_.warn(fmt::format(
        "{}: column {} is read in units of {}, but {} looks like a time in {}; set unit = '{}'",
        name_, plan_.columns[*plan_.time].name, describe_duration(tick), ticks, likely->first,
        likely->first));
  }

  void report_counts() {
    if (const std::size_t count = std::exchange(nulled_, 0); count > 0) {
      context_.warn(fmt::format("{} bad value{} became NULL; the first was at {}", count,
                                count == 1 ? "" : "s", first_nulled_));
    }
    if (const std::size_t count = std::exchange(empty_intervals_, 0); count > 0) {
      context_.warn(describe_empty_intervals(plan_, count));
    }
  }

  const SourcePlan& plan_;
  Context& context_;
  std::size_t block_bytes_;
  InputTimeline timeline_;

  std::size_t next_path_ = 0;
  std::vector<std::uint64_t> offsets_{0};  ///< Of each file and of the end, in stored bytes.
  std::string name_;
  BytesPtr bytes_;
  std::optional<RowBuilder> builder_;
  std::optional<BlockReader> reader_;  ///< After the builder, which its tasks use.
  Delivery delivery_;

  bool has_rows_ = false;
  std::size_t nulled_ = 0;
  std::string first_nulled_;
  std::size_t empty_intervals_ = 0;
};

}  // namespace

void reject_source_row(RowError error, OnError policy, Context& context) {
  if (policy == OnError::Stop) {
    throw input_error(error.origin, fmt::format("{} [{}]", error.message, fault_code(error.fault)),
                      error.line);
  }
  context.reject(std::move(error), policy == OnError::Skip ? Unclaimed::Skip : Unclaimed::Stop);
}

std::unique_ptr<Source> run_source(const SourcePlan& plan, Context& context,
                                   std::size_t block_bytes) {
  return std::make_unique<SourceRun>(plan, context, block_bytes);
}

}  // namespace braid
