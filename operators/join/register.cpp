#include "operators/builtins.hpp"
#include "operators/join/join_blueprint.hpp"

namespace braid {

void register_join_operators(Registry& registry) {
  registry.add(join_descriptor());
  registry.add(left_join_descriptor());
  registry.add(existence_descriptor());
  registry.add(enrich_descriptor());
  registry.add(asof_join_descriptor());
  registry.add(value_join_descriptor());
}

}  // namespace braid
