#include <doctest/doctest.h>

#include <cstdlib>
#include <set>

#include "tests/model/check.hpp"

namespace braid::model {

namespace {

constexpr std::uint64_t kDefaultCases = 3 * Recipe::kCount;

std::optional<std::uint64_t> number_from_environment(const char* name) {
  const char* text = std::getenv(name);
  if (text == nullptr) return std::nullopt;
  return std::stoull(text);
}

/// The case in the form of a query file, to paste below tests/queries.
std::string listing(const Case& test_case, bool with_inputs) {
  std::string text = "--- script\n" + test_case.script;
  if (!with_inputs) return text + "(replay this seed alone to see the inputs)\n";
  for (const auto& [name, content] : test_case.files) {
    text.append("--- file ").append(name).append("\n").append(content);
  }
  return text;
}

}  // namespace

TEST_CASE("random queries give the rows of the naive model") {
  const auto chosen_seed = number_from_environment("BRAID_SEED");
  const std::uint64_t first = chosen_seed.value_or(0);
  const std::uint64_t count =
      number_from_environment("BRAID_CASES").value_or(chosen_seed ? 1 : kDefaultCases);

  std::set<std::string> recipes_with_rows;
  std::uint64_t cases_with_rows = 0;
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    const std::string recipe = Recipe(seed).describe();
    INFO("BRAID_SEED=", seed, " (", recipe, ")");
    const Case test_case = generate_case(seed);
    INFO(listing(test_case, !test_case.is_large || count == 1));
    const std::string fault = find_fault(test_case);
    CHECK_MESSAGE(fault.empty(), fault);

    if (test_case.rows.empty()) continue;
    recipes_with_rows.insert(recipe);
    ++cases_with_rows;
  }

  if (count < kDefaultCases) return;
  CHECK(recipes_with_rows.size() == Recipe::kCount);
  CHECK(cases_with_rows > count * 9 / 10);
}

}  // namespace braid::model
