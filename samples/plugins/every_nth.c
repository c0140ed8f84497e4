/* A braid plugin in plain C, written to be copied: one function and one stateful operator.
 *
 *   cc -shared -fPIC -I include samples/plugins/every_nth.c -o every_nth.so
 *   braid run --plugin ./every_nth.so -e "SELECT HALF(price) FROM EVERY_NTH({n = 2}, 'bids.csv')"
 */
#include <braid/plugin.h>
#include <stdlib.h>

static const braid_host* host;

/* ---- HALF(x) ---- */

static braid_error half(void* data, braid_call* call, const braid_column* operands, uint64_t rows,
                        void* results) {
  const double* x = operands[0].values;
  double* out = results;
  (void)data;
  (void)call;
  /* braid makes the result NULL wherever the operand is. */
  for (uint64_t row = 0; row < rows; ++row) out[row] = x[operands[0].is_constant ? 0 : row] / 2;
  return NULL;
}

static const uint32_t half_operands[] = {BRAID_TYPE_DOUBLE};

static const braid_function half_function = {
    .size = sizeof(braid_function),
    .traits = BRAID_FUNCTION_PURE | BRAID_FUNCTION_NEVER_FAILS,
    .name = "HALF",
    .help = "Half of a number.",
    .example = "HALF(v)",
    .operand_types = half_operands,
    .operand_count = 1,
    .result_type = BRAID_TYPE_DOUBLE,
    .evaluate = half,
};

/* ---- EVERY_NTH({n = ...}, input) ---- */

typedef struct counter {
  int64_t n;
  int64_t seen; /* Since the last row that passed. */
} counter;

static int64_t argument_n(braid_context* context) {
  braid_value n = {.size = sizeof n};
  host->argument(context, "n", 0, &n);
  return n.integer;
}

static braid_error bind(void* data, braid_context* context) {
  (void)data;
  if (argument_n(context) < 1) {
    host->blame(context, "n");
    return "n must be at least 1";
  }
  for (uint32_t column = 0; column < host->field_count(context, 0); ++column) {
    if (host->keep_field(context, 0, 0, column) != 0) break;
  }
  return NULL;
}

static braid_error create(void* data, braid_context* context, void** instance) {
  counter* self = calloc(1, sizeof *self);
  (void)data;
  if (!self) return "out of memory";
  self->n = argument_n(context);
  *instance = self;
  return NULL;
}

static braid_error push(void* instance, braid_context* context, uint32_t port,
                        const braid_batch* batch) {
  counter* self = instance;
  uint32_t* passed = malloc(batch->rows * sizeof *passed);
  uint64_t count = 0;
  (void)port;
  if (!passed) return "out of memory";
  for (uint32_t row = 0; row < batch->rows; ++row) {
    if (++self->seen < self->n) continue;
    self->seen = 0;
    passed[count++] = row;
  }
  host->emit(context, 0, batch, passed, count);
  free(passed);
  return NULL;
}

static braid_error save(void* instance, braid_context* context) {
  const counter* self = instance;
  host->write_state(context, &self->seen, sizeof self->seen);
  return NULL;
}

static braid_error restore(void* instance, uint32_t version, const void* state, uint64_t bytes) {
  counter* self = instance;
  if (version != 1 || bytes != sizeof self->seen) return "the saved state is not a count";
  memcpy(&self->seen, state, sizeof self->seen);
  return NULL;
}

static const braid_parameter n_parameter = {
    .size = sizeof(braid_parameter),
    .kind = BRAID_PARAMETER_INTEGER,
    .name = "n",
    .help = "One row in this many passes.",
    .is_required = 1,
};

static const braid_parameter* const parameters[] = {&n_parameter};

static const braid_operator every_nth_operator = {
    .size = sizeof(braid_operator),
    .traits = BRAID_OPERATOR_KEEPS_INTERVALS,
    .name = "EVERY_NTH",
    .help = "Passes rows n, 2n, 3n and so on.",
    .example = "EVERY_NTH({n = 2}, a)",
    .min_inputs = 1,
    .max_inputs = 1,
    .parameters = parameters,
    .parameter_count = 1,
    .state_version = 1,
    .bind = bind,
    .create = create,
    .destroy = free,
    .push = push,
    .save = save,
    .restore = restore,
};

/* ---- The plugin ---- */

static const braid_function* const functions[] = {&half_function};
static const braid_operator* const operators[] = {&every_nth_operator};

static const braid_plugin table = {
    .size = sizeof(braid_plugin),
    .abi_version = BRAID_ABI_VERSION,
    .name = "every_nth",
    .functions = functions,
    .operators = operators,
    .function_count = 1,
    .operator_count = 1,
};

braid_error braid_plugin_entry(const braid_host* given, const braid_plugin** plugin) {
  host = given;
  *plugin = &table;
  return NULL;
}
