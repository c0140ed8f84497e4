// A plugin's operator before the run: its parameters, its output fields and its demands.

#include <fmt/core.h>

#include "core/names.hpp"
#include "plugins/loader/descriptors.hpp"
#include "plugins/loader/instance.hpp"

namespace braid::plugins {
namespace {

constexpr std::size_t kMaxOutputs = 1000;

/// By their codes in plugin.h, from 1.
constexpr ParameterKind kParameterKinds[] = {ParameterKind::Boolean,   ParameterKind::Integer,
                                             ParameterKind::Number,    ParameterKind::Text,
                                             ParameterKind::Choice,    ParameterKind::Duration,
                                             ParameterKind::Predicate, ParameterKind::Expression,
                                             ParameterKind::Columns,   ParameterKind::Words};

Parameter checked_parameter(const braid_parameter& table, std::uint32_t inputs) {
  Parameter parameter{.name = checked_name(table.name, "a parameter"),
                      .help = text_or_empty(table.help),
                      .required = table.is_required != 0,
                      .port = table.port};
  if (table.kind == 0 || table.kind > std::size(kParameterKinds)) {
    throw Misuse(fmt::format("the parameter {} has no known kind", parameter.name));
  }
  parameter.kind = kParameterKinds[table.kind - 1];
  if (table.port < BRAID_ALL_PORTS || std::int64_t{table.port} >= inputs) {
    throw Misuse(fmt::format("the parameter {} reads input {}, which may be missing",
                             parameter.name, table.port));
  }
  for (const char* const* choice = table.choices; choice != nullptr && *choice != nullptr;
       ++choice) {
    parameter.choices.emplace_back(*choice);
  }
  if (parameter.kind == ParameterKind::Choice && parameter.choices.empty()) {
    throw Misuse(fmt::format("the parameter {} has no choices", parameter.name));
  }
  return parameter;
}

OperatorType checked_operator(const braid_operator& table, std::string label) {
  if (table.bind == nullptr || table.push == nullptr) throw Misuse("it needs both bind and push");
  if ((table.save == nullptr) != (table.restore == nullptr))
    throw Misuse("it needs both save and restore, or neither");
  if (table.min_inputs == 0 || table.max_inputs < table.min_inputs) {
    throw Misuse("min_inputs must be at least 1, and max_inputs no less");
  }
  if (table.parameter_count > 0 && table.parameters == nullptr)
    throw Misuse("its parameters are a null pointer");
  OperatorType type{table, std::move(label), {}};
  if (type.has(BRAID_OPERATOR_STATELESS)) {
    if (table.max_inputs > 1) throw Misuse("a stateless operator has one input");
    type.table.traits |= BRAID_OPERATOR_KEEPS_INTERVALS;
  }
  for (const braid_parameter* theirs : std::span(table.parameters, table.parameter_count)) {
    Parameter parameter = checked_parameter(read_struct(theirs, "a parameter"), table.min_inputs);
    for (const Parameter& earlier : type.parameters) {
      if (same_name(earlier.name, parameter.name))
        throw Misuse("it has two parameters called " + parameter.name);
    }
    type.parameters.push_back(std::move(parameter));
  }
  return type;
}

Timing output_timing(const Binding& binding) {
  Timing timing = merged_timing(binding.inputs);
  const bool keeps_intervals = binding.type->has(BRAID_OPERATOR_KEEPS_INTERVALS);
  const bool keeps_ends = keeps_intervals && !binding.type->has(BRAID_OPERATOR_IGNORES_ENDS);
  const Timing& first = binding.inputs[0].timing;
  timing.open = false;
  timing.has_ends = !keeps_intervals || (keeps_ends && first.has_ends);
  timing.longest = keeps_ends ? first.longest : kForever;
  return timing;
}

/// What `bind` declares.
struct Declarations final : braid_context {
  using braid_context::braid_context;

  void add_field(std::uint32_t output, const Field& field) override {
    if (output >= kMaxOutputs)
      throw Misuse(fmt::format("it has more than {} outputs", kMaxOutputs));
    if (output >= outputs.size()) outputs.resize(output + 1, {{}, output_timing(binding)});
    outputs[output].fields.push_back(field);
  }
  void describe(const Detail& detail) override { details.push_back(detail); }
  void blame(const Parameter& parameter) override { blamed = parameter.name; }

