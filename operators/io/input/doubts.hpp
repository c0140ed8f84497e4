#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "operators/io/input/source_plan.hpp"
#include "operators/io/input/values/survey.hpp"

// Warnings about a file that reads without an error, but perhaps not as the user means it.

namespace braid {

/// The files of a glob that do not show themselves what their `1.234` or `1,234` is.
class BorrowedMarks {
 public:
  BorrowedMarks(const SourcePlan& plan, const OperatorCall& call) : plan_(plan), call_(call) {}

  void add(const OpenInput& input, const Survey& file);
  /// Of those for which the other files decide it.
  void warn(const Survey& all) const;

 private:
  struct Doubt {
    std::string file;
    std::string column;
    bool has_commas = false;
  };

  const SourcePlan& plan_;
  const OperatorCall& call_;
  std::vector<Doubt> doubts_;
};

/// A warning if `"1,200"` is read as a decimal only because of another column. Between commas,
/// that column's `"8,9"` may as well be a list.
std::optional<std::string> doubt_about_commas(const OpenInput& input, const Survey& survey,
                                              const SourceOptions& options);

/// Whether JSON records have a key of this name, or an object of this name with keys.
bool has_key(const Survey& survey, const std::string& name);

/// `no X; did you mean Y?` for each declared column that JSON records lack, but nearly have. A few
/// records may well lack a column altogether.
std::vector<std::string> misspelt_keys(const Survey& survey,
                                       std::span<const ColumnDeclaration> declared);

/// Of one JSON object around an array, if the script reads none of that object's columns.
void warn_of_wrapped_rows(const Survey& survey, const SourcePlan& plan, const OperatorCall& call);

/// Of a file in a glob whose columns are not those of the files before it. False if they are.
bool warn_of_other_columns(const OpenInput& input, const Survey& file, const Survey& earlier,
                           const OperatorCall& call);

}  // namespace braid
