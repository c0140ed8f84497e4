/* One of each kind, built against the first plugin.h, which lies beside it. It stands for the
 * plugins that users have already built, so neither file may ever change. */
#include <stdio.h>
#include <stdlib.h>

#include "plugin.h"

static const braid_host* host;
static const uint32_t one_bigint[] = {BRAID_TYPE_BIGINT};

static int64_t bigint_at(const braid_column* column, uint64_t row) {
  return ((const int64_t*)column->values)[column->is_constant ? 0 : row];
}

/* ---- OLD_NEGATE(x) ---- */

static braid_error negate(void* data, braid_call* call, const braid_column* operands, uint64_t rows,
                          void* results) {
  (void)data;
  for (uint64_t row = 0; row < rows; ++row) {
    if (braid_is_null(operands, row)) continue;
    if (bigint_at(operands, row) == INT64_MIN) {
      host->fail_row(call, row, "it has no negative", "use a DOUBLE");
    } else {
      ((int64_t*)results)[row] = -bigint_at(operands, row);
    }
  }
  return NULL;
}

static const braid_function function = {.size = sizeof function,
                                        .name = "OLD_NEGATE",
                                        .operand_types = one_bigint,
                                        .operand_count = 1,
                                        .result_type = BRAID_TYPE_BIGINT,
                                        .evaluate = negate};

/* ---- OLD_XOR(x) ---- */

typedef struct groups {
  int64_t* bits;
  uint32_t count;
} groups;

static braid_error create_groups(void* data, void** instance) {
  (void)data;
  *instance = calloc(1, sizeof(groups));
  return *instance ? NULL : "out of memory";
}

static void destroy_groups(void* instance) {
  free(((groups*)instance)->bits);
  free(instance);
}

static braid_error update(void* instance, braid_call* call, const braid_update* work) {
  groups* self = instance;
  (void)call;
  if (work->group_count > self->count) {
    int64_t* more = realloc(self->bits, work->group_count * sizeof *more);
    if (!more) return "out of memory";
    self->bits = more;
    while (self->count < work->group_count) more[self->count++] = 0;
  }
  for (uint64_t i = 0; i < work->step_count; ++i) {
    const braid_step step = work->steps[i];
    if (step.action == BRAID_STEP_RESULT) {
      ((int64_t*)work->results)[step.row] = self->bits[step.group];
    } else if (step.action == BRAID_STEP_CLEAR) {
      self->bits[step.group] = 0;
    } else {
      self->bits[step.group] ^= bigint_at(work->operands, step.row);
    }
  }
  return NULL;
}

static const braid_aggregate aggregate = {
    .size = sizeof aggregate,
    .traits = BRAID_AGGREGATE_REMOVES | BRAID_AGGREGATE_ANY_ORDER,
    .name = "OLD_XOR",
    .operand_types = one_bigint,
    .operand_count = 1,
    .result_type = BRAID_TYPE_BIGINT,
    .create = create_groups,
    .destroy = destroy_groups,
    .update = update};

/* ---- OLD_PASS(input) ---- */

static braid_error keep_all(void* data, braid_context* context) {
  (void)data;
  for (uint32_t column = 0; column < host->field_count(context, 0); ++column)
    host->keep_field(context, 0, 0, column);
  return NULL;
}

static braid_error pass(void* instance, braid_context* context, uint32_t port,
                        const braid_batch* batch) {
  (void)instance;
  host->emit(context, port, batch, NULL, 0);
  return NULL;
}

static const braid_operator an_operator = {.size = sizeof an_operator,
                                           .traits = BRAID_OPERATOR_STATELESS,
                                           .name = "OLD_PASS",
                                           .min_inputs = 1,
                                           .max_inputs = 1,
                                           .bind = keep_all,
                                           .push = pass};

/* ---- OLD_SOURCE({first = n}): n, 2n and 4n ---- */

static braid_error declare(void* data, braid_context* context) {
  (void)data;
  host->add_time_field(context, "ts");
  host->add_field(context, 0, "n", BRAID_TYPE_BIGINT);
  return NULL;
}

static braid_error poll_once(void* instance, braid_context* context, braid_poll* poll) {
  braid_value first = {.size = sizeof first};
  (void)instance;
  host->argument(context, "first", 0, &first);
  const int64_t starts[] = {1000000000, 2000000000, 3000000000};
  const int64_t values[] = {first.integer, 2 * first.integer, 4 * first.integer};
  const braid_column columns[] = {{starts, NULL, BRAID_TYPE_TIMESTAMP, 0},
                                  {values, NULL, BRAID_TYPE_BIGINT, 0}};
  const braid_batch batch = {sizeof batch, 2, 3, columns, starts, NULL};
  host->emit(context, 0, &batch, NULL, 0);
  poll->progress = BRAID_FOREVER;
  return NULL;
}

static const braid_parameter first_parameter = {.size = sizeof first_parameter,
                                                .kind = BRAID_PARAMETER_INTEGER,
                                                .name = "first",
                                                .is_required = 1};
static const braid_parameter* const source_parameters[] = {&first_parameter};

static const braid_source source = {.size = sizeof source,
                                    .traits = BRAID_SOURCE_RECORDED,
                                    .name = "OLD_SOURCE",
                                    .parameters = source_parameters,
                                    .parameter_count = 1,
                                    .bind = declare,
                                    .poll = poll_once};

/* ---- OLD_SINK(input): prints the last column, a BIGINT ---- */

static braid_error print_rows(void* instance, braid_context* context, const braid_batch* batch) {
  (void)instance;
  (void)context;
  for (uint64_t row = 0; row < batch->rows; ++row)
    printf("%lld ", (long long)bigint_at(&batch->columns[batch->column_count - 1], row));
  return NULL;
}

static braid_error print_end(void* instance, braid_context* context) {
  (void)instance;
  (void)context;
  return puts("end") < 0 || fflush(stdout) != 0 ? "cannot write" : NULL;
}

static const braid_sink sink = {
    .size = sizeof sink, .name = "OLD_SINK", .write = print_rows, .finish = print_end};

/* ---- The plugin ---- */

static const braid_function* const functions[] = {&function};
static const braid_aggregate* const aggregates[] = {&aggregate};
static const braid_operator* const operators[] = {&an_operator};
static const braid_source* const sources[] = {&source};
static const braid_sink* const sinks[] = {&sink};

static const braid_plugin table = {.size = sizeof table,
                                   .abi_version = BRAID_ABI_VERSION,
                                   .name = "frozen",
                                   .functions = functions,
                                   .operators = operators,
                                   .function_count = 1,
                                   .operator_count = 1,
                                   .aggregates = aggregates,
                                   .sources = sources,
                                   .sinks = sinks,
                                   .aggregate_count = 1,
                                   .source_count = 1,
                                   .sink_count = 1};

braid_error braid_plugin_entry(const braid_host* given, const braid_plugin** plugin) {
  host = given;
  *plugin = &table;
  return NULL;
}
