/* The C API of libmortise: load plugins, compile a model, run it. C99. mortise.hpp is the C++ layer over it.
 *
 * Errors.    A function that can fail returns NULL, or a status that you release. It then gives you nothing else.
 * Options.   Zero a struct and set its struct_size; zero is the default of every field. NULL means all defaults.
 *            A library that is older than your header refuses a field that it lacks, unless that is zero.
 * Lifetime.  Arguments are borrowed for the call unless said otherwise. Release handles in any order; NULL is allowed.
 * Threads.   Any thread may use any handle, and many may run one session at once.
 *
 * The library never prints, exits or installs a signal handler.
 */
#ifndef MORTISE_MORTISE_H
#define MORTISE_MORTISE_H

/* NOLINTBEGIN(modernize-*): this header is C. */
#include "mortise/abi.h" /* For the codes, log levels, data types and value flags. */

#ifdef __cplusplus
extern "C" {
#endif

MORTISE_EXPORT const char* MortiseVersion(void);

MORTISE_EXPORT int32_t MortiseStatusCode(const MortiseStatus* status);
MORTISE_EXPORT const char* MortiseStatusMessage(const MortiseStatus* status);
MORTISE_EXPORT void MortiseStatusRelease(MortiseStatus* status);

/* For reports and descriptions. */
MORTISE_EXPORT void MortiseTextRelease(char* text);

/* ---- Hosts: the stores found in some directories ---- */

typedef struct MortiseHost MortiseHost;

typedef struct MortiseHostOptions {
  size_t struct_size;
  /* Searched in this order, then MORTISE_PLUGIN_PATH if asked, then the directory that ships. Each list of strings in
   * this header ends with NULL. */
  const char* const* plugin_directories;
  int32_t read_plugin_path;
  int32_t skip_shipped_stores;
  const char* const* store_options; /* Each is "STORE.KEY=VALUE". */
  size_t threads;                   /* The default for sessions. 0: one for each CPU that the process may use. */
  /* `source` is "host" or a store's name. Called from any thread, one call at a time, for as long as the host lives, or
   * a session of it, a state, or a tensor in a store's memory. */
  void (*log)(void* context, int32_t level, const char* source, const char* message);
  void* log_context;
  int32_t log_level; /* The lowest that reaches `log`, so with 0 every message does. */
  /* Stores to run in worker processes, which contain their crashes and hangs. It is no defence against malice. */
  const char* const* isolate;
  double store_timeout_seconds; /* A worker that takes longer over one call or task has hung. 0: 30. */
  /* A library that does not ship is first loaded in a worker, in case it crashes. Those that pass are noted in this
   * folder and not tried again until they change. With NULL, each host tries them all. */
  const char* probe_cache;
  int32_t skip_probe;
  int32_t reserved; /* Zero. */
} MortiseHostOptions;

/* A plugin that cannot be used is no failure: it is logged, and the report says why. */
MORTISE_EXPORT MortiseStatus* MortiseHostCreate(const MortiseHostOptions* options, MortiseHost** host);
MORTISE_EXPORT void MortiseHostRelease(MortiseHost* host);
MORTISE_EXPORT MortiseStatus* MortiseHostPlugins(const MortiseHost* host, char** json);

/* ---- Tensors: values laid out as abi.h says, in host memory unless they were put elsewhere ---- */

typedef struct MortiseTensor MortiseTensor;

/* One that the library returns lives as long as the handle that it came from. */
typedef struct MortiseType {
  size_t struct_size;
  int32_t data_type;
  uint32_t flags; /* MORTISE_VALUE_SEQUENCE, _OPTIONAL and _EMPTY. */
  int32_t rank;   /* It and each dimension may be MORTISE_UNKNOWN in a port. */
  const int64_t* dims;
} MortiseType;

/* Borrows `data`, which must be aligned to its elements and outlive the tensor. It is written only if the tensor is
 * given as an output. With NULL, the tensor has uninitialised bytes of its own, and byte_size is ignored. */
MORTISE_EXPORT MortiseStatus* MortiseTensorCreate(int32_t data_type, uint32_t flags, const int64_t* dims, size_t rank,
                                                  const void* data, size_t byte_size, MortiseTensor** tensor);
/* The suffix gives the format: .npy, .pb or .bin, or .json for maps. `expected` supplies what the file does not say,
 * and may be NULL. */
MORTISE_EXPORT MortiseStatus* MortiseTensorLoad(const char* path, const MortiseType* expected, MortiseTensor** tensor);
/* Leaves either the whole new file or what was there before. */
MORTISE_EXPORT MortiseStatus* MortiseTensorSave(const MortiseTensor* tensor, const char* path);
MORTISE_EXPORT void MortiseTensorRelease(MortiseTensor* tensor);
MORTISE_EXPORT const MortiseType* MortiseTensorType(const MortiseTensor* tensor);
/* NULL if it is in memory that the host cannot address. */
MORTISE_EXPORT void* MortiseTensorData(const MortiseTensor* tensor);
MORTISE_EXPORT size_t MortiseTensorByteSize(const MortiseTensor* tensor);
/* Since 1.1. Where its memory is: "host", or as MortiseTensorAllocate takes it. It lives as long as the tensor. */
MORTISE_EXPORT const char* MortiseTensorPlace(const MortiseTensor* tensor);
/* Since 1.1. Between any two places. The tensors must have one type and shape. */
MORTISE_EXPORT MortiseStatus* MortiseTensorCopy(const MortiseTensor* from, MortiseTensor* to);

/* Counts the values that differ: floats by more than atol + rtol * |wanted|, others at all. Two tensors of different
 * types or shapes have one value, which differs. `description` gives the worst; release it with MortiseTextRelease. */
MORTISE_EXPORT MortiseStatus* MortiseTensorCompare(const MortiseTensor* got, const MortiseTensor* wanted, double rtol,
                                                   double atol, size_t* mismatches, size_t* count, char** description);

/* ---- Sessions: a model that is ready to run ---- */

typedef struct MortiseSession MortiseSession;

typedef struct MortiseSessionOptions {
  size_t struct_size;
  const char* const* prefer;  /* Stores to ask first, in this order. */
  const char* const* exclude; /* Stores never to ask. */
  const char* const* require; /* Like prefer, but MORTISE_UNSUPPORTED if real work falls to another store. */
  const char* precision;      /* What stores may lower float32 to: "fp32" (the default), "bf16" or "fp16". */
  const char* input_shapes;   /* Fixes or bounds open dimensions, as in "a:1,3,224,224;b:-1,4~64". */
  size_t threads;             /* 0: the host's. */
  int32_t no_optimize;        /* Turns off folding, rewrites and fusion. */
  size_t entry;               /* Of a single-op file. */
  /* At most one of these: the only sizes that the open dimensions may take, each compiled by itself. */
  const char* dynamic_batch_size; /* "1,2,4" */
  const char* dynamic_image_size; /* "416,416;832,832" */
  const char* dynamic_dims;       /* "20,1;40,2" */
  int32_t no_recompile;           /* A compiled model that does not suit the stores is an error. */
  int32_t strip;                  /* MortiseCompile leaves out the originals that compiling again would need. */
  int32_t fall_back;              /* A run that loses a store finishes on the others, with a warning. */
  const char* dump_file;          /* The path of an acl.json, or else: */
  const char* dump_json;          /* its text. */
  int32_t check_finite;           /* A run fails at the first node that makes a NaN or an infinity. */
  int32_t profile;                /* Keeps times for MortiseSessionProfile. */
  /* Since 1.1. Any option as "KEY=VALUE", such as "map_file=true". These are applied in order, after the fields. */
  const char* const* key_values;
  /* Since 1.1. Tensors that take the place of an ONNX model's initializers of these names, one for each
   * name. They are copied. A name that the model lacks is passed over. */
  const char* const* initializer_names;
  const MortiseTensor* const* initializers;
} MortiseSessionOptions;

enum MortiseOptionType {
  MORTISE_OPTION_SWITCH = 0, /* "true" or "false", or "1" or "0". */
  MORTISE_OPTION_COUNT = 1,  /* In decimal. */
  MORTISE_OPTION_TEXT = 2,
  MORTISE_OPTION_NAMES = 3 /* Each KEY=VALUE adds one name. */
};

typedef struct MortiseOptionInfo {
  size_t struct_size;
  const char* key;
  int32_t type;
  int32_t is_saved;          /* Whether a compiled model remembers it. */
  const char* default_value; /* "" is false, 0, no text or no names. */
  const char* help;
  /* For command lines. Each may be NULL: a heading if it gets no flag of its own, and a flag if that follows the key.
   */
  const char* heading;
  const char* flag;
  const char* value_name;
} MortiseOptionInfo;

/* Since 1.1. The options that key_values takes, counted from 0, and then NULL. They live as long as the library. */
MORTISE_EXPORT const MortiseOptionInfo* MortiseSessionOptionInfo(size_t position);

/* An input or output of a model. */
typedef struct MortisePort {
  size_t struct_size;
  const char* name;
  const MortiseType* type;        /* As it is stored, and so as it is given or returned. */
  const char* const* dim_names;   /* One for each dimension; "" where it has none. */
  const char* description;        /* As in "int64[batch,128]". */
  const int64_t* ranges;          /* Low and high for each dimension. A high of -1 is unbounded. */
  int64_t max_byte_size;          /* -1 if there is no bound. */
  const MortiseType* origin_type; /* What a tensor in a format such as NC1HWC0 stands for. */
  const int64_t* origin_ranges;
  int32_t origin_format; /* These three by GraphEngine's numbers. */
  int32_t storage_format;
  int32_t ge_data_type;
  int32_t reserved; /* Zero. */
  /* Since 1.1. Nonzero for an input that a run may leave NULL, and that then has its default. */
  int64_t has_default;
} MortisePort;

/* What a model's gears are. */
enum MortiseDynamicType {
  MORTISE_DYNAMIC_NONE = 0,
  MORTISE_DYNAMIC_BATCH_SIZE = 1,
  MORTISE_DYNAMIC_IMAGE_SIZE = 2,
  MORTISE_DYNAMIC_DIMS = 3
};

/* Since 1.1. What an ONNX file says about itself. Text that it leaves out is "". */
typedef struct MortiseMetadata {
  size_t struct_size;
  const char* producer_name;
  const char* producer_version;
  const char* domain;
  const char* description;
  const char* graph_name;
  const char* graph_description;
  int64_t version;         /* Or MORTISE_UNKNOWN. */
  const char* const* keys; /* Those of metadata_props, sorted. */
  const char* const* values;
} MortiseMetadata;

typedef struct MortiseModelDesc {
  size_t struct_size;
  const MortisePort* const* inputs;
  size_t input_count;
  const MortisePort* const* outputs;
  size_t output_count;
  int32_t dynamic_type;
  const int64_t* gears; /* gear_count rows of gear_size. */
  size_t gear_count;
  size_t gear_size;
  const char* const* shape_order; /* The inputs in the order of input_shapes, in which gears fill them. */
  const char* const* attrs;       /* "GEAR,OUTPUT,DIM,..." for each output's shape; GEAR is -1 if it does not vary. */
  /* Since 1.1. Inputs to which the file gives a default. They are not among `inputs`: see MortiseSessionFeeding. */
  const MortisePort* const* default_inputs;
  size_t default_input_count;
  /* Since 1.1. The inputs that the option "state" names. Neither they nor their outputs are in the lists above. */
  const MortisePort* const* state_inputs;
  size_t state_input_count;
  /* Since 1.1. The outputs with the shapes that the file declares, which may be wrong, and with no data types. Find
   * them by name: those of a state are among them, and a compiled model of release 1.0 has none. */
  const MortisePort* const* declared_outputs;
  size_t declared_output_count;
  const MortiseMetadata* metadata; /* Since 1.1. Never NULL. */
} MortiseModelDesc;

/* As in "NC1HWC0". */
MORTISE_EXPORT const char* MortiseFormatName(int32_t format);

/* A model's path ends in .mtm for a compiled one or .json for a single-op file; any other is ONNX. */
MORTISE_EXPORT MortiseStatus* MortiseModelDescLoad(const MortiseHost* host, const char* model_path,
                                                   const MortiseSessionOptions* options, const MortiseModelDesc** desc);
MORTISE_EXPORT void MortiseModelDescRelease(const MortiseModelDesc* desc);

/* Writes a .mtm file: either all of it, or nothing. */
MORTISE_EXPORT MortiseStatus* MortiseCompile(const MortiseHost* host, const char* model_path,
                                             const MortiseSessionOptions* options, const char* output_path);

/* The session holds its files, so they may be deleted or have others renamed over them. If one is written to, the
 * session keeps its results, but a run that needs the model compiled again fails. */
MORTISE_EXPORT MortiseStatus* MortiseSessionCreate(const MortiseHost* host, const char* model_path,
                                                   const MortiseSessionOptions* options, MortiseSession** session);
/* Only ONNX. External data needs the option "data_folder". */
MORTISE_EXPORT MortiseStatus* MortiseSessionCreateFromMemory(const MortiseHost* host, const void* model, size_t size,
                                                             const MortiseSessionOptions* options,
                                                             MortiseSession** session);
/* Since 1.1. An input that has a default is compiled as a constant. This compiles the model again, into a session whose
 * inputs are those of `session` and then these default inputs. The two share their statistics and their profile. */
MORTISE_EXPORT MortiseStatus* MortiseSessionFeeding(const MortiseSession* session, const char* const* names,
                                                    MortiseSession** feeding);
MORTISE_EXPORT void MortiseSessionRelease(MortiseSession* session);

/* It lives as long as the session, and is not released. */
MORTISE_EXPORT const MortiseModelDesc* MortiseSessionDesc(const MortiseSession* session);
/* `key` is a name, or else a position in decimal. The error lists what there is. */
MORTISE_EXPORT MortiseStatus* MortiseSessionFindInput(const MortiseSession* session, const char* key, size_t* position);
MORTISE_EXPORT MortiseStatus* MortiseSessionFindOutput(const MortiseSession* session, const char* key,
                                                       size_t* position);

/* Since 1.1. An uninitialised tensor in a store's memory. `place` is "STORE", for its first memory space, or
 * "STORE:SPACE", or "host". Any session takes it as an input or an output, and it may outlive this one. Another session
 * copies it through host memory in each run, unless the store shares that memory between sessions. */
MORTISE_EXPORT MortiseStatus* MortiseTensorAllocate(const MortiseSession* session, const char* place, int32_t data_type,
                                                    const int64_t* dims, size_t rank, MortiseTensor** tensor);

/* ---- States: what the option "state" carries from one run to the next. All since 1.1. ---- */

typedef struct MortiseState MortiseState;

/* A new state, which is independent of all others and starts as zeros or empty. Runs on one state take turns. */
MORTISE_EXPORT MortiseStatus* MortiseStateCreate(const MortiseSession* session, MortiseState** state);
/* A handle of the state that runs use if they name none. */
MORTISE_EXPORT MortiseStatus* MortiseSessionState(const MortiseSession* session, MortiseState** state);
MORTISE_EXPORT void MortiseStateRelease(MortiseState* state);
/* The next run is a first one again. The memory is kept. */
MORTISE_EXPORT void MortiseStateReset(MortiseState* state);
/* Nonzero if a run that failed has spoilt it, as that run's error says too. Runs then fail until it is reset. */
MORTISE_EXPORT int32_t MortiseStateIsLost(MortiseState* state);
/* Both copy, and `input` is a name. The first gives a new tensor in host memory. */
MORTISE_EXPORT MortiseStatus* MortiseStateGet(MortiseState* state, const char* input, MortiseTensor** tensor);
MORTISE_EXPORT MortiseStatus* MortiseStateSet(MortiseState* state, const char* input, const MortiseTensor* tensor);

/* ---- Runs ---- */

typedef struct MortiseRunOptions {
  size_t struct_size;
  /* The run fails with MORTISE_CANCELLED once this is nonzero, or once the time has passed. A task that is running
   * ends first, unless it watches for that or its store is isolated. */
  const volatile int32_t* cancelled;
  double time_limit_seconds; /* 0: none. */
  MortiseState* state;       /* Since 1.1. NULL: the session's own. */
  /* Since 1.1. NULL, or for each output the place of the new tensor that it is set to. NULL is "host". */
  const char* const* output_places;
  /* Since 1.1. NULL, or for each output a nonzero if it is not wanted. Its place in `outputs` is then left alone, and
   * the nodes that only such outputs need do not run. */
  const uint8_t* skipped_outputs;
  /* Since 1.1. Your own threads, to compute on in place of the library's. The option "threads" is still the most that
   * are used. A loop's `worker` is not read, and loops do not nest. */
  const MortiseThreadPool* threads;
  /* Since 1.1. May be asked, on the calling thread and once the shape is known, for the host memory of a new output.
   * It returns NULL, or memory that overlaps no input or other output, which the new tensor then borrows. If a run
   * starts over, it is asked again. */
  void* (*allocate_output)(void* context, size_t position, const MortiseType* type, size_t byte_size);
  void* allocate_context;
} MortiseRunOptions;

/* Takes every input and output, in the model's order. An output that is NULL is set to a new tensor, which you
 * release. One that is not is filled in place: it must have the result's type and shape, and overlap no other output.
 * It may be an input too. An operator that can then updates it in place, and otherwise it is written after the run. */
MORTISE_EXPORT MortiseStatus* MortiseSessionRun(MortiseSession* session, const MortiseRunOptions* options,
                                                const MortiseTensor* const* inputs, size_t input_count,
                                                MortiseTensor** outputs, size_t output_count);

/* Sets each input that is NULL to a new tensor: floats from [-1, 1), and integers 0 or 1. An open dimension takes its
 * size from `shapes` (written like input_shapes, or NULL), or from one of the same name, and is otherwise 1. */
MORTISE_EXPORT MortiseStatus* MortiseSessionRandomInputs(const MortiseSession* session, const char* shapes,
                                                         uint64_t seed, MortiseTensor** inputs, size_t input_count);

/* Where each of the model's nodes goes, and why not elsewhere. */
MORTISE_EXPORT MortiseStatus* MortiseSessionExplain(const MortiseSession* session, char** json);
/* Counters over the session's life: runs, errors, fallbacks, misses of the plan cache, and each store's time. */
MORTISE_EXPORT MortiseStatus* MortiseSessionStatistics(const MortiseSession* session, char** json);
/* All that has happened so far as a Chrome trace, with totals by operator and store. */
MORTISE_EXPORT MortiseStatus* MortiseSessionProfile(const MortiseSession* session, char** json);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
