#include "operators/builtins.hpp"
#include "operators/window/windows.hpp"

namespace braid {

void register_window_operators(Registry& registry) {
  registry.add(time_window_operator());
  registry.add(element_window_operator());
  registry.add(batch_window_operator());
  registry.add(predicate_window_operator());
  registry.add(window_operator());
}

}  // namespace braid
