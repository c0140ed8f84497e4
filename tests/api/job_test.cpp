#include <sys/stat.h>

#include <array>
#include <fstream>
#include <numeric>
#include <thread>

#include "tests/api/support.hpp"

namespace braid::test {
namespace {

using namespace std::chrono_literals;

Script over_a_and_b(const std::string& query) {
  return {
      "CREATE INPUT STREAM a (ts BIGINT, k BIGINT, v STRING);"
      "CREATE INPUT STREAM b (ts BIGINT, k BIGINT, w DOUBLE);" +
      query};
}

const std::string kJoin =
    "SELECT v, w FROM a JOIN b ON a.k = b.k AND b.ts BETWEEN a.ts AND a.ts + 10";

struct Fixture {
  Job start(const std::string& query) const {
    return quiet_engine().start(over_a_and_b(query), options);
  }

  void note_rejections() {
    options.on_rejected = [this](const RejectedRow& row) {
      rejected.push_back(row.origin + ":" + std::to_string(row.line) + " " + row.code + " " +
                         row.data);
    };
  }

  Lines rows;
  Lines rejected;
  Options options = recording(rows, {"a", "b"});
};

}  // namespace

TEST_CASE_FIXTURE(Fixture, "a match comes before the push of its second row returns") {
  Job job = start(kJoin);
  job.push("a", {1, 7, "text too long to be inline"});
  job.push("b", {2, 8, 0.5});
  CHECK(rows.empty());
  job.push("B", {3, 7, 2});
  job.push("b", {4, 7, std::nullopt});
  CHECK(rows == Lines{"text too long to be inline,2.0", "text too long to be inline,NULL"});
  CHECK(job.is_running());
  job.finish();
  CHECK(rows.size() == 2);
  CHECK_FALSE(job.is_running());
}

TEST_CASE_FIXTURE(Fixture, "advance decides an unmatched row, and makes earlier rows late") {
  note_rejections();
  Job job =
      start("SELECT v, w FROM a LEFT JOIN b ON a.k = b.k AND b.ts BETWEEN a.ts AND a.ts + 10");
  job.push("a", {1, 7, "x"});
  job.advance("a", at(100));
  job.advance("b", at(11));
  CHECK(rows.empty());
  job.advance("b", at(12));
  CHECK(rows == Lines{"x,NULL"});
  job.push("b", {11, 7, 1.5});
  CHECK(rejected == Lines{"b:1 late_row 11,7,1.5"});
}

TEST_CASE_FIXTURE(Fixture, "pushed text that is not UTF-8 is a bad value") {
  note_rejections();
  Job job = start("SELECT v FROM a");
  job.push("a", {1, 7, "K\xF6ln"});
  job.push("a", {2, 7, "Köln"});
  CHECK(rows == Lines{"Köln"});
  CHECK(rejected == Lines{"a:1 bad_value 1,7,K\\xF6ln"});
}

TEST_CASE("every type goes in and comes out, with its name") {
  std::size_t calls = 0;
  const auto inspect = [&](const ResultBatch& batch) {
    ++calls;
    CHECK(batch.stream() == "out");
    CHECK(batch.names()[1] == "flag");
    CHECK(batch.column("TS").get<Instant>(0) == at(5));
    CHECK(batch.column("flag").get<bool>(0) == true);
    CHECK(batch.column("n").values<std::int64_t>()[0] == -3);
    CHECK(batch.column("x").get<double>(0) == std::nullopt);
    CHECK(batch.column(4).get<std::string_view>(0) == "");
    CHECK(batch.column("span").get<std::chrono::nanoseconds>(0) == 2min);
    CHECK(batch.column("place").get<LonLat>(0) == LonLat{8.2, 53.1});
    CHECK(batch.starts()[0] == at(5));
    CHECK_REFUSED(batch.ends(), "Options::times");
    CHECK_REFUSED(batch.column("flg"), "did you mean flag?");
    CHECK_REFUSED(batch.column(7), "has no column 7");
    CHECK_REFUSED(batch.column("n").values<double>(), "BIGINT is read as DOUBLE");
    CHECK_REFUSED(batch.column("n").is_null(1), "no row 1");
  };
  Job job = quiet_engine().start({"CREATE INPUT STREAM s (ts TIMESTAMP, flag BOOLEAN, n BIGINT, x "
                                  "DOUBLE, t STRING, span INTERVAL, "
                                  "place GEOGRAPHY); CREATE OUTPUT STREAM out AS SELECT * FROM s"},
                                 {.pushed = {"s"}, .on_result = inspect});
  job.push("s", {at(5), true, -3, std::optional<double>(), std::string(), 2min, LonLat{8.2, 53.1}});
  CHECK(calls == 1);
}

TEST_CASE_FIXTURE(Fixture, "columns are cut into batches, and keep their NULLs and row numbers") {
  note_rejections();
  options.batch_rows = 3;
  Job job = start("SELECT a.ts, v FROM a [RANGE 5] a LEFT JOIN b [RANGE 5] b ON a.k = b.k");
  const std::vector<std::int64_t> times{1, 2, 3, 4, 2, 6, 7, 8, 9, 10};
  const std::vector<std::string_view> texts{"a", "b", "c", "d", "e", "f", "g", "h", "i", "j"};
  const std::array<std::uint8_t, 2> no_seventh{0b1011'1111, 0b11};
  const std::array<std::uint8_t, 2> no_ninth{0xFF, 0b10};
  job.push_columns("a", {{times, no_seventh.data()}, times, {texts, no_ninth.data()}});
  job.push_columns(
      "a", {std::span(times).first(0), std::span(times).first(0), std::span(texts).first(0)});
  job.finish();
  CHECK(rows == Lines{"1,a", "2,b", "3,c", "4,d", "6,f", "8,h", "9,NULL", "10,j"});
  CHECK(rejected == Lines{"a:5 late_row 2,2,e", "a:7 bad_value NULL,7,g"});
}

TEST_CASE_FIXTURE(Fixture, "lateness sorts pushed rows, and an end column ends them") {
  options = recording(rows, {"a"}, true);
  options.settings = {{"a.lateness", "5"}, {"a.end", "k"}, {"a.unit", "ns"}};
  Job job = start("SELECT DISTINCT v FROM a");
  job.push("a", {10, 20, "second"});
  job.push("a", {6, 8, "first"});
  job.push("a", {11, 11, "empty"});
  job.finish();
  CHECK(rows == Lines{"first@6-8", "second@10-20"});
}

TEST_CASE_FIXTURE(Fixture, "a pushed stream with no time column follows the clock") {
  options.pushed = {"s"};
  Job job = quiet_engine().start({"CREATE INPUT STREAM s (k BIGINT); SELECT COUNT(*) FROM "
                                  "TUMBLE(TABLE s, INTERVAL 1 MILLISECOND) GROUP BY window_end"},
                                 options);
  job.push("s", {1});
  std::this_thread::sleep_for(3ms);
  job.poll();
  CHECK(rows == Lines{"1"});
}

TEST_CASE_FIXTURE(Fixture, "a pushed table comes whole before the streams") {
  options.pushed = {"a", "names"};
  Job job = start(
      "CREATE TABLE names (k BIGINT, name STRING); SELECT v, name FROM a JOIN names USING (k)");
  job.push("names", {7, "seven"});
  CHECK_REFUSED(job.push("a", {1, 7, "x"}), "finish(\"names\")");
  CHECK_REFUSED(job.advance("names", at(1)), "is a table");
  job.finish("names");
  job.push("a", {1, 7, "x"});
  CHECK(rows == Lines{"x,seven"});
}

TEST_CASE_FIXTURE(Fixture, "a file is read in step with the pushed rows") {
  const ScratchFolder folder;
  std::string file = "ts,k,w\n";
  for (int ts = 0; ts < 1000; ++ts)
    file += std::to_string(ts) + "," + std::to_string(ts) + ",0.5\n";
  folder.write("b.csv", file);
  options.pushed = {"a"};
  options.inputs = {{"b", folder.path("b.csv")}};
  options.batch_rows = 10;
  Job job = start(kJoin);
  for (int ts = 0; ts < 1000; ts += 10) {
    job.push("a", {ts, ts, "x"});
    REQUIRE(rows.size() == ts / 10 + 1);
  }
  CHECK(statistics_of(job, "JOIN").peak_state_rows < 100);
}

TEST_CASE("each result reaches the callback under its name, unless it has a place of its own") {
  const ScratchFolder folder;
  Lines streams;
  Job job = quiet_engine().start(
      over_a_and_b("x = SELECT({predicate = 'k > 0'}, a) y = SELECT({predicate = 'k > 1'}, a) z = "
                   "PROJECT({attributes = ['v']}, a)"),
      {.outputs = {{"z", folder.path("z.csv")}},
       .pushed = {"a"},
       .on_result = [&](const ResultBatch& batch) { streams.emplace_back(batch.stream()); }});
  job.push("a", {1, 2, "p"});
  CHECK(streams == Lines{"x", "y"});
  CHECK(folder.read("z.csv") == "v\np\n");
}

TEST_CASE_FIXTURE(Fixture, "a refused call leaves the job as it was") {
  Job job = start(kJoin);
  const std::vector<std::int64_t> two{1, 2};
  const std::vector<double> one{1};
  CHECK_REFUSED(job.push("c", {1}), "pushed input named c");
  CHECK_REFUSED(job.push("a", {1, 2}), "a has 3 columns, not 2");
  CHECK_REFUSED(job.push("a", {1, 2.5, "x"}), "column k of a is BIGINT, not DOUBLE");
  CHECK_REFUSED(job.push("a", {1, ~std::uint64_t{0}, "x"}), "too large");
  CHECK_REFUSED(job.push_columns("b", {two, two, one}), "columns of one length");
  CHECK_REFUSED(job.advance("a", Instant::max()), "finish it instead");
  job.push("a", {1, 7, "x"});
  job.finish("a");
  CHECK_REFUSED(job.push("a", {2, 7, "y"}), "the input a is finished");
  job.push("b", {1, 7, 0.5});
  Job moved = std::move(job);
  CHECK_REFUSED(job.poll(), "moved from");  // NOLINT(bugprone-use-after-move)
  moved.finish();
  moved.finish();
  CHECK_REFUSED(moved.push("b", {2, 7, 0.5}), "the job is finished");
  CHECK(rows == Lines{"x,0.5"});
}

TEST_CASE_FIXTURE(Fixture, "a script or binding that cannot work is refused at the start") {
  CHECK_REFUSED(start("\nSELECT vv FROM a"), "<script>:2:8: error");
  CHECK_REFUSED(quiet_engine().start({"SELECT * FROM a"}, options), "CREATE INPUT STREAM a");
  CHECK_REFUSED(quiet_engine().run(over_a_and_b(kJoin), options), "use start()");
  CHECK_REFUSED(
      quiet_engine().run(over_a_and_b("SELECT * FROM a"), {.inputs = {{"a", "push://a"}}}),
      "Options::pushed");
}

TEST_CASE_FIXTURE(Fixture, "a row error that nothing takes fails the job") {
  Job job = start(kJoin);
  job.push("a", {5, 7, "x"});
  CHECK_REFUSED(job.push("a", {4, 7, "y"}), "a:2: error: column ts: 4 is late");
  CHECK_FALSE(job.is_running());
  CHECK_REFUSED(job.push("a", {6, 7, "z"}), "the job has failed");
  CHECK_REFUSED(job.save(), "the job has failed");
}

TEST_CASE_FIXTURE(Fixture, "state past max_memory fails the job, and names the operator") {
  options.max_memory = 1 << 20;
  Job job = start("SELECT a.ts FROM a JOIN b USING (k)");
  std::vector<std::int64_t> numbers(100'000);
  std::iota(numbers.begin(), numbers.end(), 0);
  CHECK_REFUSED(job.push_columns("b", {numbers, numbers, numbers}), "JOIN");
}

TEST_CASE_FIXTURE(Fixture, "whatever a callback does, the job stays sound") {
  std::optional<Job> job;
  std::function<void()> action;
  options.on_result = [&](const ResultBatch& /*batch*/) { action(); };
  job = start("SELECT v FROM a");
  SUBCASE("it calls the job") {
    action = [&] {
      CHECK_REFUSED(job->push("a", {2, 7, "y"}), "from one of its callbacks");
      CHECK_REFUSED(job->finish(), "from one of its callbacks");
      CHECK_REFUSED(job->save(), "from one of its callbacks");
      CHECK(statistics_of(*job, "SOURCE").rows_out == 1);
    };
    job->push("a", {1, 7, "x"});
    CHECK(job->is_running());
  }
  SUBCASE("it throws") {
    action = [] { throw std::domain_error("my own"); };
    CHECK_THROWS_AS(job->push("a", {1, 7, "x"}), std::domain_error);
    CHECK_REFUSED(job->finish(), "cause: my own");
  }
  SUBCASE("it destroys the job") {
    action = [&] { job.reset(); };
    job->push("a", {1, 7, "x"});
    CHECK_FALSE(job.has_value());
  }
  SUBCASE("it cancels") {
    action = [&] { job->cancel(); };
    job->push("a", {1, 7, "x"});
    CHECK_REFUSED(job->push("a", {2, 7, "y"}), "cancelled");
  }
}

TEST_CASE("a callback's exception passes through a plugin as it is") {
  Job job = probing_engine().start(over_a_and_b("SELECT v FROM SPLIT({predicate = 'k > 0'}, a)"),
                                   {.pushed = {"a"}, .on_result = [](const ResultBatch& /*batch*/) {
                                      throw std::domain_error("my own");
                                    }});
  CHECK_THROWS_AS(job.push("a", {1, 7, "x"}), std::domain_error);
}

TEST_CASE_FIXTURE(Fixture, "rows are welcome after LIMIT has ended the job") {
  Job job = start("SELECT v FROM a LIMIT 1");
  job.push("a", {1, 7, "x"});
  CHECK_FALSE(job.is_running());
  job.push("a", {2, 7, "y"});
  job.finish();
  CHECK(rows == Lines{"x"});
}

TEST_CASE_FIXTURE(Fixture, "another thread cancels a job that waits, and later jobs run") {
  const ScratchFolder folder;
  REQUIRE(::mkfifo(folder.path("pipe").c_str(), 0600) == 0);
  const std::fstream silent_writer(folder.path("pipe"), std::ios::in | std::ios::out);
  options.pushed = {"a"};
  options.inputs = {{"b", folder.path("pipe")}};
  Job waiting = start(kJoin);
  const std::jthread canceller([&] {
    std::this_thread::sleep_for(20ms);
    waiting.cancel();
  });
  waiting.finish();

  options = recording(rows, {"a"});
  Job later = start("SELECT COUNT(*) FROM a EMIT FINAL");
  later.push("a", {1, 7, "x"});
  later.finish();
  CHECK(rows == Lines{"1"});
}

TEST_CASE("a job outlives its engine, and sends warnings to that engine's handler") {
  Lines messages;
  Lines rows;
  Job job = Engine({}, [&](const std::string& message) {
              messages.push_back(message);
            }).start(over_a_and_b("SELECT v FROM a JOIN b USING (k)"), recording(rows, {"a", "b"}));
  job.push("a", {1, 7, "x"});
  job.push("b", {1, 7, 0.5});
  CHECK(rows == Lines{"x"});
  CHECK(messages.size() == 1);
}

}  // namespace braid::test
