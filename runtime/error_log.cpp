#include "runtime/error_log.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "core/names.hpp"
#include "core/saved_state.hpp"
#include "operators/io/descriptor.hpp"

namespace braid {

std::string located_message(const RowError& error) {
  return fmt::format("{}:{}: {}", error.origin, error.line, error.message);
}

std::string error_file_line(const RowError& error) {
  const nlohmann::ordered_json line{{"code", fault_code(error.fault)},
                                    {"message", located_message(error)},
                                    {"origin", error.origin},
                                    {"line", error.line},
                                    {"data", error.data}};
  return line.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

ErrorLog::ErrorLog(const std::string& path, Handler handler) : handler_(std::move(handler)) {
  if (!path.empty()) file_.emplace(path);
}

void ErrorLog::record(const RowError& error, Unclaimed unclaimed) {
  if (file_) {
    file_->write(error_file_line(error));
    ++written_;
  }
  if (handler_) handler_(error);
  const bool is_taken = file_ || handler_;
  if (!is_taken && unclaimed == Unclaimed::Stop) {
    throw RunError(
        fmt::format("{}:{}: error: {} [{}]\n  hint: --errors FILE sets such rows aside and goes on",
                    error.origin, error.line, error.message, fault_code(error.fault)));
  }
  if (!is_taken && first_skipped_.empty()) first_skipped_ = located_message(error);
  count(error);
}

void ErrorLog::announce(const RowError& error,
                        const std::function<void(const std::string&)>& show) {
  constexpr Time kBurst = 20 * kSecond;
  if (file_ || handler_) return;
  const Time now = monotonic_time();
  if (announced_until_ > now) {
    ++unannounced_;
    return;
  }
  announced_until_ = std::max(announced_until_, now - kBurst) + kSecond;
  std::string text = fmt::format("{}:{}: warning: {} [{}]", error.origin, error.line, error.message,
                                 fault_code(error.fault));
  if (const std::size_t count = std::exchange(unannounced_, 0); count > 0) {
    text += fmt::format(
        "\n  hint: {} more were skipped without a message; --errors FILE keeps them all", count);
  }
  show(text);
}

void ErrorLog::save(StateWriter& out) const {
  if (file_) {
    throw ScriptError(
        {},
        fmt::format("the job cannot be saved, as it cannot go back to its place in {}",
                    file_->path()),
        "take the rejected rows with on_rejected");
  }
  out(first_skipped_, counts_.size());
  for (const auto& [fault, count] : counts_) out(fault, count);
}

void ErrorLog::restore(StateReader& in) {
  in(first_skipped_);
  for (std::size_t left = in.take_count(); left > 0; --left) in(counts_[in.take<RowFault>()]);
}

void ErrorLog::flush() {
  if (file_) file_->flush();
}

std::string describe_rejections(const std::map<RowFault, std::size_t>& counts) {
  std::size_t total = 0;
  std::vector<std::string> kinds;
  for (const auto& [fault, count] : counts) {
    total += count;
    kinds.push_back(fmt::format("{} {}", count, fault_code(fault)));
  }
  if (total == 0) return {};
  return fmt::format("braid: {} {} rejected ({})", total, total == 1 ? "row was" : "rows were",
                     list_names(kinds));
}

std::string ErrorLog::summary() const {
  std::string text = describe_rejections(counts_);
  if (written_ > 0) text += fmt::format("; see {}", file_->path());
  if (!first_skipped_.empty()) text += fmt::format("; the first one skipped:\n{}", first_skipped_);
  return text;
}

}  // namespace braid
