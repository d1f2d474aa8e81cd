/* The kernel store "@NAME@". It takes float32 Relu, and other stores run the rest of a model. */
#include "kernel_table.h"

/* Asked for each node. Its types are known, but its shapes may not be yet. Returns NULL, or the reason to refuse. */
static const char* CheckRelu(const MortiseNode* node) {
  return HasInput(node, 0, MORTISE_FLOAT32) ? NULL : "the input is not float32, the only type implemented";
}

/* Several threads may be in here at once, so it keeps no state. Returns NULL, or what went wrong. */
static const char* Relu(const MortiseLaunch* launch, const Attribute* attributes) {
  const float* x = DataOf(launch->inputs[0]);
  float* y = DataOf(launch->outputs[0]);
  const size_t count = SizeOf(launch->outputs[0]);
  (void)attributes;
  /* Testing "below zero" lets NaN pass through. */
  for (size_t i = 0; i < count; ++i) y[i] = x[i] < 0.0F ? 0.0F : x[i];
  return NULL;
}

/* One row for each operator. A row costs 0 unless it says otherwise, so it is asked before the stores that ship. */
static const Op kOps[] = {
    {.type = "Relu", .check = CheckRelu, .run = Relu},
};

MortiseStatus* MortiseCreatePlugin(const MortiseServices* services, const char* plugin_directory,
                                   const MortisePlugin** plugin) {
  (void)plugin_directory;
  return CreateStore(services, "@NAME@", "1.0", kOps, sizeof kOps / sizeof kOps[0], plugin);
}
