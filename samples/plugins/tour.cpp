// A function, an aggregate, a source, a sink and a transport in C++, written to be copied.
//
//   c++ -std=c++20 -O2 -shared -fPIC -I include samples/plugins/tour.cpp -o tour.so
//   braid run --plugin ./tour.so -e "SELECT RMS(ROOT(n)) FROM TICKS({count = 5})"

#include <braid/plugin.hpp>
#include <cinttypes>
#include <cmath>
#include <cstdio>

using namespace braid::plugin;

namespace {

double root(Row& row, double x) {
  if (x < 0) return row.fail("a negative number has no root", "test the sign first");
  return std::sqrt(x);
}

struct Rms {
  double squares = 0;
  double count = 0;

  void add(double x) {
    squares += x * x;
    ++count;
  }
  std::optional<double> result() const {
    if (count == 0) return std::nullopt;
    return std::sqrt(squares / count);
  }
};

class Ticks {
 public:
  static void bind(Binder& binder) {
    binder.add_time_field("ts");
    binder.add_field("n", BRAID_TYPE_BIGINT);
  }

  explicit Ticks(const Setup& setup) : count_(setup.integer("count")) {}

  void poll(Run run, Poll& poll) {
    Rows rows(std::array{BRAID_TYPE_TIMESTAMP, BRAID_TYPE_BIGINT});
    for (; next_ < count_ && rows.size() < poll.wanted_rows; ++next_) {
      const Time start = next_ * 1'000'000'000;
      rows.add_row(start);
      rows[0].add(Timestamp{start});
      rows[1].add(next_);
    }
    run.emit(rows.view());
    if (next_ >= count_) poll.progress = BRAID_FOREVER;
  }

  void save(StateWriter& state) const { state.write(next_); }
  void restore(StateReader& state) { next_ = state.read<std::int64_t>(); }

 private:
  std::int64_t count_;
  std::int64_t next_ = 0;
};

struct Tally {
  std::uint64_t rows = 0;

  void write(Run /*run*/, const Batch& batch) { rows += batch.rows(); }
  void finish(Run /*run*/) const {
    if (std::printf("%" PRIu64 " rows\n", rows) < 0 || std::fflush(stdout) != 0)
      throw std::runtime_error("cannot write to standard output");
  }

  void save(StateWriter& state) const { state.write(rows); }
  void restore(StateReader& state) { rows = state.read<std::uint64_t>(); }
};

class Echo {
 public:
  Echo(Link link, const Address& address, bool /*only_peeks*/)
      : payload_(address.path), count_(link.integer("count", 1)) {}

  void receive(Link /*link*/, Receipt& receipt) {
    messages_.clear();
    for (; next_ < count_ && messages_.size() < receipt.wanted_messages; ++next_) {
      Message& message = messages_.emplace_back();
      message.payload = bytes_of(payload_);
      message.offset = next_;
    }
    receipt.messages = messages_.data();
    receipt.message_count = messages_.size();
    receipt.has_ended = next_ >= count_ ? 1 : 0;
  }

 private:
  std::string payload_;
  std::int64_t count_;
  std::int64_t next_ = 0;
  std::vector<Message> messages_;
};

}  // namespace

BRAID_PLUGIN("tour", plugin) {
  plugin.add_function<root>(
      {.name = "ROOT", .help = "The square root.", .traits = BRAID_FUNCTION_PURE});
  plugin.add_aggregate<Rms>({.name = "RMS", .help = "The root mean square.", .example = "RMS(v)"});
  plugin.add_source<Ticks>({
      .name = "TICKS",
      .help = "One row for each second from the start of 1970.",
      .example = "TICKS({count = 3})",
      .parameters = {{"count", BRAID_PARAMETER_INTEGER, "How many rows.", true}},
      .traits = BRAID_SOURCE_RECORDED,
  });
  plugin.add_sink<Tally>({
      .name = "TALLY",
      .help = "Prints the number of rows.",
      .example = "TALLY(a)",
      .traits = BRAID_SINK_IGNORES_ENDS,
  });
  plugin.add_transport<Echo, void>({
      .scheme = "echo",
      .source = {.help = "Gives the URI's path as the payload of each message.",
                 .parameters = {{"count", BRAID_PARAMETER_INTEGER, "How many messages (1)."}}},
  });
}
