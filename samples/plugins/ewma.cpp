// A braid plugin in C++, written to be copied: a moving average for each key.
//
//   c++ -std=c++20 -O2 -shared -fPIC -I include samples/plugins/ewma.cpp -o ewma.so
//   braid run --plugin ./ewma.so -e
//     "SELECT * FROM EWMA({key = 'sensor', value = 'celsius', alpha = 0.5}, 'readings.csv')"

#include <braid/plugin.hpp>
#include <map>

namespace {

using namespace braid::plugin;

class Ewma {
 public:
  static void bind(Binder& binder) {
    if (binder.find("key")->type != BRAID_TYPE_STRING)
      throw BadArgument("key", "the key must be text");
    if (binder.find("value")->type != BRAID_TYPE_DOUBLE)
      throw BadArgument("value", "the value must be a DOUBLE");
    binder.keep_fields(0);
    binder.add_field("ewma", BRAID_TYPE_DOUBLE);
    binder.describe("state", "one average for each key");
  }

  explicit Ewma(const Setup& setup) : alpha_(setup.number("alpha", 0.1)) {}

  void push(Run run, std::uint32_t /*port*/, const Batch& batch) {
    const Column keys = run.evaluate("key", batch);
    const Column values = run.evaluate("value", batch);
    ColumnBuilder smoothed(BRAID_TYPE_DOUBLE);
    for (std::size_t row = 0; row < batch.rows(); ++row) {
      if (keys.is_null(row) || values.is_null(row)) {
        smoothed.add_null();
      } else {
        smoothed.add(update(keys.get<std::string_view>(row), values.get<double>(row)));
      }
    }
    run.emit_with(batch, {smoothed.view()});
  }

  void save(StateWriter& state) const {
    state.write<std::uint64_t>(averages_.size());
    for (const auto& [key, average] : averages_) {
      state.write_text(key);
      state.write(average);
    }
  }

  void restore(StateReader& state) {
    for (auto keys = state.read<std::uint64_t>(); keys > 0; --keys) {
      const std::string_view key = state.read_text();
      averages_.emplace(key, state.read<double>());
    }
  }

 private:
  double update(std::string_view key, double value) {
    const auto known = averages_.find(key);
    if (known == averages_.end()) return averages_.emplace(key, value).first->second;
    return known->second += alpha_ * (value - known->second);
  }

  double alpha_;
  std::map<std::string, double, std::less<>> averages_;
};

}  // namespace

BRAID_PLUGIN("ewma", plugin) {
  plugin.add_operator<Ewma>({
      .name = "EWMA",
      .help = "Adds `ewma`, the exponentially weighted moving average of a value for each key.",
      .example = "EWMA({key = 'CAST(k AS STRING)', value = 'v / 1'}, a)",
      .parameters = {{"key", BRAID_PARAMETER_EXPRESSION, "What to average by.", true},
                     {"value", BRAID_PARAMETER_EXPRESSION, "What to average.", true},
                     {"alpha", BRAID_PARAMETER_NUMBER,
                      "The newest value's weight; 0.1 by default."}},
      .traits = BRAID_OPERATOR_KEEPS_INTERVALS,
      .state_version = 1,
  });
}
