#include "operators/io/input/doubts.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/names.hpp"

namespace braid {
namespace {

/// The first column with values that `one` has and `other` lacks.
const ColumnSurvey* lacking_in(const Survey& other, const Survey& one) {
  for (const ColumnSurvey& column : one.columns()) {
    if (column.values() > 0 && other.find(column.name) == nullptr) return &column;
  }
  return nullptr;
}

}  // namespace

void warn_of_doubtful_marks(const OpenInput& input, const Survey& file, const SourcePlan& plan,
                            const OperatorCall& call) {
  if (input.dialect.delimiter != ';' || plan.options.read.by_position) return;
  const Spelling& given = plan.options.spelling;
  for (const ColumnSurvey& column : file.columns()) {
    // On its own such a comma is an error, but in a glob another file may seem to settle it.
    const bool has_commas = column.count(NumberShape::EitherComma) > 0 && plan.paths.size() > 1;
    if ((column.count(NumberShape::EitherPoint) == 0 && !has_commas) ||
        file.type_of(column, given) != TypeId::Double ||
        file.spelling_of(column, given).decimal != DecimalMark::Unknown) {
      continue;
    }
    const auto is_its_declaration = [&](const InputColumn& declared) {
      return declared.type == TypeId::Double && same_name(declared.name, column.name);
    };
    if (!plan.columns.empty() && std::ranges::none_of(plan.columns, is_its_declaration)) continue;
    if (has_commas) {
      return call.environment.warn(
          call.span,
          fmt::format("{}: the commas in column {} may mark decimals or thousands, and are read as "
                      "in the other files",
                      input.name, column.name),
          "set decimal, or read files of different origin as different streams");
    }
    return call.environment.warn(
        call.span,
        fmt::format("{}: the points in column {} are read as decimal points, but may set thousands "
                    "apart",
                    input.name, column.name),
        "set decimal = '.' to confirm that, or decimal = ','");
  }
}

bool warn_of_other_columns(const OpenInput& input, const Survey& file, const Survey& earlier,
                           const OperatorCall& call) {
  if (input.format != Format::Csv || file.rows() == 0 || earlier.rows() == 0) return false;
  const ColumnSurvey* missing = lacking_in(file, earlier);
  const ColumnSurvey* added = lacking_in(earlier, file);
  if (missing == nullptr && added == nullptr) return false;
  call.environment.warn(
      call.span,
      missing != nullptr
          ? fmt::format("{} has no column {}, so that is NULL in its rows", input.name,
                        missing->name)
          : fmt::format("the files before {} have no column {}, so that is NULL in their rows",
                        input.name, added->name),
      "narrow the glob, or declare the columns to read files without a header by position");
  return true;
}

}  // namespace braid
