#pragma once

#include <braid/plugin.hpp>

namespace geo {

void add_nearest(braid::plugin::Plugin& plugin);

}  // namespace geo
