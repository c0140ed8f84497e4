#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runtime/stage.hpp"

namespace braid {

/// Tells the user which live input holds time back, when results wait for it or state piles up.
///
/// A stall is reported once. A feed that is only slow would stall between any two rows, so the next
/// stall of an input is reported only if it lasts twice as long as the last one that was.
class StallWatch {
 public:
  explicit StallWatch(std::span<const std::unique_ptr<Stage>> stages);

  /// Called several times a second for a source that has nothing to give. `now` is on a monotonic
  /// clock.
  void check(const Stage& source, Time now);

 private:
  static constexpr Time kFirstPatience = 3 * kSecond;

  struct Input {
    Stage* stage;
    /// The stages whose time depends on it, each after those that it reads.
    std::vector<const Stage*> dependants;
    Time time = kNever;
    Time standing_since = kNever;
    std::size_t rows_held_then = 0;
    Time patience = kFirstPatience;
    bool is_reported = false;
  };

  /// What suffers from the input's standing still, in words; empty if nothing does.
  std::string harm_done_by(const Input& input) const;
  bool is_furthest_behind(const Input& input, const Stage& dependant) const;

  std::vector<Input> inputs_;
};

}  // namespace braid