  std::vector<Schema> outputs;
  std::vector<Detail> details;
  std::string blamed;
};

class PluginBlueprint final : public Blueprint {
 public:
  PluginBlueprint(Binding binding, std::vector<Schema> schemas, std::vector<Detail> details)
      : Blueprint(std::move(schemas)), binding_(std::move(binding)), details_(std::move(details)) {}

  Demand demand_on(std::size_t port, std::span<const Demand> readers) const override {
    Demand demand{.columns = ColumnSet(binding_.inputs[port].size(), true),
                  .order = Order::Exact,
                  .ends = needs_sealed_ends(port)};
    if (!binding_.type->has(BRAID_OPERATOR_STATELESS)) return demand;
    demand.order = Order::Any;
    for (const Demand& reader : readers) {
      demand.order = std::max(demand.order, reader.order);
      demand.exact_if_ordered = demand.exact_if_ordered || reader.exact_if_ordered;
    }
    return demand;
  }

  bool needs_sealed_ends(std::size_t /*port*/) const override {
    return !binding_.type->has(BRAID_OPERATOR_IGNORES_ENDS);
  }

  std::vector<Detail> describe(std::span<const Demand> /*readers*/) const override {
    return details_;
  }

  std::unique_ptr<Operator> create(Context& context) const override {
    return std::make_unique<Instance>(binding_, outputs(), context);
  }

 private:
  Binding binding_;
  std::vector<Detail> details_;
};

void refuse_durations_without_time(const OperatorType& type, const OperatorCall& call) {
  if (merged_timing(call.inputs).clock != Clock::RowNumber) return;
  for (const Parameter& parameter : type.parameters) {
    if (parameter.kind != ParameterKind::Duration || !call.arguments.has(parameter.name)) continue;
    throw ScriptError(call.span_of(parameter.name),
                      "this is a length of time, but the input has no time column",
                      "name one with the source's option time = '...'");
  }
}

BlueprintPtr bind_operator(const std::shared_ptr<const OperatorType>& type,
                           const std::string& plugin, const OperatorCall& call) {
  refuse_durations_without_time(*type, call);
  Binding binding{type, call.arguments, {call.inputs.begin(), call.inputs.end()}, call.span};
  Declarations declared(binding);
  declared.details.push_back({"plugin", plugin});
  try {
    declared.bridge.finish(type->table.bind(type->table.data, &declared));
    if (declared.outputs.empty() || std::ranges::any_of(declared.outputs, [](const Schema& output) {
          return output.size() == 0;
        })) {
      throw Misuse("it declares an output with no fields");
    }
  } catch (const Misuse& misuse) {
    throw ScriptError(call.span_of(declared.blamed),
                      fmt::format("{}: {}", type->label, misuse.what()));
  }
  return std::make_shared<PluginBlueprint>(std::move(binding), std::move(declared.outputs),
                                           std::move(declared.details));
}

}  // namespace

OperatorDescriptor describe_operator(const braid_operator* table, const std::string& plugin) {
  const braid_operator known = read_struct(table, "an operator");
  const std::string name = upper_case(checked_name(known.name, "an operator"));
  std::shared_ptr<const OperatorType> type;
  try {
    type = std::make_shared<const OperatorType>(
        checked_operator(known, fmt::format("{} (plugin {})", name, plugin)));
  } catch (const Misuse& misuse) {
    throw Misuse(fmt::format("operator {}: {}", name, misuse.what()));
  }
  return {.name = name,
          .help = text_or_empty(known.help),
          .example = text_or_empty(known.example),
          .min_inputs = known.min_inputs,
          .max_inputs =
              known.max_inputs == UINT32_MAX ? OperatorDescriptor::kAnyNumber : known.max_inputs,
          .parameters = type->parameters,
          .bind = [type, plugin](const OperatorCall& call) {
            return bind_operator(type, plugin, call);
          }};
}

}  // namespace braid::plugins
