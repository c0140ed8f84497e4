#pragma once

#include <braid/plugin/transport.hpp>
#include <cstdint>

namespace kafka {

/// Where to start or to stop in each partition.
struct Bound {
  enum class Kind { none, earliest, latest, committed, offset, time };

  /// Reads the option `start` or `stop`. Throws BadArgument.
  static Bound of(const braid::plugin::Setup& setup, const char* option);

  Kind kind = Kind::none;
  std::int64_t value = 0;  ///< An offset, or milliseconds since 1970.
};

}  // namespace kafka
