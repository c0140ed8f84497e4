#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/prepared_plan.hpp"

namespace braid {

/// The envelope of a job's state: a mark, the format's version, hashes of the program and of its
/// plan, `now`, the state itself, and a checksum of all that.
class SavedJob {
 public:
  static std::string seal(const PreparedPlan& prepared, std::string_view state);

  /// Refuses bytes that are damaged, or that another program saved.
  SavedJob(std::string_view bytes, const Program& program);

  /// Refuses a plan that the state does not fit.
  void check_plan(const Plan& plan) const;

  Time now() const { return now_; }
  std::string_view state() const { return state_; }

 private:
  std::uint64_t plan_hash_ = 0;
  Time now_ = 0;
  std::string_view state_;
};

}  // namespace braid
