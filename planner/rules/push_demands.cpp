#include <algorithm>

#include "planner/rules/rules.hpp"

namespace braid {
namespace {

void add_demand(Demand& total, const Demand& more, const Timing& timing) {
  for (std::size_t column = 0; column < more.columns.size(); ++column) {
    if (more.columns[column]) total.columns[column] = true;
  }
  const bool may_be_unsorted = timing.live || more.order != Order::Timely;
  total.order = std::max(total.order, may_be_unsorted ? more.order : Order::ByStart);
  total.ends |= more.ends && timing.has_ends;
  total.exact_if_ordered |= more.exact_if_ordered;
}

/// An operator that puts its input in time order also decides the order in which rows are counted.
void settle_counting(Node& node) {
  if (node.demands.empty() || node.blueprint->demand_on(0, node.demands).order == Order::Any)
    return;
  for (Demand& demand : node.demands) {
    if (demand.exact_if_ordered) demand.order = Order::Exact;
  }
}

}  // namespace

void push_demands(Plan& plan) {
  std::vector<NodeId> order = plan.in_order();
  for (const NodeId node : order) {
    plan[node].demands.clear();
    for (const Schema& output : plan[node].blueprint->outputs()) {
      plan[node].demands.push_back({ColumnSet(output.size())});
    }
  }
  std::reverse(order.begin(), order.end());
  for (const NodeId node : order) {
    const std::vector<Stream> inputs = plan.inputs(node);
    if (!inputs.empty()) settle_counting(plan[node]);
    for (std::size_t port = 0; port < inputs.size(); ++port) {
      if (inputs[port].port == Stream::kErrorPort) continue;
      Node& producer = plan[inputs[port].node];
      add_demand(producer.demands[inputs[port].port],
                 plan[node].blueprint->demand_on(port, plan[node].demands),
                 producer.blueprint->outputs()[inputs[port].port].timing);
    }
  }
}

}  // namespace braid
