/* The conformance kit behind `mortise check-plugin`. C99, with the conventions of mortise.h. */
#ifndef MORTISE_CHECK_H
#define MORTISE_CHECK_H

/* NOLINTBEGIN(modernize-*): this header is C. */
#include "mortise/mortise.h"

#ifdef __cplusplus
extern "C" {
#endif

enum MortiseCheckVerdict {
  MORTISE_CHECK_PASSED = 1,
  MORTISE_CHECK_FAILED = 2,
  MORTISE_CHECK_UNTESTED = 3, /* No case reached the operator. */
  MORTISE_CHECK_UNCHECKED = 4 /* Nothing says what it should give. */
};

typedef struct MortiseCheckResult {
  size_t struct_size;
  const char* name;
  int32_t verdict;
  const char* detail;
  const char* saved;    /* The folder that a failed case went to, or "". */
  const char* coverage; /* Since 1.1. For an operator or a group, what was tried, as JSON. Otherwise "". */
} MortiseCheckResult;

typedef struct MortiseCheckOptions {
  size_t struct_size;
  const MortiseHostOptions* host; /* For the plugin's options, the threads and the log. */
  const char* precision;
  const char* const* ops;              /* Only these operators. */
  const char* const* case_directories; /* Each a case in ONNX's test layout, a folder of them, or a single-op file. */
  int32_t only_cases;
  const char* failure_directory; /* NULL saves nothing. */
  double timeout_seconds;        /* For each step. 0: 30. */
  const char* const* models;     /* Since 1.1. ONNX files, whose nodes become cases. */
} MortiseCheckOptions;

/* Runs the plugin in a child process, and calls `report` as each check ends. A crash or a hang fails its check, and the
 * others go on. The status is only about the arguments. */
MORTISE_EXPORT MortiseStatus* MortiseCheckPlugin(const char* library, const MortiseCheckOptions* options,
                                                 void (*report)(void* context, const MortiseCheckResult* result),
                                                 void* context);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
