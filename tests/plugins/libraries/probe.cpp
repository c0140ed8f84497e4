// One or more of each kind, which show what the host does, and misbehave on request.

#include <sys/timerfd.h>
#include <unistd.h>

#include <braid/plugin.hpp>
#include <cstdio>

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
    if (fault_ == "short") return run.emit_with(input, {ColumnBuilder(BRAID_TYPE_DOUBLE).view()});
    if (fault_ == "misread") fault_ = input[0].get<std::string_view>(0);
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

/// Adds the number of columns that arrived with values.
struct Present {
  static void bind(Binder& binder) {
    binder.keep_fields(0);
    binder.add_field("present", BRAID_TYPE_BIGINT);
  }

  static void push(Run run, std::uint32_t /*port*/, const Batch& batch) {
    std::int64_t present = 0;
    for (std::size_t column = 0; column < batch.width(); ++column)
      present += batch[column].raw().values != nullptr ? 1 : 0;
    ColumnBuilder counts(BRAID_TYPE_BIGINT);
    for (std::size_t row = 0; row < batch.rows(); ++row) counts.add(present);
    run.emit_with(batch, {counts.view()});
  }
};

/// SUM, from rows that are only ever added.
struct AddUp {
  std::int64_t sum = 0;
  std::int64_t count = 0;

  void add(std::int64_t value) {
    if (value < 0) throw std::runtime_error("it broke");
    sum += value;
    ++count;
  }
  std::optional<std::int64_t> result() const {
    return count > 0 ? std::optional(sum) : std::nullopt;
  }
};

struct AddAndRemove : AddUp {
  void remove(std::int64_t value) {
    sum -= value;
    --count;
  }
};

/// The texts in order of arrival. It cannot be saved.
struct Unsaved {
  std::string text;

  void add(std::string_view more) { text += more; }
  const std::string& result() const { return text; }
  std::size_t bytes() const { return text.capacity(); }
};

struct Glue : Unsaved {
  void save(StateWriter& state) const { state.write_text(text); }
  void restore(StateReader& state) { text = state.read_text(); }
};

/// A live source of rows 1, 2 and 3 at those seconds, with a wait after each, and one fault.
class Feed {
 public:
  static void bind(Binder& binder) {
    if (binder.text("fault") == "argument") throw BadArgument("fault", "this will not do");
    binder.add_time_field("ts");
    binder.add_field("n", BRAID_TYPE_BIGINT);
  }

  explicit Feed(const Setup& setup) : fault_(setup.text("fault")) {}
  Feed(const Feed&) = delete;
  Feed& operator=(const Feed&) = delete;
  ~Feed() { close(timer_); }

  void poll(Run run, Poll& poll) {
    if (fault_ == "exception") throw std::runtime_error("it broke");
    if (fault_ == "record" && next_ == 2)
      run.reject_record(BRAID_FAULT_BAD_ROW, "not JSON", "topic", 7, "{oops");
    emit_next(run);
    if (next_ == 2) {
      poll.timeout = kMillisecond;
    } else if (next_ == 3) {
      const itimerspec soon{{}, {0, kMillisecond}};
      timerfd_settime(timer_, 0, &soon, nullptr);
      poll.descriptor = timer_;
    } else if (fault_ == "silence") {
      poll.progress = 60 * kSecond;
      poll.timeout = 600 * kSecond;
    } else {
      poll.progress = BRAID_FOREVER;
    }
  }

 private:
  static constexpr Time kMillisecond = 1'000'000;
  static constexpr Time kSecond = 1000 * kMillisecond;

  void emit_next(Run run) {
    const Time start = (fault_ == "order" ? -next_ : next_) * kSecond;
    Rows rows(std::array{BRAID_TYPE_TIMESTAMP, BRAID_TYPE_BIGINT});
    rows.add_row(start, fault_ == "end" ? start + 1 : BRAID_FOREVER);
    rows[0].add(Timestamp{fault_ == "time" ? 0 : start});
    rows[1].add(next_++);
    braid_batch batch = rows.view().raw();
    if (fault_ == "width") --batch.column_count;
    run.emit(batch);
  }

  std::string fault_;
  std::int64_t next_ = 1;
  int timer_ = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
};

/// Prints what it is told, with the last column of each row, and fails in one callback.
class Journal {
 public:
  explicit Journal(const Setup& setup) : fault_(setup.text("fault")), held_(setup.text("uri")) {}

  void write(Run /*run*/, const Batch& batch) {
    if (fault_ == "write") throw std::runtime_error("the broker is gone");
    for (std::size_t row = 0; row < batch.rows(); ++row)
      held_ += std::to_string(batch[batch.width() - 1].get<std::int64_t>(row)) + " ";
  }
  void flush(Run /*run*/) { print("flush"); }
  void finish(Run /*run*/) { print("finish"); }

 private:
  void print(const char* callback) {
    if (fault_ == callback) throw std::runtime_error("the broker is gone");
    std::printf("%s%s\n", std::exchange(held_, {}).c_str(), callback);
    std::fflush(stdout);
  }

  std::string fault_;
  std::string held_;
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
  plugin.add_operator<Present>(
      {.name = "PRESENT",
       .parameters = {{"reads", BRAID_PARAMETER_EXPRESSION}},
       .traits = BRAID_OPERATOR_STATELESS | BRAID_OPERATOR_PASSES_COLUMNS});
  plugin.add_aggregate<AddUp>({.name = "ADD_UP"});
  plugin.add_aggregate<AddAndRemove>({.name = "ADD_AND_REMOVE"});
  plugin.add_aggregate<Unsaved>({.name = "UNSAVED"});
  plugin.add_aggregate<Glue>({.name = "GLUE"});
  plugin.add_source<Feed>({.name = "FEED", .parameters = {{"fault", BRAID_PARAMETER_TEXT}}});
  plugin.add_sink<Journal>(
      {.name = "JOURNAL",
       .parameters = {{"fault", BRAID_PARAMETER_TEXT}, {"uri", BRAID_PARAMETER_TEXT}}});
}
