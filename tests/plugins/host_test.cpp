#include <doctest/doctest.h>

#include <cstdlib>

#include "tests/support/command.hpp"

namespace braid::test {
namespace {

std::string library(const std::string& name) {
  return binary_path("tests/libraries/" + name + ".so");
}

Outcome run_with(const std::string& plugin, const std::string& script,
                 std::vector<std::string> more = {}) {
  const ScratchFolder folder;
  folder.write("a.csv", "ts,k,v\n1,x,10\n2,y,\n2,x,20\n5,x,40\n");
  folder.write("b.csv", "ts,w\n0,1\n2,1\n3,1\n");
  more.insert(more.begin(), {"run", "--plugin", plugin, "--input", "a=a.csv", "-e", script});
  return run_braid(folder.path(), std::move(more));
}

void check_failure(const Outcome& outcome, int status, std::initializer_list<std::string> parts) {
  CAPTURE(outcome.err);
  CHECK(outcome.status == status);
  for (const std::string& part : parts) CHECK(outcome.err.find(part) != std::string::npos);
}

/// Sets a variable for the commands that run while it lives.
class Variable {
 public:
  Variable(const char* name, const std::string& value) : name_(name) {
    setenv(name, value.c_str(), 1);
  }
  ~Variable() { unsetenv(name_); }

