#pragma once

#include <cstddef>

#include "core/operator.hpp"

namespace braid {

/// The part of a Context that tells an operator which can spill when it has to.
class MemoryLimited {
 public:
  virtual ~MemoryLimited() = default;

  /// The bytes that all the operators of the run may hold together; 0 for no limit.
  virtual std::size_t memory_limit() const = 0;
};

inline std::size_t memory_limit_of(const Context& context) {
  const auto* limited = dynamic_cast<const MemoryLimited*>(&context);
  return limited != nullptr ? limited->memory_limit() : 0;
}

}  // namespace braid
