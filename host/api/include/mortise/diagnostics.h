/* Dump files, and finding the node where a store goes wrong. C99, with the conventions of mortise.h. */
#ifndef MORTISE_DIAGNOSTICS_H
#define MORTISE_DIAGNOSTICS_H

/* NOLINTBEGIN(modernize-*): this header is C. */
#include "mortise/mortise.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct MortiseDump MortiseDump;

/* The host's stores turn formats such as NC1HWC0 into their origin layout. */
MORTISE_EXPORT MortiseStatus* MortiseDumpOpen(const MortiseHost* host, const char* path, MortiseDump** dump);
MORTISE_EXPORT void MortiseDumpRelease(MortiseDump* dump);
MORTISE_EXPORT MortiseStatus* MortiseDumpReport(const MortiseDump* dump, char** json);
/* `position` is in the report's "tensors". You release the tensor. */
MORTISE_EXPORT MortiseStatus* MortiseDumpTensor(const MortiseDump* dump, size_t position, MortiseTensor** tensor);

/* One thread at a time may use it, and its session must outlive it. */
typedef struct MortiseComparer MortiseComparer;

typedef struct MortiseCompareOptions {
  size_t struct_size;
  const char* store;     /* The store to judge, or else: */
  const char* against;   /* A folder of dump files to judge. */
  const char* reference; /* NULL: the reference stores. */
  /* NULL: tolerances follow the data type and the length of the sums. */
  const double* rtol;
  const double* atol;
  size_t top_k;                  /* 0: 5. */
  const char* failure_directory; /* Where the smallest part that fails is saved. NULL saves nothing. */
  uint64_t seed;                 /* Since 1.1. Of the inputs that are made up. */
} MortiseCompareOptions;

MORTISE_EXPORT MortiseStatus* MortiseComparerCreate(MortiseSession* session, const MortiseCompareOptions* options,
                                                    MortiseComparer** comparer);
MORTISE_EXPORT void MortiseComparerRelease(MortiseComparer* comparer);
/* Runs one more set of inputs. One that is NULL is made up, at several sizes if it has open dimensions. Against dumps,
 * call it once; an input that is NULL is then taken from them. */
MORTISE_EXPORT MortiseStatus* MortiseComparerAdd(MortiseComparer* comparer, const MortiseTensor* const* inputs,
                                                 size_t input_count);
/* If its key "compared" is 0, that no divergence was found says nothing. */
MORTISE_EXPORT MortiseStatus* MortiseComparerReport(const MortiseComparer* comparer, char** json);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
