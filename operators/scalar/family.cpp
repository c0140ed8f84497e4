#include "operators/scalar/family.hpp"

#include <algorithm>
#include <limits>

#include <fmt/core.h>

#include "core/expr/convert.hpp"
#include "core/expr/node.hpp"

namespace braid::scalar {
namespace {

constexpr std::size_t kAnyNumber = std::numeric_limits<std::size_t>::max();
/// The Kernel::variant of a function in Odysseus's meaning.
constexpr std::int64_t kOdysseusVariant = -1;

struct Arity {
  std::size_t least = 0;
  std::size_t most = 0;
};

std::size_t count_operands(std::string_view list) {
  return list.empty() ? 0 : 1 + std::count(list.begin(), list.end(), ',');
}

Arity arity_of(std::string_view signature) {
  const std::size_t open = signature.find('(') + 1;
  const std::string_view list = signature.substr(open, signature.rfind(')') - open);
  const std::size_t more = list.find(", ...");
  return {count_operands(list.substr(0, std::min(list.find('['), more))),
          more == std::string_view::npos ? count_operands(list) : kAnyNumber};
}

std::string describe(Arity arity) {
  const std::string count = arity.most == arity.least ? std::to_string(arity.least)
                            : arity.most == kAnyNumber
                                ? fmt::format("{} or more", arity.least)
                                : fmt::format("{} to {}", arity.least, arity.most);
  return count + (arity.most == 1 ? " operand" : " operands");
}

bool fits_exactly(const Overload& overload, const Call& call) {
  for (std::size_t i = 0; i < call.size(); ++i) {
    if (call.type_of(i).id != overload.operands[i]) return false;
  }
  return true;
}

}  // namespace

const ExprPtr& Call::expect(std::size_t operand, TypeId type) {
  return operands[operand] = expect_type(operands[operand], type, name);
}

const std::string& Call::constant_text(std::size_t operand, std::string_view role) const {
  const Expr& expr = *operands[operand];
  if (const auto* text = constant_of<std::string>(expr)) return *text;
  throw ScriptError(
      expr.span,
      fmt::format("the {} of {} must be constant text, not {}", role, name, describe_operand(expr)),
      "write it in quotes");
}

ExprPtr Call::finish(Type type, Kernel kernel) const {
  return make_call(name, type, operands, std::move(kernel), span);
}

ExprPtr Call::finish(Type type, Kernel kernel, std::size_t inputs) const {
  kernel.inputs = inputs;
  return finish(type, std::move(kernel));
}

Bind overloads(std::vector<Overload> choices) {
  return [all = std::move(choices)](Call& call) {
    const Overload* chosen = nullptr;
    for (const Overload& overload : all) {
      if (overload.operands.size() != call.size()) continue;
      chosen = &overload;
      if (fits_exactly(overload, call)) break;
    }
    if (chosen == nullptr) {
      throw ScriptError(
          call.span,
          fmt::format("{} has no form with {}", call.name, describe({call.size(), call.size()})),
          fmt::format("`braid functions {}` shows its forms", call.name));
    }
    for (std::size_t i = 0; i < call.size(); ++i) call.expect(i, chosen->operands[i]);
    return call.finish(chosen->result, chosen->kernel);
  };
}

Bind typed(Type result, std::vector<TypeId> operands, Kernel kernel) {
  return overloads({{result, std::move(operands), std::move(kernel)}});
}

Bind by_language(Bind cql, Bind pql) {
  return [usual = std::move(cql), odysseus = std::move(pql)](Call& call) {
    if (!call.is_pql()) return usual(call);
    ExprPtr bound = odysseus(call);
    if (bound->kind != ExprKind::Call) return bound;
    Kernel marked = *bound->kernel;
    marked.variant = kOdysseusVariant;
    return make_call(bound->name, bound->type, bound->operands, std::move(marked), bound->span);
  };
}

void Family::add(Entry entry, Bind bind) const {
  std::string name = entry.signature.substr(0, entry.signature.find('('));
  auto checked = [name, signature = entry.signature,
                  inner = std::move(bind)](const FunctionCall& given) {
    const Arity arity = arity_of(signature);
    if (given.operands.size() < arity.least || given.operands.size() > arity.most) {
      throw ScriptError(
          given.span,
          fmt::format("{} takes {}, not {}", name, describe(arity), given.operands.size()),
          "write " + signature);
    }
    Call call{given, name};
    return inner(call);
  };
  registry_.add(FunctionDescriptor{.name = std::move(name),
                                   .kind = kind_,
                                   .signature = std::move(entry.signature),
                                   .help = std::move(entry.help),
                                   .example = std::move(entry.example),
                                   .aliases = std::move(entry.aliases),
                                   .word_operands = std::move(entry.word_operands),
                                   .bind = std::move(checked)});
}

}  // namespace braid::scalar
