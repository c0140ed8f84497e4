#pragma once

#include "tests/model/generator/node.hpp"

namespace braid::model {

/// An expression's text, which is the same in PQL and CQL, with its meaning. The operators below
/// add no brackets to arithmetic, so operands must already read rightly.
struct Expression {
  std::string text;
  Function value;
};
using Conjuncts = std::vector<Expression>;

Expression column_at(const Columns& columns, std::size_t position);
Expression constant(double number);
Expression constant(double number, std::string text);
Expression bracketed(const Expression& inner);

/// One of `+ - * / = <> < <= > >=`. A division by zero is a fault of the generator, and throws.
Expression binary(const Expression& left, const std::string& symbol, const Expression& right);
Expression absolute(const Expression& operand);
Expression coalesce(const Expression& operand, const Expression& fallback);
Expression between(const Expression& operand, const Expression& low, const Expression& high);
Expression is_null(const Expression& operand);
Expression is_not_null(const Expression& operand);
Expression is_not_distinct(const Expression& left, const Expression& right);
Expression negation(const Expression& operand);
Expression either(const Expression& left, const Expression& right);

Words texts_of(const Conjuncts& conjuncts);
/// Evaluates from left to right, and stops at the first that is not TRUE.
Function all_true(const Conjuncts& conjuncts);

}  // namespace braid::model
