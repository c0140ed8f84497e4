// Over two pipes that stay open, a result is written as soon as it is certain.

#include <doctest/doctest.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "tests/support/command.hpp"

namespace braid::test {
namespace {

class Pipe {
 public:
  explicit Pipe(const std::string& path) {
    REQUIRE(::mkfifo(path.c_str(), 0600) == 0);
    descriptor_ = ::open(path.c_str(), O_RDWR | O_CLOEXEC);
    send("ts,k");
  }
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;
  ~Pipe() { ::close(descriptor_); }

  void send(std::string line) const {
    line += '\n';
    REQUIRE(::write(descriptor_, line.data(), line.size()) == static_cast<ssize_t>(line.size()));
  }

 private:
  int descriptor_ = -1;
};

struct TwoPipes {
  explicit TwoPipes(const std::string& query, const std::string& lateness = "0")
      : braid(folder.path(),
              {"run", "-e",
               "CREATE STREAM a (ts BIGINT, k STRING) FROM 'a';"
               "CREATE STREAM b (ts BIGINT, k STRING) FROM 'b';" +
                   query,
               "--set", "a.lateness=" + lateness, "--set", "b.lateness=" + lateness}) {}

  ScratchFolder folder;
  Pipe a{folder.path("a")};
  Pipe b{folder.path("b")};
  Command braid;
};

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
  TwoPipes run("SELECT a.ts, b.ts FROM a FULL JOIN b ON a.k = b.k AND a.ts = b.ts", "10");
  run.a.send("10,x");
  run.b.send("10,x");
  CHECK(run.braid.prints("10,10\n"));
}

TEST_CASE("a padded row that came out of order is not late for the next join") {
  TwoPipes run(
      "SELECT p.ts, q.ts FROM (SELECT a.ts, a.k FROM a LEFT JOIN b ON a.k = b.k AND b.ts BETWEEN "
      "a.ts AND a.ts + 50) p "
      "JOIN a q ON p.ts = q.ts",
      "10");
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

}  // namespace braid::test
