#include "runtime/error_log.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "core/names.hpp"

namespace braid {

std::string located_message(const RowError& error) {
  return fmt::format("{}:{}: {}", error.origin, error.line, error.message);
}

ErrorLog::ErrorLog(const std::string& path) {
  if (!path.empty()) file_.emplace(path);
}

void ErrorLog::record(const RowError& error, Unclaimed unclaimed) {
  if (file_) {
    const nlohmann::ordered_json line{{"code", fault_code(error.fault)},
                                      {"message", located_message(error)},
                                      {"origin", error.origin},
                                      {"line", error.line},
                                      {"data", error.data}};
    file_->write(line.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
    ++written_;
  } else if (unclaimed == Unclaimed::Stop) {
    throw RunError(
        fmt::format("{}:{}: error: {} [{}]\n  hint: --errors FILE sets such rows aside and goes on",
                    error.origin, error.line, error.message, fault_code(error.fault)));
  } else if (first_skipped_.empty()) {
    first_skipped_ = located_message(error);
  }
  count(error);
}

void ErrorLog::flush() {
  if (file_) file_->flush();
}

std::string ErrorLog::summary() const {
  std::size_t total = 0;
  std::vector<std::string> kinds;
  for (const auto& [fault, count] : counts_) {
    total += count;
    kinds.push_back(fmt::format("{} {}", count, fault_code(fault)));
  }
  if (total == 0) return {};
  std::string text = fmt::format("braid: {} {} rejected ({})", total,
                                 total == 1 ? "row was" : "rows were", list_names(kinds));
  if (written_ > 0) text += fmt::format("; see {}", file_->path());
  if (!first_skipped_.empty()) text += fmt::format("; the first one skipped:\n{}", first_skipped_);
  return text;
}

}  // namespace braid
