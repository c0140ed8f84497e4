#include "core/registry.hpp"
#include "operators/builtins.hpp"
#include "operators/io/output/sinks.hpp"

namespace braid {

void register_io_operators(Registry& registry) {
  register_sinks(registry);
}

}  // namespace braid
