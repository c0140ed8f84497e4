// Joins orders with their payments twice: with a script, and with a plan built in C++.
//
// Prints:
//   order 1 paid 20
//   Ben did not pay
//   Ada paid 20

#include <braid/braid.hpp>
#include <iostream>

using namespace std::chrono_literals;

struct Order {
  braid::Instant placed;
  int id;
  std::string customer;
};

template <>
struct braid::Fields<Order> {
  static constexpr std::tuple list{field("placed", &Order::placed), field("id", &Order::id),
                                   field("customer", &Order::customer)};
};

struct Payment {
  braid::Instant made;
  int order;
  double amount;
};

namespace {

constexpr braid::Instant kNine = std::chrono::sys_days(2025y / 3 / 1) + 9h;

void join_with_a_script(const braid::Engine& engine) {
  const braid::Script script{R"(
    CREATE INPUT STREAM orders (ts TIMESTAMP, id BIGINT);
    CREATE INPUT STREAM payments (ts TIMESTAMP, order_id BIGINT, amount DOUBLE);
    SELECT o.id, p.amount FROM orders o JOIN payments p
      ON p.order_id = o.id AND p.ts BETWEEN o.ts AND o.ts + INTERVAL 1 HOUR;
  )"};
  const auto print = [](const braid::ResultBatch& batch) {
    const auto ids = batch.column("id").values<std::int64_t>();
    const auto amounts = batch.column("amount").values<double>();
    for (std::size_t row = 0; row < batch.rows(); ++row) {
      std::cout << "order " << ids[row] << " paid " << amounts[row] << '\n';
    }
  };
  braid::Job job = engine.start(script, {.pushed = {"orders", "payments"}, .on_result = print});
  job.push("orders", {kNine, 1});
  job.push("orders", {kNine + 1min, 2});
  job.push("payments", {kNine + 5min, 1, 20.0});
  job.finish();
}

void join_without_text(const braid::Engine& engine) {
  const auto orders = braid::from_range(
      "orders", std::vector<Order>{{kNine, 1, "Ada"}, {kNine + 1min, 2, "Ben"}}, &Order::placed);
  const auto payments =
      braid::from_range("payments", std::vector<Payment>{{kNine + 5min, 1, 20.0}}, &Payment::made);
  const auto join =
      orders.leftOuterJoin(payments).where("id").equalTo(&Payment::order).between(0s, 1h);
  for (const auto& [order, payment] : join.collect(engine)) {
    if (payment) {
      std::cout << order.customer << " paid " << payment->amount << '\n';
    } else {
      std::cout << order.customer << " did not pay\n";
    }
  }
}

}  // namespace

int main() {
  try {
    const braid::Engine engine;
    join_with_a_script(engine);
    join_without_text(engine);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
