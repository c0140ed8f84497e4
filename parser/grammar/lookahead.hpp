#pragma once

#include <string_view>

#include "parser/token.hpp"

// Questions about the tokens ahead. They let the grammar choose a branch before it enters one, so
// that it never backs out of anything nested, and its work is linear.

namespace braid::syntax {

/// Whether one slip of the finger turns `keyword` into `word`.
bool is_misspelling(std::string_view word, std::string_view keyword);
/// A misspelt clause word passes for an alias, so the grammar only stumbles on what follows it.
/// This is the clause word that the token before `at` was probably meant to be, or nothing.
std::string_view clause_word_taken_for_alias(const Token* at);

bool is_name(const Token* at);
/// A name that is an alias even without AS.
bool is_bare_alias(const Token* at);
bool is_time_unit(const Token* at);

/// The token after `a.b.c`.
const Token* after_dotted_name(const Token* at);

/// SELECT, VJOIN or WITH, or such a query in parentheses as the first operand of a longer one.
bool starts_query(const Token* at);
/// `(query)`.
bool starts_subquery(const Token* at);
/// `NAME({` or `NAME(<`.
bool starts_call_with_parameters(const Token* at);

}  // namespace braid::syntax
