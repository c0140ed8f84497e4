#include <fmt/core.h>

#include <algorithm>

#include "core/names.hpp"
#include "runtime/job_state.hpp"
#include "runtime/public_columns.hpp"

namespace braid {
namespace {

using detail::Backstage;
using detail::JobState;
using detail::refuse_call;

/// Leaves room for the starts that an input without a time column gives its rows afterwards.
constexpr Instant kLastAdvance = Instant::max() - std::chrono::days(1);

void check_columns(const JobState::Input& input, std::span<const ColumnView> columns) {
  const Schema& schema = input.source->plan().schema;
  if (columns.size() != schema.size()) {
    refuse_call(
        fmt::format("{} has {} columns, not {}", input.name(), schema.size(), columns.size()),
        "push " + list_names(schema.output_names()));
  }
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const Field& field = schema[i];
    if (!fits(columns[i].type(), field.type.id)) {
      refuse_call(fmt::format("column {} of {} is {}, not {}", field.name, input.name(),
                              type_name(field.type.id), name_of(columns[i].type())),
                  "convert the value, or declare the column with that type");
    }
    if (columns[i].size() != columns[0].size()) {
      refuse_call(fmt::format("column {} of {} has {} rows, but column {} has {}", field.name,
                              input.name(), columns[i].size(), schema[0].name, columns[0].size()),
                  "push columns of one length");
    }
  }
}

void add_rows(PushedSource& source, std::span<const ColumnView> columns, std::size_t first,
              std::size_t count) {
  Batch batch{count, std::vector<Column>(columns.size())};
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (!source.reads(i)) continue;
    batch.columns[i] = Column(source.plan().schema[i].type.id, count);
    copy_values(columns[i], first, count, batch.columns[i], 0);
  }
  source.add(std::move(batch), [&](std::size_t row) {
    std::string text;
    for (const ColumnView& column : columns) {
      text += (&column == columns.data() ? "" : ",") + column.to_string(first + row);
    }
    return text;
  });
}

}  // namespace

Job::Job(std::shared_ptr<JobState> state) : state_(std::move(state)) {}
Job::Job(Job&&) noexcept = default;
Job& Job::operator=(Job&&) noexcept = default;
Job::~Job() = default;

void Job::push(std::string_view input, std::span<const Datum> row) {
  std::vector<ColumnView> columns;
  columns.reserve(row.size());
  for (const Datum& value : row) columns.push_back(value.column());
  push_columns(input, columns);
}

void Job::push_columns(std::string_view input, std::span<const ColumnView> columns) {
  const JobState::Call job(*this);
  const JobState::Input& open = job->open_input(input);
  if (job->prepared().element_inputs.contains(open.name())) {
    refuse_call(fmt::format("{} takes elements, not columns", open.name()),
                "push through its PushedStream");
  }
  check_columns(open, columns);
  job->feed(open, [&] {
    const std::size_t rows = columns[0].size();
    for (std::size_t first = 0; first < rows && open.stage->is_active();) {
      const std::size_t count = std::min(open.source->batch_rows(), rows - first);
      add_rows(*open.source, columns, first, count);
      first += count;
    }
  });
}

void Job::advance(std::string_view input, Instant time) {
  const JobState::Call job(*this);
  const JobState::Input& open = job->open_input(input);
  if (open.stage->is_table() || time >= kLastAdvance) {
    refuse_call(open.stage->is_table()
                    ? fmt::format("{} is a table, and has no time to advance", open.name())
                    : fmt::format("{} cannot advance to the end of time", open.name()),
                "finish it instead");
  }
  job->feed(open, [&] { open.source->promise(time.time_since_epoch().count()); });
}

void Job::poll() {
  JobState::Call {
    *this
    } -> poll();
}

void Job::finish(std::string_view input) {
  JobState::Call {
    *this
    } -> finish(input);
}

void Job::finish() {
  JobState::Call {
    *this
    } -> finish();
}

void Job::cancel() noexcept {
  if (state_) state_->cancel();
}

bool Job::is_running() const {
  return state_ && state_->is_running();
}

std::string Job::save() {
  return JobState::Call {
    *this
    } -> save();
}

std::string Job::explain(Notation notation) const {
  return Backstage::state_of(*this)->prepared().explain(notation);
}

void Job::visit_statistics(const std::function<void(const OperatorStatistics&)>& visit) const {
  const auto state = Backstage::state_of(*this);
  std::size_t id = 0;
  for (const auto& stage : state->stages()) {
    const StageStatistics& counts = stage->statistics();
    visit({++id, stage->node().descriptor->name, stage->node().name, counts.rows_in,
           counts.rows_out, counts.rows_rejected, counts.time, stage->held().rows,
           stage->held().bytes, counts.peak.rows, counts.peak.bytes});
  }
}

}  // namespace braid
