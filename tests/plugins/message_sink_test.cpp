#include <cstdio>

#include "tests/plugins/tape.hpp"

namespace braid::test {
namespace {

struct Rows : Tape {
  Rows() { write("a.csv", "ts,to,v\n1,x,\"two\nlines\"\n2,,plain\n3,y,\n"); }

  Outcome sink(const std::string& options, const std::string& columns = "*") const {
    return run("CREATE VIEW r AS SELECT " + columns + " FROM 'a.csv'; o = SINK({" + options +
               "}, r)");
  }

  std::string sent(const std::string& options, const std::string& columns = "*") const {
    std::remove(path("out").c_str());
    check_rows(sink("uri = 'tape://out/t'" + options, columns), "");
    return read("out");
  }
};

TEST_CASE("a sink sends each row as one message") {
  const Rows rows;
  CHECK(rows.sent("", "ts, v") ==
        "t|-|{\"ts\":1,\"v\":\"two\\nlines\"}\nt|-|{\"ts\":2,\"v\":\"plain\"}\n"
        "t|-|{\"ts\":3,\"v\":null}\n.end\n");
  CHECK(rows.sent(", format = 'csv', delimiter = ';', times = true", "v") ==
        "t|-|\"two~lines\";1;\nt|-|plain;2;\nt|-|;3;\n.end\n");
  CHECK(rows.sent(", format = 'bare'", "ts / 2") == "t|-|0.5\nt|-|1.0\nt|-|1.5\n.end\n");
  check_outcome(rows.sink("uri = 'tape://out/t', format = 'bare'"), 2, {"this result has 3"});
}

TEST_CASE("the topic and the key come from columns") {
  const Rows rows;
  CHECK(rows.sent(", topic_column = 'to', key_column = 'TS'", "ts, `to`") ==
        "x|1|{\"ts\":1}\nt|2|{\"ts\":2}\ny|3|{\"ts\":3}\n.end\n");
  CHECK(rows.sent(", format = 'bare', topic_column = 'to', key_column = 'ts'") ==
        "x|1|two~lines\nt|2|plain\ny|3|-\n.end\n");
  check_outcome(rows.sink("uri = 'tape://out/t', key_column = 'tss'"), 2, {"did you mean ts?"});
  check_outcome(rows.sink("uri = 'tape://out'"), 2, {"names no topic"});
  check_outcome(rows.sink("uri = 'tape://out', topic_column = 'to'"), 1,
                {"column to: the row's topic is NULL"});
}

TEST_CASE("a failed delivery fails the run") {
  const Rows rows;
  check_outcome(rows.sink("uri = 'tape://out/forbidden'"), 1,
                {"tape://out/forbidden: error: the broker refused a message"});
}

TEST_CASE("a query waits for a broker that is down, and loses nothing") {
  const Rows rows;
  rows.write("out.down", "");
  const auto run = rows.start("SELECT ts FROM 'a.csv'", {"--output", "tape://out/t"});
  REQUIRE(rows.comes_to_hold("out.taken", ":2}"));
  std::remove(rows.path("out.down").c_str());
  check_rows(run->wait(), "");
  CHECK(rows.read("out") == "t|-|{\"ts\":1}\nt|-|{\"ts\":2}\nt|-|{\"ts\":3}\n.end\n");
}

TEST_CASE("a run that fails does not wait long for a broker that is down") {
  const Tape tape("0|t|-|0|1\n.fail the tape tore\n");
  tape.write("out.down", "");
  check_outcome(tape.run("CREATE STREAM s (v BIGINT) FROM 'tape://in/t'; SELECT * FROM s",
                         {"--output", "tape://out/t", "--batch", "1"}),
                1, {"the tape tore", "1 message not delivered"});
}

}  // namespace
}  // namespace braid::test
