#include <fmt/core.h>

#include <utility>

#include "core/names.hpp"
#include "operators/io/input/pushed_source.hpp"
#include "operators/io/input/source_run.hpp"
#include "operators/io/input/sources.hpp"

namespace braid {
namespace {

class SourceBlueprint final : public Blueprint {
 public:
  explicit SourceBlueprint(SourcePlan plan) : Blueprint({plan.schema}), plan_(std::move(plan)) {}

  Demand demand_on(std::size_t /*port*/, std::span<const Demand> /*outputs*/) const override {
    return {};
  }

  std::vector<Detail> describe(std::span<const Demand> outputs) const override {
    const SourceOptions& options = plan_.options;
    std::vector<Detail> details = {
        {origin(), options.path}, {"reads", columns_read(outputs[0])}, {"time", clock()}};
    if (plan_.end) details.push_back({"end", plan_.columns[*plan_.end].name});
    const Time lateness = plan_.length_of(options.lateness);
    if (options.sort && plan_.time) {
      details.push_back({"state", "the whole file, to sort it, on disk if need be"});
    } else if (lateness > 0 && outputs[0].order != Order::Any) {
      const bool holds_rows = outputs[0].order >= Order::ByStart;
      details.push_back({holds_rows ? "waits" : "lateness",
                         describe_duration(lateness) + (holds_rows ? " for late rows" : "")});
    }
    if (options.idle && plan_.is_live) {
      details.push_back({"idle", describe_duration(plan_.length_of(*options.idle))});
    } else if (plan_.is_live && plan_.time && !options.is_pushed &&
               outputs[0].order != Order::Any) {
      details.push_back({"idle", "not set, so time stands still while the input is silent"});
    }
    return details;
  }

  std::unique_ptr<Operator> create(Context& context) const override {
    if (plan_.options.is_pushed) return std::make_unique<PushedSource>(plan_, context);
    return run_source(plan_, context);
  }

 private:
  std::string origin() const {
    if (plan_.options.is_pushed) return plan_.options.supply ? "range" : "pushed input";
    if (plan_.options.tcp) return plan_.options.tcp->listens ? "listens on" : "connects to";
    if (plan_.options.follows) return "follows";
    return plan_.is_live ? "live input" : "file";
  }

  std::string columns_read(const Demand& demand) const {
    std::vector<std::string> names;
    for (std::size_t i = 0; i < demand.columns.size(); ++i) {
      const InputColumn& column = plan_.columns[i];
      if (demand.columns[i])
        names.push_back(fmt::format("{} {}", column.name, type_name(column.type)));
    }
    return names.empty() ? "no column" : list_names(names);
  }

  std::string clock() const {
    if (plan_.options.is_table) return "before all time (a table)";
    if (!plan_.time) return plan_.is_live ? "the clock on arrival" : "the row's number";
    const Field& field = plan_.schema[*plan_.time];
    if (field.type.tick == 0) return field.name;
    return fmt::format("{}, in ticks of {}", field.name, describe_duration(field.type.tick));
  }

  SourcePlan plan_;
};

}  // namespace

BlueprintPtr bind_source(SourceOptions options, const OperatorCall& call) {
  return std::make_shared<SourceBlueprint>(plan_source(std::move(options), call));
}

OperatorDescriptor source_operator() {
  return {
      .name = "SOURCE",
      .help = "Reads a stream or a table from CSV, JSON or lines of text, in files, a pipe or TCP.",
      .example = "SOURCE({source = 's', uri = 'a.csv', time = 'ts', lateness = '5 seconds'})",
      .min_inputs = 0,
      .max_inputs = 0,
      .parameters = source_parameters(),
      .role = Role::Source,
      .bind = [](const OperatorCall& call) { return bind_source(source_options(call), call); }};
}

}  // namespace braid
