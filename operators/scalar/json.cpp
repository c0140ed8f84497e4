#include <algorithm>
#include <optional>
#include <string>

#include <simdjson.h>

#include "core/expr/node.hpp"
#include "core/text/format.hpp"
#include "operators/scalar/family.hpp"

namespace braid::scalar {
namespace {

using simdjson::dom::element;
using simdjson::dom::element_type;

constexpr Text kBadPath = "a wrong JSON path";
constexpr Text kPathRemedy = "write it like '$.items[0].name' or '$.\"a key\"'";

void append_step(Text step, std::string& pointer) {
  pointer += '/';
  for (const char c : step) {
    if (c == '~' || c == '/') {
      pointer += c == '~' ? "~0" : "~1";
    } else {
      pointer += c;
    }
  }
}

/// Takes `.key`, `."key"`, `['key']` or `[3]` off the front of `path`.
std::optional<Text> take_step(Text& path) {
  const bool in_brackets = path.starts_with('[');
  if (path.size() < 2 || (!in_brackets && path[0] != '.')) return std::nullopt;
  const bool is_quoted = path[1] == '"' || path[1] == '\'';
  const std::size_t begin = is_quoted ? 2 : 1;
  const std::size_t end = is_quoted ? path.find(path[1], begin)
                                    : std::min(path.find_first_of(".[]", begin), path.size());
  if (end == Text::npos) return std::nullopt;
  const Text step = path.substr(begin, end - begin);
  path.remove_prefix(is_quoted ? end + 1 : end);
  if (in_brackets && !path.starts_with(']')) return std::nullopt;
  if (in_brackets) path.remove_prefix(1);
  const bool is_index = step.find_first_not_of("0123456789") == Text::npos;
  if (!is_quoted && (step.empty() || step == "*" || (in_brackets && !is_index)))
    return std::nullopt;
  return step;
}

/// Appends the JSON Pointer for a path, a pointer or a bare key. Returns false if it is none.
bool append_pointer(Text path, std::string& pointer) {
  if (path.starts_with('/')) {
    pointer += path;
  } else if (!path.starts_with('$')) {
    append_step(path, pointer);
  } else {
    for (path.remove_prefix(1); !path.empty();) {
      const std::optional<Text> step = take_step(path);
      if (!step) return false;
      append_step(*step, pointer);
    }
  }
  return true;
}

enum class Wanted : std::uint8_t { Scalar, AnyAsText, Json };

StringRef text_of(Row& row, element value, Wanted wanted) {
  if (wanted == Wanted::Json) return row.store(simdjson::minify(value));
  char digits[kMaxValueChars];
  switch (value.type()) {
    case element_type::STRING:
      return row.store(value.get_string().value_unsafe());
    case element_type::INT64:
      return row.store({digits, format_bigint(value.get_int64().value_unsafe(), digits)});
    case element_type::DOUBLE:
      return row.store({digits, format_double(value.get_double().value_unsafe(), digits)});
    case element_type::BOOL:
      return StringRef(value.get_bool().value_unsafe() ? "true" : "false");
    case element_type::NULL_VALUE:
      return row.null();
    default:
      if (wanted == Wanted::Scalar && !value.is_number()) return row.null();
      return row.store(simdjson::minify(value));
  }
}

StringRef look_up(Row& row, Text json, Text pointer, Wanted wanted) {
  thread_local simdjson::dom::parser parser;
  element root;
  if (parser.parse(json.data(), json.size()).get(root) != simdjson::SUCCESS) {
    return row.fail("text that is no JSON", "put SAFE. before the function to get NULL instead");
  }
  element value;
  if (root.at_pointer(pointer).get(value) != simdjson::SUCCESS) return row.null();
  return text_of(row, value, wanted);
}

Bind extracting(Wanted wanted) {
  return [wanted](Call& call) {
    call.expect(0, kString);
    const auto* fixed =
        call.size() > 1 ? constant_of<std::string>(*call.expect(1, kString)) : nullptr;
    if (call.size() > 1 && fixed == nullptr) {
      return call.finish(kString,
                         fallible(row_kernel([wanted](Row& row, Text json, Text path) -> StringRef {
                           std::string& pointer = row.scratch();
                           if (!append_pointer(path, pointer))
                             return row.fail(kBadPath, kPathRemedy);
                           return look_up(row, json, pointer, wanted);
                         })));
    }
    std::string pointer;
    if (fixed != nullptr && !append_pointer(*fixed, pointer)) {
      throw ScriptError(call.operands[1]->span, kBadPath, kPathRemedy);
    }
    const auto extract = [pointer, wanted](Row& row, Text json) {
      return look_up(row, json, pointer, wanted);
    };
    return call.finish(kString, fallible(row_kernel(extract)), 1);
  };
}

}  // namespace

void add_json(const Family& family) {
  family.add({"JSON_VALUE(json [, path])",
              "The string, number or boolean at the path, as text without quotes; else NULL. It "
              "fails if the text is no JSON.",
              R"(JSON_VALUE('{"items": [{"name": "lamp"}]}', '$.items[0].name'))",
              {"JSON_EXTRACT_SCALAR"}},
             extracting(Wanted::Scalar));
  family.add({"JSON_EXTRACT_STRING(json, path)",
              "Like JSON_VALUE, but it also gives an object or an array, as JSON.",
              R"(JSON_EXTRACT_STRING('{"tags": [1, 2]}', '$.tags'))"},
             extracting(Wanted::AnyAsText));
  family.add({"JSON_EXTRACT(json, path)",
              "Whatever is at the path, as JSON; NULL if nothing is.",
              R"(JSON_EXTRACT('{"name": "lamp"}', '$.name'))",
              {"JSON_QUERY"}},
             extracting(Wanted::Json));
}

}  // namespace braid::scalar
