// Over two pipes that stay open, a result is written as soon as it is certain.

#include <doctest/doctest.h>

#include <csignal>

#include "tests/support/two_pipes.hpp"

namespace braid::test {
namespace {

std::vector<std::string> both(const std::string& setting) {
  return {"--set", "a." + setting, "--set", "b." + setting};
}

}  // namespace

TEST_CASE("an interval match is written as soon as both rows have come") {
  TwoPipes run(
      "SELECT a.ts, b.ts FROM a JOIN b ON a.k = b.k AND b.ts BETWEEN a.ts - 5 AND a.ts + 5");
  run.a.send("10,x");
  run.b.send("12,x");
  CHECK(run.braid.prints("10,12\n"));
  run.a.send("17,x");
  run.a.send("18,x");
  CHECK(run.braid.prints("17,12\n"));

  run.braid.send(SIGTERM);
  const Outcome outcome = run.braid.wait();
  CHECK(outcome.status == 128 + SIGTERM);
  CHECK(outcome.out == "a.ts,b.ts\n10,12\n17,12\n");
}

TEST_CASE("a count-window match waits for time, but not for its own end") {
  TwoPipes run("SELECT a.ts, b.ts FROM a [ROWS 100] JOIN b [ROWS 100] ON a.k = b.k");
  run.a.send("1,x");
  run.b.send("2,x");
  run.a.send("3,y");
  run.b.send("3,z");
  CHECK(run.braid.prints("1,2\n"));
}

TEST_CASE("with idle, no later row is needed to push out a count-window match") {
  TwoPipes run("SELECT a.ts, b.ts FROM a [ROWS 100] JOIN b [ROWS 100] ON a.k = b.k",
               both("idle=1s"));
  run.a.send("1,x");
  run.b.send("2,x");
  CHECK(run.braid.prints("a.ts,b.ts\n1,2\n"));
}

TEST_CASE("with idle, no later row is needed to push out a NOT EXISTS alert") {
  TwoPipes run(
      "SELECT k FROM a WHERE NOT EXISTS "
      "(SELECT 1 FROM b WHERE b.k = a.k AND b.ts BETWEEN a.ts AND a.ts + 5)",
      both("idle=1s"));
  run.a.write("1,answered\n2,missed\n");
  run.b.send("3,answered");
  CHECK(run.braid.prints("k\nmissed\n"));
}

TEST_CASE("on the arrival clock, a count-window match needs neither a later row nor idle") {
  TwoPipes run("SELECT a.ts, b.ts FROM a [ROWS 100] JOIN b [ROWS 100] ON a.k = b.k",
               {"--set", "a.time=none", "--set", "b.time=none"});
  run.a.send("1,x");
  run.b.send("2,x");
  CHECK(run.braid.prints("a.ts,b.ts\n1,2\n"));
}

TEST_CASE(
    "NOT EXISTS alerts once no partner can come, even if a filter drops the row that shows it") {
  TwoPipes run(
      "SELECT k FROM a WHERE NOT EXISTS "
      "(SELECT 1 FROM b WHERE b.k = a.k AND b.k <> 'noise' AND b.ts BETWEEN a.ts AND a.ts + 5)");
  run.a.send("1,answered");
  run.a.send("2,missed");
  run.b.send("3,answered");
  run.b.send("8,noise");
  CHECK(run.braid.prints("missed\n"));
  CHECK(run.braid.out() == "k\nmissed\n");
}

TEST_CASE("EXISTS writes a row that has matched, though an earlier one still waits") {
  TwoPipes run("SELECT k FROM a WHERE EXISTS (SELECT 1 FROM b WHERE a.k = b.k)");
  run.a.send("1,waiting");
  run.a.send("2,matched");
  run.b.send("3,matched");
  run.b.send("4,matched");
  CHECK(run.braid.prints("k\nmatched\n"));
  run.b.send("5,waiting");
  CHECK(run.braid.prints("k\nmatched\nwaiting\n"));
}

TEST_CASE("an outer join writes a match without waiting out the lateness") {
  TwoPipes run("SELECT a.ts, b.ts FROM a FULL JOIN b ON a.k = b.k AND a.ts = b.ts",
               both("lateness=10"));
  run.a.send("10,x");
  run.b.send("10,x");
  CHECK(run.braid.prints("10,10\n"));
}

TEST_CASE("a padded row that came out of order is not late for the next join") {
  TwoPipes run(
      "SELECT p.ts, q.ts FROM (SELECT a.ts, a.k FROM a LEFT JOIN b ON a.k = b.k AND b.ts BETWEEN "
      "a.ts AND a.ts + 50) p "
      "JOIN a q ON p.ts = q.ts",
      both("lateness=10"));
  run.a.send("10,x");
  run.a.send("5,y");
  run.a.send("30,z");
  run.b.send("30,other");
  run.b.send("31,z");
  CHECK(run.braid.prints("30,30\n"));
  run.b.send("100,other");
  CHECK(run.braid.prints("10,10\n5,5\n"));
}

TEST_CASE("a live join that nothing bounds draws a warning") {
  TwoPipes run("SELECT a.ts, b.ts FROM a JOIN b ON a.k = b.k");
  run.a.send("1,x");
  run.b.send("2,x");
  CHECK(run.braid.prints("1,2\n"));
  run.braid.send(SIGINT);
  CHECK(run.braid.wait().err.find("keeps every left and right row") != std::string::npos);
}

TEST_CASE("an unmatched row does not wait for an older one that may still match") {
  std::string query = "SELECT a.ts, b.ts FROM a [ROWS 1 PARTITION BY k] LEFT JOIN b ON a.k = b.k";
  std::string expected = "a.ts,b.ts\n2,\n";
  SUBCASE("padded") {}
  SUBCASE("NOT EXISTS") {
    query =
        "SELECT ts FROM a [ROWS 1 PARTITION BY k] WHERE NOT EXISTS (SELECT 1 FROM b WHERE a.k = "
        "b.k)";
    expected = "ts\n2\n";
  }
  TwoPipes run(query, {"--rehearse-recovery"});
  run.a.write("1,stays\n2,replaced\n3,replaced\n5,other\n");
  run.b.send("5,none");
  CHECK(run.braid.prints(expected));

  // It is not written again when its turn comes.
  run.a.close();
  run.b.close();
  CHECK(lines_of(run.braid.wait().out).size() == 5);
}

}  // namespace braid::test
