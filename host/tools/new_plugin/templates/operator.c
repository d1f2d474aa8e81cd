/* The kernel store "@NAME@", for the operator in op.json. What is left to write is marked TODO. */
#include "float16.h"
#include "kernel_table.h"

/* Asked for each node. Its types are known, but its shapes may not be yet. Returns NULL, or the reason to refuse. */
static const char* Check(const MortiseNode* node) {
  /* @CHECKS@ */
  return NULL;
}

/* The shape rule. An output that it leaves unset has the shape that the file declares. */
static MortiseStatus* Infer(const MortiseServices* services, const MortiseNode* node, const MortiseTypeSink* sink) {
  const char* reason = Check(node);
  MortiseStatus* status = reason == NULL ? NULL : MakeStatus(services, MORTISE_UNSUPPORTED, "%s", reason);
  /* @SHAPE_RULE@ */
  return status;
}

/* Operands are dense and row-major. Several threads may be in here at once, so it keeps no state. Returns NULL, or
 * what went wrong. */
static const char* Compute(const MortiseLaunch* launch, const Attribute* attributes) {
  /* @VARIABLES@ */

  /* TODO: replace the next line with the loop, and return NULL. */
  return "the loop is not written yet; see TODO in store.c";
}

static const AttributeSpec kAttributes[] = {
    /* @ATTRIBUTES@ */
    {NULL, 0},
};

static const Op kOps[] = {
    {
        .domain = "ascend",
        .type = "@OP@",
        .attributes = kAttributes,
        .check = Check,
        .run = Compute,
        .infer = Infer,
    },
};

MortiseStatus* MortiseCreatePlugin(const MortiseServices* services, const char* plugin_directory,
                                   const MortisePlugin** plugin) {
  (void)plugin_directory;
  return CreateStore(services, "@NAME@", "1.0", kOps, sizeof kOps / sizeof kOps[0], plugin);
}
