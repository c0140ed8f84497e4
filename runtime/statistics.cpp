#include "runtime/statistics.hpp"

#include <nlohmann/json.hpp>

namespace braid {

std::string statistics_as_json(std::span<const std::unique_ptr<Stage>> stages,
                               std::chrono::steady_clock::duration elapsed) {
  using Seconds = std::chrono::duration<double>;
  auto operators = nlohmann::ordered_json::array();
  for (const auto& stage : stages) {
    const StageStatistics& statistics = stage->statistics();
    operators.push_back({{"id", operators.size() + 1},
                         {"operator", stage->node().descriptor->name},
                         {"name", stage->node().name},
                         {"rows_in", statistics.rows_in},
                         {"rows_out", statistics.rows_out},
                         {"rows_rejected", statistics.rows_rejected},
                         {"seconds", Seconds(statistics.time).count()},
                         {"shards", statistics.shards},
                         {"peak_state_rows", statistics.peak.rows},
                         {"peak_state_bytes", statistics.peak.bytes}});
  }
  const nlohmann::ordered_json document{{"seconds", Seconds(elapsed).count()},
                                        {"operators", std::move(operators)}};
  return document.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

}  // namespace braid
