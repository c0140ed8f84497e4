#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Names as the shell compares them, and lays them out. Text is UTF-8.

namespace braid::cli {

std::string in_lower_case(std::string_view text);
bool starts_like(std::string_view text, std::string_view start);
/// Whether `word` is one of the blank-separated `words`, in any case.
bool is_one_of(std::string_view word, std::string_view words);
std::vector<std::string> words_of(std::string_view text);
std::string_view without_blanks(std::string_view text);
bool is_name_byte(char byte);
bool starts_character(char byte);

/// With `?` for what a terminal would not print, and cut to `width` columns if that is not 0.
std::string fitted(std::string_view text, std::size_t width = 0);
/// With each line that is too long broken at blanks, and its rest indented further.
std::string wrapped(std::string_view text, std::size_t width);
/// A line for each row, with the cells aligned.
std::string aligned(const std::vector<std::vector<std::string>>& rows, std::size_t width);
/// As many names on a line as fit, running down the columns.
std::string in_columns(std::span<const std::string> names, std::size_t width);

}  // namespace braid::cli
