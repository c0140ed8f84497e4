// The smallest operator. It shows what going through a plugin costs: no column is copied.
//
//   braid run --plugin ./pass.so -e "SELECT * FROM PASS('bids.csv')"

#include <braid/plugin.hpp>

using namespace braid::plugin;

struct Pass {
  static void bind(Binder& binder) { binder.keep_fields(0); }
  static void push(Run run, std::uint32_t /*port*/, const Batch& batch) { run.emit(batch); }
};

BRAID_PLUGIN("pass", plugin) {
  plugin.add_operator<Pass>({
      .name = "PASS",
      .help = "Passes every row on unchanged.",
      .example = "PASS(a)",
      .traits = BRAID_OPERATOR_STATELESS | BRAID_OPERATOR_PASSES_COLUMNS,
  });
}
