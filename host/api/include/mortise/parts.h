/* For a runtime that hands parts of its own graphs to Mortise. C99, with the conventions of mortise.h. Since 1.1. */
#ifndef MORTISE_PARTS_H
#define MORTISE_PARTS_H

/* NOLINTBEGIN(modernize-*): this header is C. */
#include "mortise/mortise.h"

#ifdef __cplusplus
extern "C" {
#endif

/* An ONNX model in memory, with its weights in a file. */
typedef struct MortisePart {
  size_t struct_size;
  const void* model;
  size_t model_size;
  /* All its external data is read from this file, whatever location a tensor names. NULL if it has none. */
  const char* data_path;
} MortisePart;

/* What the stores make of one node of the main graph, with all that its subgraphs hold. */
typedef struct MortiseNodeSupport {
  size_t struct_size;
  const char* output;   /* The name of its first output. */
  int32_t is_supported; /* With the option "require", by a store that is required. */
  int32_t is_work;      /* It is more than a view, or arithmetic on shapes. */
  const char* refusals; /* "STORE: REASON" for each store that did not take it, joined by "; ". */
} MortiseNodeSupport;

/* Places the nodes, and reports on each that is not folded away. Nothing is compiled, and a node that no store takes is
 * no failure. The data's file is mapped, so it must not be cut short meanwhile. */
MORTISE_EXPORT MortiseStatus* MortisePartSupport(const MortiseHost* host, const MortisePart* part,
                                                 const MortiseSessionOptions* options,
                                                 void (*report)(void* context, const MortiseNodeSupport* node),
                                                 void* context);

/* The session holds the data's file, and so has in memory only the weights that its stores use. */
MORTISE_EXPORT MortiseStatus* MortiseSessionCreateForPart(const MortiseHost* host, const MortisePart* part,
                                                          const MortiseSessionOptions* options,
                                                          MortiseSession** session);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