 private:
  const char* name_;
};

TEST_CASE("the sample in C runs in both languages, at any batch size") {
  const std::string plugin = library("every_nth");
  CHECK(run_with(plugin, "SELECT ts, HALF(v) h FROM EVERY_NTH({n = 2}, a)").out ==
        "ts,h\n2,\n5,20.0\n");
  CHECK(run_with(plugin, "o = every_nth({n = 3}, a)", {"--batch", "1"}).out == "ts,k,v\n2,x,20\n");
  check_failure(run_with(plugin, "o = EVERY_NTH({n = 0}, a)"), 2,
                {":1:20: error: EVERY_NTH (plugin every_nth): n must be at least 1"});
  check_failure(run_with(plugin, "o = EVERY_NTH({m = 1}, a)"), 2, {":1:16:"});
}

TEST_CASE("the sample in C++") {
  CHECK(run_with(library("ewma"),
                 "SELECT k, ewma FROM EWMA({key = 'k', value = 'v / 1', alpha = 0.5}, a)",
                 {"--batch", "1", "--rehearse-recovery"})
            .out == "k,ewma\nx,10.0\ny,\nx,15.0\nx,27.5\n");
}

TEST_CASE("functions are chosen by their operands, and return text and NULL") {
  const std::string plugin = library("probe");
  CHECK(
      run_with(plugin, "SELECT KIND_OF(v) n, KIND_OF(k) t, KIND_OF('null') z FROM a LIMIT 2").out ==
      "n,t,z\n\"a number, as a double\",text,\n,text,\n");
  check_failure(run_with(plugin, "SELECT KIND_OF(1, 2) FROM a"), 2, {"write KIND_OF(DOUBLE)"});
  check_failure(run_with(plugin, "SELECT KIND_OF('throw') FROM a"), 1,
                {"KIND_OF (plugin probe) failed: it broke"});
}

TEST_CASE("ports arrive by start and then by port, with their final ends") {
  for (const char* batch : {"1", "2", "100"}) {
    CHECK(run_with(library("probe"), "SELECT * FROM ARRIVALS(a, 'b.csv' [ROWS 1])",
                   {"--times", "--batch", batch, "--rehearse-recovery"})
              .out == "port,_start,_end\n1,0,2\n0,1,\n0,2,\n0,2,\n1,2,3\n1,3,\n0,5,\n");
  }
}

TEST_CASE("the host evaluates a predicate, and reports the rows on which it fails") {
  const std::string plugin = library("probe");
  CHECK(run_with(plugin, "SELECT v FROM 1:SPLIT({predicate = 'v > 15'}, a)").out == "v\n10\n\n");
  check_failure(run_with(plugin, "o = SPLIT({predicate = '1 / (v - 20) > 0'}, a)"), 1,
                {"division by zero"});
}

TEST_CASE("time bounds hold through an operator that keeps intervals") {
  const ScratchFolder folder;
  folder.write("a.csv", "ts,k\n1,1\n");
  const auto plan_through = [&](const std::string& call) {
    return run_braid(folder.path(),
                     {"explain", "--plugin", library("probe"), "--input", "a=a.csv", "-e",
                      "SELECT * FROM " + call + " l JOIN a r ON r.ts BETWEEN l.ts AND l.ts + 5"})
        .out;
  };
  CHECK(plan_through("SPLIT({predicate = 'k > 0'}, a)").find("unbounded") == std::string::npos);
  CHECK(plan_through("FAULTY(a)").find("unbounded") != std::string::npos);
}

TEST_CASE("an operator that misbehaves is named") {
  const auto with_fault = [](const std::string& fault) {
    return run_with(library("probe"), "o = FAULTY({fault = '" + fault + "'}, a)");
  };
  const std::string label = "FAULTY (plugin probe)";
  CHECK(with_fault("none").status == 0);
  check_failure(with_fault("argument"), 2, {label, ":1:21:", "this will not do"});
  check_failure(with_fault("parameter"), 2, {label, "'undeclared'"});
  check_failure(with_fault("fieldless"), 2, {label, "no fields"});
  check_failure(with_fault("create"), 1, {label, "no room"});
  check_failure(with_fault("exception"), 1, {label, "it broke"});
  check_failure(with_fault("reject"), 1, {label, "not this one"});
  check_failure(with_fault("width"), 1, {label, "2 columns, where 3 are due"});
  check_failure(with_fault("length"), 1, {label, "the batch claims"});
  check_failure(with_fault("type"), 1, {label, "declared BIGINT, but holds STRING"});
  check_failure(with_fault("values"), 1, {label, "null pointer"});
  check_failure(with_fault("order"), 1, {label, "starts before"});
  check_failure(with_fault("interval"), 1, {label, "does not end after its start"});
  check_failure(with_fault("selection"), 1, {label, "row 1000"});
  check_failure(with_fault("output"), 1, {label, "output 1"});
}

TEST_CASE("what cannot be loaded is named") {
  const std::string script = "SELECT ABS(-1) FROM a";
  check_failure(run_with("missing.so", script), 2, {"missing.so", "no such file"});
  check_failure(run_with("a.csv", script), 2, {"cannot load the plugin a.csv"});
  check_failure(run_with(library("plain"), script), 2, {"plain.so", "no plugin"});

  const auto with_fault = [&](const char* fault) {
    const Variable variable("BRAID_TEST_FAULT", fault);
    return run_with(library("broken"), script);
  };
  check_failure(with_fault("entry"), 2, {"broken.so", "the licence has run out"});
  check_failure(with_fault("table"), 2, {"broken.so", "null pointer"});
  check_failure(with_fault("newer"), 2, {"broken.so", "version 2", "update braid"});
  check_failure(with_fault("size"), 2, {"broken.so", "size"});
  check_failure(with_fault("short"), 2, {"broken.so", "BROKEN: it has no evaluate"});
  check_failure(with_fault("name"), 2, {"broken.so", "'two words'"});
  check_failure(with_fault("type"), 2, {"broken.so", "99 is not the code of a type"});
  check_failure(with_fault("operator"), 2, {"broken.so", "HOLLOW: it needs both bind and push"});
  check_failure(with_fault("clash"), 2, {"broken.so", "ST_X is already defined by", "geo.so"});
  check_failure(with_fault("shadow"), 2,
                {"broken.so replaces the built-in function ABS", "ABS does not take 1"});
}

TEST_CASE("plugins are found on the search path, and each is loaded once") {
  const Variable path("BRAID_PLUGIN_PATH",
                      binary_path("tests/libraries") + "::" + binary_path("absent"));
  const Outcome outcome =
      run_with(binary_path("plugins/geo.so"), "SELECT HALF(v) h FROM a LIMIT 1");
  CHECK(outcome.out == "h\n5.0\n");
  check_failure(outcome, 0, {"plain.so is not a plugin", "absent, which does not exist"});
}

}  // namespace
}  // namespace braid::test
