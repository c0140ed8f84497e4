#pragma once

#include <cstddef>

#include "core/column.hpp"
#include "core/time.hpp"

namespace braid {

/// The positions in the order of a stable sort by start. Only the bits in which starts differ are
/// sorted, and times in whole ticks that lie close together have few of those.
Selection order_by_start(const Time* starts, std::size_t rows);

}  // namespace braid
