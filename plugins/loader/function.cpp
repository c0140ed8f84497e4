#include <fmt/core.h>

#include "core/expr/convert.hpp"
#include "core/names.hpp"
#include "plugins/loader/descriptors.hpp"
#include "plugins/loader/host.hpp"

namespace braid::plugins {
namespace {

struct Overload {
  braid_function table;
  std::vector<TypeId> operands;
  TypeId result;

  bool has(std::uint32_t trait) const { return (table.traits & trait) != 0; }
};

struct Family {
  std::string name;
  std::string signature;
  std::string label;
  std::vector<Overload> overloads{};
};

Overload checked_overload(const braid_function& table) {
  if (table.evaluate == nullptr) throw Misuse("it has no evaluate");
  if (table.operand_count > 0 && table.operand_types == nullptr)
    throw Misuse("it has no operand types");
  Overload overload{table, {}, checked_type(table.result_type)};
  for (std::uint32_t i = 0; i < table.operand_count; ++i) {
    overload.operands.push_back(checked_type(table.operand_types[i]));
  }
  return overload;
}

/// `NAME(DOUBLE, STRING)`.
std::string typed_signature(const std::string& name, const Overload& overload) {
  std::string types;
  for (const TypeId type : overload.operands)
    types += fmt::format("{}{}", types.empty() ? "" : ", ", type_name(type));
  return fmt::format("{}({})", name, types);
}

/// Of those with the right number of operands, the first whose types fit best.
const Overload& choose(const Family& family, const FunctionCall& call) {
  const Overload* best = nullptr;
  std::size_t best_score = 0;
  for (const Overload& overload : family.overloads) {
    if (overload.operands.size() != call.operands.size()) continue;
    std::size_t score = 1;
    for (std::size_t i = 0; i < call.operands.size(); ++i) {
      const TypeId given = call.operands[i]->type.id;
      if (given == overload.operands[i]) score += 2;
      if (given == TypeId::BigInt && overload.operands[i] == TypeId::Double) score += 1;
    }
    if (score > best_score) best = &overload;
    best_score = std::max(best_score, score);
  }
  if (best != nullptr) return *best;
  throw ScriptError(call.span,
                    fmt::format("{} does not take {} argument{}", family.name, call.operands.size(),
                                call.operands.size() == 1 ? "" : "s"),
                    "write " + family.signature);
}

Column run(const Overload& overload, const std::string& label, Invocation& invocation) {
  std::vector<braid_column> operands;
  for (const Operand& operand : invocation.operands())
    operands.push_back(view_of(operand.column, operand.constant));
  Column result = invocation.make_result();
  // A plugin may leave out a row that fails or is NULL, and braid reads under NULLs.
  if (overload.result == TypeId::String)
    std::fill_n(result.values<StringRef>(), result.size(), StringRef());
  if (overload.result == TypeId::Boolean)
    std::fill_n(result.values<std::uint8_t>(), result.size(), 0);
  braid_call call{invocation, result, !overload.has(BRAID_FUNCTION_NEVER_FAILS)};
  try {
    call.bridge.finish(overload.table.evaluate(overload.table.data, &call, operands.data(),
                                               invocation.rows(), result.values<void>()));
  } catch (const Misuse& misuse) {
    throw RunError(fmt::format("{} failed: {}", label, misuse.what()));
  }
  return result;
}

ExprPtr bind_call(const std::shared_ptr<const Family>& family, const FunctionCall& call) {
  const Overload& overload = choose(*family, call);
  std::vector<ExprPtr> operands;
  for (std::size_t i = 0; i < call.operands.size(); ++i) {
    operands.push_back(expect_type(call.operands[i], overload.operands[i], family->name));
  }
  Kernel kernel{
      .run = [family, &overload](
                 Invocation& invocation) { return run(overload, family->label, invocation); },
      .can_fail = !overload.has(BRAID_FUNCTION_NEVER_FAILS),
      .propagates_nulls = !overload.has(BRAID_FUNCTION_SEES_NULLS),
      .is_pure = overload.has(BRAID_FUNCTION_PURE)};
  return make_call(family->name, overload.result, std::move(operands), std::move(kernel),
                   call.span);
}

void add_overload(Family& family, const braid_function& table) {
  try {
    Overload overload = checked_overload(table);
    for (const Overload& earlier : family.overloads) {
      if (earlier.operands == overload.operands)
        throw Misuse("it is defined twice for the same operands");
    }
    if (family.signature.empty()) family.signature = typed_signature(family.name, overload);
    family.overloads.push_back(std::move(overload));
  } catch (const Misuse& misuse) {
    throw Misuse(fmt::format("function {}: {}", family.name, misuse.what()));
  }
}

}  // namespace

std::vector<FunctionDescriptor> describe_functions(std::span<const braid_function* const> tables,
                                                   const std::string& plugin) {
  std::vector<Family> families;
  for (const braid_function* theirs : tables) {
    const braid_function table = read_struct(theirs, "a function");
    const std::string name = upper_case(checked_name(table.name, "a function"));
    auto family = std::ranges::find(families, name, &Family::name);
    if (family == families.end()) {
      family = families.insert(family, {name, text_or_empty(table.signature),
                                        fmt::format("{} (plugin {})", name, plugin)});
    }
    add_overload(*family, table);
  }

  std::vector<FunctionDescriptor> descriptors;
  for (Family& collected : families) {
    const auto family = std::make_shared<const Family>(std::move(collected));
    const braid_function& first = family->overloads.front().table;
    descriptors.push_back(
        {.name = family->name,
         .kind = first.kind != nullptr ? first.kind : plugin,
         .signature = family->signature,
         .help = text_or_empty(first.help),
         .example = text_or_empty(first.example),
         .bind = [family](const FunctionCall& call) { return bind_call(family, call); }});
  }
  return descriptors;
}

}  // namespace braid::plugins
