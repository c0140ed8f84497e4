#include "runtime/progress.hpp"

#include <algorithm>

namespace braid {
namespace {

void add_source(const Stage& source, Progress& progress) {
  const InputProgress input = static_cast<const Source&>(source.op()).progress();
  progress.rows_read += source.statistics().rows_out;
  progress.bytes_read += input.bytes_read;
  if (!source.is_active()) {
    if (progress.bytes_in_all) *progress.bytes_in_all += input.bytes_read;
    return;
  }
  if (progress.bytes_in_all && input.bytes_in_all) {
    *progress.bytes_in_all += std::max(*input.bytes_in_all, input.bytes_read);
  } else {
    progress.bytes_in_all.reset();
  }
  const bool has_time = source.node().blueprint->outputs()[0].timing.clock == Clock::Time;
  if (has_time && source.time() > kBeforeTime) {
    const Instant time{std::chrono::nanoseconds(source.time())};
    progress.time = std::min(progress.time.value_or(time), time);
  }
}

}  // namespace

Progress progress_of(std::span<const std::unique_ptr<Stage>> stages) {
  Progress progress{.bytes_in_all = 0};
  for (const auto& stage : stages) {
    if (stage->inputs().empty()) add_source(*stage, progress);
    progress.state_rows += stage->held().rows;
    progress.state_bytes += stage->held().bytes;
  }
  return progress;
}

}  // namespace braid
