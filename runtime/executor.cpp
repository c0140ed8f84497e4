#include "runtime/executor.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "planner/explain.hpp"
#include "runtime/scheduler.hpp"
#include "runtime/statistics.hpp"

namespace braid {
namespace {

class Execution {
 public:
  Execution(const Plan& plan, const RunSettings& settings)
      : errors_(settings.errors_file),
        state_{plan.environment().tasks, errors_, settings.on_message, settings.batch_rows,
               settings.max_memory} {
    if (!settings.stats_file.empty()) stats_file_.emplace(settings.stats_file);
    std::vector<Stage*> stage_of(plan.size());
    for (const NodeId node : plan.in_order()) {
      stage_of[node] = stages_.emplace_back(std::make_unique<Stage>(plan, node, state_)).get();
      for (const Stream input : plan.inputs(node)) {
        stage_of[node]->read_from(*stage_of[input.node], input.port);
      }
    }
  }

  void run(const StopSignal& stop, bool rehearse_recovery) {
    // Sinks start last, so that an input that cannot be opened leaves the old output alone.
    for (const bool sinks : {false, true}) {
      for (const auto& stage : stages_) {
        if (stage->links().empty() == sinks) stage->start();
      }
    }
    Scheduler scheduler(stages_, stop);
    const std::function<void()> before_waiting = [this] { flush(); };
    try {
      while (!stop.is_raised() && scheduler.step(before_waiting)) {
        if (rehearse_recovery) replace_operators();
      }
    } catch (const MemoryLimitPassed&) {
      throw RunError(memory_message());
    }
  }

  void conclude() {
    flush();
    if (stats_file_) {
      stats_file_->write(statistics_as_json(stages_, std::chrono::steady_clock::now() - started_));
      stats_file_->flush();
    }
    if (const std::string summary = errors_.summary(); !summary.empty()) state_.on_message(summary);
  }

 private:
  void flush() {
    for (const auto& stage : stages_) stage->flush();
    errors_.flush();
  }

  void replace_operators() {
    for (const auto& stage : stages_) {
      if (stage->is_active() && !stage->inputs().empty() && !stage->links().empty())
        stage->rehearse_recovery();
    }
  }

  std::string memory_message() const {
    const auto largest = std::max_element(
        stages_.begin(), stages_.end(),
        [](const auto& a, const auto& b) { return a->held().bytes < b->held().bytes; });
    const Node& node = (*largest)->node();
    std::string remedy;
    for (const Detail& detail : node.blueprint->describe(node.demands)) {
      if (detail.label == "state") remedy += fmt::format("its state is {}; ", detail.text);
    }
    constexpr double kMebibyte = 1 << 20;
    return render_diagnostic(
        "error", node.span,
        fmt::format("the run needs more than --max-memory: #{} {} holds {} rows in {:.1f} MiB",
                    largest - stages_.begin() + 1, node_title(node), (*largest)->held().rows,
                    static_cast<double>((*largest)->held().bytes) / kMebibyte),
        remedy + "give it a window or a tighter time bound, or raise --max-memory");
  }

  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  ErrorLog errors_;
  std::optional<ReportFile> stats_file_;
  RunState state_;
  std::vector<std::unique_ptr<Stage>> stages_;
};

}  // namespace

void execute(const Plan& plan, const RunSettings& settings, const StopSignal& stop) {
  Execution execution(plan, settings);
  try {
    execution.run(stop, settings.rehearse_recovery);
  } catch (const RunError& failure) {
    try {
      execution.conclude();
    } catch (const RunError& second) {
      if (std::string_view(second.what()) != failure.what()) settings.on_message(second.what());
    }
    throw;
  }
  execution.conclude();
}

}  // namespace braid
