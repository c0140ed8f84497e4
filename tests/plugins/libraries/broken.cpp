// A plugin whose tables have the fault that BRAID_TEST_FAULT names.

#include <braid/plugin.h>

#include <cstddef>
#include <cstdlib>
#include <stdexcept>
#include <string_view>

namespace {

braid_error evaluate(void* /*data*/, braid_call* /*call*/, const braid_column* /*operands*/,
                     uint64_t /*rows*/, void* /*results*/) {
  return "it is not meant to be called";
}

braid_function function;
braid_operator an_operator;
const braid_function* const kFunctions[] = {&function};
const braid_operator* const kOperators[] = {&an_operator};
const braid_aggregate kAggregate{.size = sizeof(braid_aggregate), .name = "HOLLOW"};
const braid_source kSource{.size = sizeof(braid_source), .name = "HOLLOW"};
const braid_sink kSink{.size = sizeof(braid_sink), .name = "HOLLOW"};
const braid_aggregate* const kAggregates[] = {&kAggregate};
const braid_source* const kSources[] = {&kSource};
const braid_sink* const kSinks[] = {&kSink};
const braid_receiver kReceiver{.size = sizeof(braid_receiver)};
const braid_transport kTransport{
    .size = sizeof(braid_transport), .scheme = "hollow", .receiver = &kReceiver};
const braid_transport* const kTransports[] = {&kTransport};
braid_plugin table;

}  // namespace

braid_error braid_plugin_entry(const braid_host* /*host*/, const braid_plugin** plugin) {
  const char* variable = std::getenv("BRAID_TEST_FAULT");
  const std::string_view fault = variable != nullptr ? variable : "";
  function = {.size = sizeof function,
              .name = "BROKEN",
              .result_type = BRAID_TYPE_BIGINT,
              .evaluate = evaluate};
  an_operator = {.size = sizeof an_operator, .name = "HOLLOW"};
  table = {.size = sizeof table,
           .abi_version = BRAID_ABI_VERSION,
           .name = "broken",
           .functions = kFunctions,
           .operators = kOperators,
           .function_count = 1,
           .aggregates = kAggregates,
           .sources = kSources,
           .sinks = kSinks,
           .transports = kTransports};

  if (fault == "entry") return "the licence has run out";
  if (fault == "throw") throw std::runtime_error("nobody caught this");
  if (fault == "newer") table.abi_version = BRAID_ABI_VERSION + 1;
  if (fault == "size") function.size = 0;
  if (fault == "short") function.size = offsetof(braid_function, evaluate);
  if (fault == "name") function.name = "two words";
  if (fault == "type") function.result_type = 99;
  if (fault == "operator") table.operator_count = 1;
  if (fault == "aggregate") table.aggregate_count = 1;
  if (fault == "source") table.source_count = 1;
  if (fault == "sink") table.sink_count = 1;
  if (fault == "transport") table.transport_count = 1;
  if (fault == "clash") function.name = "st_x";
  if (fault == "shadow") function.name = "abs";
  if (fault != "table") *plugin = &table;
  return nullptr;
}
