// Operators and functions that show what the host does, and that misbehave on request.

#include <braid/plugin.hpp>

namespace {

using namespace braid::plugin;

/// Passes its input on, with one fault.
class Faulty {
 public:
  static void bind(Binder& binder) {
    const std::string_view fault = binder.text("fault");
    if (fault == "argument") throw BadArgument("fault", "this will not do");
    if (fault == "parameter") binder.find("undeclared");
    if (fault != "fieldless") binder.keep_fields(0);
  }

  explicit Faulty(const Setup& setup) : fault_(setup.text("fault")) {
    if (fault_ == "create") throw std::runtime_error("no room");
  }

  void push(Run run, std::uint32_t /*port*/, const Batch& input) {
    if (fault_ == "exception") throw std::runtime_error("it broke");
    if (fault_ == "reject") return run.reject(input.start(0), "not this one");
    braid_batch batch = input.raw();
    std::vector<braid_column> columns(batch.columns, batch.columns + batch.column_count);
    batch.columns = columns.data();
    const std::vector<Time> backwards(input.starts().rbegin(), input.starts().rend());
    const std::uint32_t beyond[] = {1000};

    if (fault_ == "width") --batch.column_count;
    if (fault_ == "length") ++batch.rows;
    if (fault_ == "type") columns[0].type = BRAID_TYPE_STRING;
    if (fault_ == "values") columns[0].values = nullptr;
    if (fault_ == "order") batch.start = backwards.data();
    if (fault_ == "interval") batch.end = batch.start;
    if (fault_ == "selection") return run.emit_rows(batch, beyond);
    run.emit(batch, fault_ == "output" ? 1 : 0);
  }

 private:
  std::string fault_;
};

/// Sends the rows for which a predicate is true to port 0, and the others to port 1.
struct Split {
  static void bind(Binder& binder) {
    binder.keep_fields(0, 0);
    binder.keep_fields(0, 1);
  }

  static void push(Run run, std::uint32_t /*port*/, const Batch& batch) {
    const Column holds = run.evaluate("predicate", batch);
    std::vector<std::uint32_t> rows[2];
    for (std::uint32_t row = 0; row < batch.rows(); ++row) {
      rows[!holds.is_null(row) && holds.get<bool>(row) ? 0 : 1].push_back(row);
    }
    run.emit_rows(batch, rows[0], 0);
    run.emit_rows(batch, rows[1], 1);
  }
};

/// Emits the port of each row as it arrives, with the row's interval.
struct Arrivals {
  static void bind(Binder& binder) { binder.add_field("port", BRAID_TYPE_BIGINT); }

  static void push(Run run, std::uint32_t port, const Batch& batch) {
    Rows rows(std::array{BRAID_TYPE_BIGINT});
    for (std::size_t row = 0; row < batch.rows(); ++row) {
      rows.add_row(batch.start(row), batch.end(row));
      rows[0].add(std::int64_t{port});
    }
    run.emit(rows.view());
  }

  // Only the host holds rows for it.
  static void save(StateWriter& /*state*/) {}
  static void restore(StateReader& /*state*/) {}
};

braid_string kind_of_number(Row& row, double /*value*/) {
  return row.text("a number, as a double");
}

braid_string kind_of_text(Row& row, std::string_view value) {
  if (value == "throw") throw std::runtime_error("it broke");
  if (value == "null") return row.null();
  return row.text("text");
}

}  // namespace

BRAID_PLUGIN("probe", plugin) {
  plugin.add_function<kind_of_number>({.name = "KIND_OF"});
  plugin.add_function<kind_of_text>({.name = "KIND_OF"});
  plugin.add_operator<Faulty>({.name = "FAULTY", .parameters = {{"fault", BRAID_PARAMETER_TEXT}}});
  plugin.add_operator<Split>({.name = "SPLIT",
                              .parameters = {{"predicate", BRAID_PARAMETER_PREDICATE, "", true}},
                              .traits = BRAID_OPERATOR_STATELESS});
  plugin.add_operator<Arrivals>({.name = "ARRIVALS", .min_inputs = 2});
}
