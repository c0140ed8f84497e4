#include <map>
#include <utility>

#include "planner/rules/rules.hpp"

namespace braid {

void seal_ends(Plan& plan) {
  std::map<std::pair<NodeId, std::size_t>, Stream> sealed;
  for (const NodeId node : plan.in_order()) {
    const std::vector<Stream> inputs = plan.inputs(node);
    for (std::size_t port = 0; port < inputs.size(); ++port) {
      const Stream input = inputs[port];
      if (!plan[node].blueprint->needs_sealed_ends(port) || !plan.schema(input).timing.open)
        continue;
      const auto [place, is_new] = sealed.try_emplace({input.node, input.port});
      if (is_new) place->second = plan.add("SEAL", {}, {input}, plan[node].span);
      plan.connect(place->second, node, port);
    }
    if (!sealed.empty()) plan.rebind(node);
  }
}

}  // namespace braid
