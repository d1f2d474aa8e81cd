/* The Mortise plugin ABI: all that crosses between the host and a kernel store. C99, with no dependency.
 *
 * Growth.    Every struct starts with its size, and arrays of structs are arrays of pointers. A minor version only
 *            appends fields, so test a later field with MORTISE_HAS_FIELD before you read or write it. Answer
 *            MORTISE_UNSUPPORTED to an enum value that you do not know. Ignore a flag that you do not know: a new
 *            kind of value comes as a new data type, as maps did.
 * Lifetime.  Arguments are borrowed for the call, unless their comment says otherwise. Whoever allocates frees.
 * Errors.    A function returns NULL for success, or a status from MortiseServices.make_status, which the receiver
 *            then owns. No exception may cross.
 * Threads.   Calls on one session never overlap, except MortiseTask.launch and calls on different streams. Calls on
 *            different sessions may.
 */
#ifndef MORTISE_ABI_H
#define MORTISE_ABI_H

/* NOLINTBEGIN(modernize-*,performance-enum-size): this header is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MORTISE_ABI_MAJOR 1
#define MORTISE_ABI_MINOR 1

#define MORTISE_EXPORT __attribute__((visibility("default")))
#define MORTISE_HAS_FIELD(type, pointer, field) \
  ((pointer)->struct_size >= offsetof(type, field) + sizeof(__typeof__((pointer)->field)))

/* The domain of nodes that the host makes: groups, and TransData. */
#define MORTISE_DOMAIN "mortise"
/* Converts its one input from the format `src_format` to `dst_format` (both int attributes). */
#define MORTISE_TRANS_DATA "TransData"

/* ---- Statuses and services ---- */

enum MortiseCode {
  MORTISE_OK = 0,
  MORTISE_FAILED = 1,
  MORTISE_INVALID_ARGUMENT = 2,
  MORTISE_UNSUPPORTED = 3, /* A refusal. From a call after check_supported, it moves the node to the next store. */
  MORTISE_STORE_LOST = 4,  /* Voids every handle that the store has given out. */
  MORTISE_NO_DEVICE = 5,
  MORTISE_OUT_OF_MEMORY = 6,
  MORTISE_CANCELLED = 7
};

enum MortiseLogLevel {
  MORTISE_LOG_TRACE = 0,
  MORTISE_LOG_DEBUG = 1,
  MORTISE_LOG_INFO = 2,
  MORTISE_LOG_WARNING = 3,
  MORTISE_LOG_ERROR = 4,
  MORTISE_LOG_OFF = 5
};

/* A code and a message. */
typedef struct MortiseStatus MortiseStatus;

typedef void (*MortiseLoopBody)(void* argument, size_t index, size_t worker);

typedef struct MortiseThreadPool {
  size_t struct_size;
  void* context;
  size_t thread_count;
  /* Calls `body` for each index below `count` and returns when all are done. Bodies of one call that run at the same
   * time have different `worker`s, all below thread_count. A nested call, or one that finds the pool busy, runs on
   * the caller. */
  void (*parallel_for)(void* context, size_t count, MortiseLoopBody body, void* argument);
} MortiseThreadPool;

/* Valid, from any thread, until MortisePlugin.release returns. The first three fields stay in every major version. */
typedef struct MortiseServices {
  size_t struct_size;
  uint32_t abi_major;
  uint32_t abi_minor;
  void* context;
  /* Copies the message. Never returns NULL. */
  MortiseStatus* (*make_status)(void* context, int32_t code, const char* message);
  void (*log)(void* context, const char* store, int32_t level, const char* message);
  /* Host memory. Returns NULL when there is none. */
  void* (*allocate)(void* context, size_t size, size_t alignment);
  void (*deallocate)(void* context, void* memory);
  /* For work outside a run, such as packing weights. A launch uses the pool of its run context. */
  const MortiseThreadPool* pool;
  int32_t log_level; /* Messages below it are dropped. */
  int32_t reserved;  /* Zero. */
  /* For a status that you own and do not return. Its message lives as long as it does. */
  int32_t (*status_code)(void* context, const MortiseStatus* status);
  const char* (*status_message)(void* context, const MortiseStatus* status);
  void (*release_status)(void* context, MortiseStatus* status);
} MortiseServices;

/* What create_session receives besides the store's own options. Later hosts may add keys that start with "mortise."
 * or "ge.", so ignore those that you do not know. */
#define MORTISE_OPTION_SESSION_ID "ge.exec.sessionId"
#define MORTISE_OPTION_DEVICE_ID "ge.exec.deviceId"
#define MORTISE_OPTION_THREADS "mortise.threads"
#define MORTISE_OPTION_PRECISION "mortise.precision" /* What float32 may be lowered to: fp32, bf16 or fp16. */
/* Since 1.1. Only in a session that compiles for a device which need not be here: see MortiseTargetTable. */
#define MORTISE_OPTION_TARGET "mortise.target"

typedef struct MortiseOptions {
  size_t struct_size;
  const char* const* keys;
  const char* const* values;
  size_t count;
} MortiseOptions;

/* ---- Values and nodes ---- */

/* ONNX's numbers. Types narrower than a byte are packed as in ONNX, first element in the lowest bits. */
enum MortiseDataType {
  MORTISE_UNDEFINED = 0,
  MORTISE_FLOAT32 = 1,
  MORTISE_UINT8 = 2,
  MORTISE_INT8 = 3,
  MORTISE_UINT16 = 4,
  MORTISE_INT16 = 5,
  MORTISE_INT32 = 6,
  MORTISE_INT64 = 7,
  MORTISE_STRING = 8, /* n strings are n + 1 uint64 offsets, then the bytes that the offsets count in. */
  MORTISE_BOOL = 9,
  MORTISE_FLOAT16 = 10,
  MORTISE_FLOAT64 = 11,
  MORTISE_UINT32 = 12,
  MORTISE_UINT64 = 13,
  MORTISE_COMPLEX64 = 14,
  MORTISE_COMPLEX128 = 15,
  MORTISE_BFLOAT16 = 16,
  MORTISE_FLOAT8E4M3FN = 17,
  MORTISE_FLOAT8E4M3FNUZ = 18,
  MORTISE_FLOAT8E5M2 = 19,
  MORTISE_FLOAT8E5M2FNUZ = 20,
  MORTISE_UINT4 = 21,
  MORTISE_INT4 = 22,
  MORTISE_FLOAT4E2M1 = 23,
  MORTISE_FLOAT8E8M0 = 24,
  MORTISE_UINT2 = 25,
  MORTISE_INT2 = 26,
  MORTISE_FLOAT6E2M3 = 27,
  MORTISE_FLOAT6E3M2 = 28,
  /* Mortise's own numbers, for the maps of ai.onnx.ml. A value of rank 0 is one map, and one with dims [n] is a
   * sequence of n maps, without MORTISE_VALUE_SEQUENCE. They are stored like n strings. Each "string" is a uint64 count
   * of entries, then the keys, then the values. Both are a uint64 byte count and the bytes of a tensor of rank 1,
   * padded to a multiple of 8. */
  MORTISE_MAP_INT64_FLOAT32 = 256,
  MORTISE_MAP_INT64_FLOAT64 = 257,
  MORTISE_MAP_INT64_INT64 = 258,
  MORTISE_MAP_INT64_STRING = 259,
  MORTISE_MAP_STRING_FLOAT32 = 260,
  MORTISE_MAP_STRING_FLOAT64 = 261,
  MORTISE_MAP_STRING_INT64 = 262,
  MORTISE_MAP_STRING_STRING = 263
};

/* How elements are stored, by GraphEngine's numbers. A value's dims are its ONNX shape in every format. */
enum MortiseFormat {
  MORTISE_FORMAT_NHWC = 1, /* Dimension 1 is stored last. */
  MORTISE_FORMAT_ND = 2,   /* Row-major. */
  MORTISE_FORMAT_NC1HWC0 = 3,
  MORTISE_FORMAT_FRACTAL_Z = 4,
  MORTISE_FORMAT_FRACTAL_NZ = 29,
  /* From here up, a store's own. It converts them to and from ND with TransData, and no other store sees them. */
  MORTISE_FORMAT_PRIVATE = 0x10000
};

/* Memory spaces from 1 up are the store's own: see MortiseDeviceTable. */
#define MORTISE_HOST_MEMORY 0
#define MORTISE_UNKNOWN (-1) /* As a rank or a dimension. */

enum MortiseValueFlags {
  /* The same in every run. Before load_task, its buffer is in host memory and may be read. */
  MORTISE_VALUE_CONSTANT = 1,
  /* n tensors, with dims [n], stored like n strings. Each "string" is an int64 rank, the int64 dims, a uint64 byte
   * count and those bytes, padded to a multiple of 8. */
  MORTISE_VALUE_SEQUENCE = 2,
  MORTISE_VALUE_OPTIONAL = 4,
  MORTISE_VALUE_EMPTY = 8,    /* An optional that holds nothing. */
  MORTISE_VALUE_VISIBLE = 16, /* Someone outside the graph reads it, so a group that makes it must output it. */
  /* Since 1.1, from calc_op_running_param on. The session carries it from run to run: such an output stays in the
   * format and memory that its store chose, and arrives in them as such an input of the next run. */
  MORTISE_VALUE_STATE = 32
};

/* Since 1.1. The flag that marks one of the first 16 axes as a length: see MortiseLengthsTable. */
#define MORTISE_LENGTH_AXES 16
#define MORTISE_VALUE_LENGTH(axis) (UINT32_C(0x10000) << (axis))

/* The description of a value and, for constants and at launch, its buffer. */
typedef struct MortiseValue {
  size_t struct_size;
  const char* name;
  uint64_t id; /* Equal for the same value, and for no other, within a compilation. */
  uint32_t flags;
  int32_t data_type;
  int32_t format;
  int32_t rank;
  const int64_t* dims;
  int32_t memory_space;
  void* handle; /* In host memory an address, so that the data is at handle + offset, aligned to its elements. */
  uint64_t offset;
  uint64_t byte_size;
} MortiseValue;

/* ONNX's numbers. */
enum MortiseAttributeType {
  MORTISE_ATTRIBUTE_FLOAT = 1,
  MORTISE_ATTRIBUTE_INT = 2,
  MORTISE_ATTRIBUTE_STRING = 3,
  MORTISE_ATTRIBUTE_TENSOR = 4,
  MORTISE_ATTRIBUTE_FLOATS = 6,
  MORTISE_ATTRIBUTE_INTS = 7,
  MORTISE_ATTRIBUTE_STRINGS = 8
};

typedef struct MortiseAttribute {
  size_t struct_size;
  const char* name;
  int32_t type;
  const MortiseValue* value; /* A constant: float32, int64 or string, of rank 0 or 1; or the tensor. */
} MortiseAttribute;

typedef struct MortiseGraph MortiseGraph;

enum MortiseNodeFlags {
  MORTISE_NODE_TAKEN = 1 /* In a graph offered for fusion: it is not on offer, and shown only as a neighbour. */
};

typedef struct MortiseNode {
  size_t struct_size;
  const char* name;
  const char* domain; /* "" is ONNX's. */
  const char* op_type;
  int32_t version; /* The opset in which this meaning of the operator first appeared. */
  uint32_t flags;
  const MortiseValue* const* inputs; /* An absent input or output is NULL, and keeps its position. */
  size_t input_count;
  const MortiseValue* const* outputs;
  size_t output_count;
  const MortiseAttribute* const* attributes; /* With ONNX's defaults filled in. */
  size_t attribute_count;
  const MortiseGraph* body; /* The members of a group; otherwise NULL. */
  const void* compiled;     /* What compile_op wrote for this node. */
  size_t compiled_size;
  const void* planned; /* What calc_op_running_param wrote for it. */
  size_t planned_size;
} MortiseNode;

struct MortiseGraph {
  size_t struct_size;
  const MortiseNode* const* nodes; /* Producers come before their consumers. */
  size_t node_count;
};

/* ---- From nodes to tasks ---- */

/* Takes a store's results for one node. A status from it should be returned as it is. */
typedef struct MortiseWriter {
  size_t struct_size;
  void* context;
  /* Appends plain bytes: no address, arena offset or device id. */
  MortiseStatus* (*write)(void* context, const void* bytes, size_t size);
  /* Asks for a derived constant, such as packed weights. Equal keys name the same constant in a compilation. If the
   * host lacks it, *fill is 64-byte aligned host memory to fill before you return; otherwise it is NULL. load_task
   * receives a node's constants in the order asked, compile_op's first, in `memory_space`.
   * Offered to compile_op and calc_op_running_param; elsewhere NULL. */
  MortiseStatus* (*request_constant)(void* context, const char* key, uint64_t size, int32_t memory_space, void** fill);
  /* Promises that this node's input is not read from now on, neither in this call nor in a later one or a launch.
   * The host may free its data at once. Offered to compile_op; elsewhere NULL. */
  void (*release_input)(void* context, size_t input);
} MortiseWriter;

typedef struct MortiseInputParam {
  size_t struct_size;
  int32_t format;
  int32_t memory_space;
  int32_t unread; /* Nonzero: the task needs the shape at most, so the host neither converts nor binds the data. */
  /* If not -1, a wish that the input's producer write straight into this output. The host may decline. */
  int32_t inside_output;
  uint64_t inside_offset;
} MortiseInputParam;

enum MortiseAlias {
  MORTISE_ALIAS_NONE = 0,
  /* The output is the input's bytes, wherever they are. A node whose outputs are all views has no task. */
  MORTISE_ALIAS_VIEW = 1,
  MORTISE_ALIAS_IN_PLACE = 2, /* The output may overwrite the input. The host may decline. */
  /* Since 1.1. The output may start where the input does. The task then writes only past the input, or to the unused
   * part of a cache, so the input still serves if the run fails. The host may decline; the task must then copy it. */
  MORTISE_ALIAS_APPEND = 3
};

typedef struct MortiseOutputParam {
  size_t struct_size;
  int32_t format;
  int32_t memory_space;
  uint64_t byte_size;
  uint64_t alignment; /* 0: that of its elements. */
  int32_t alias;
  int32_t alias_input;
} MortiseOutputParam;

/* Arrives describing a plain kernel: dense ND operands in host memory, no alias, no workspace. */
typedef struct MortiseRunningParam {
  size_t struct_size;
  MortiseInputParam* const* inputs; /* One for each of the node's inputs, and likewise for outputs. */
  MortiseOutputParam* const* outputs;
  uint64_t workspace_size;
  int32_t workspace_memory_space;
  /* The data type computed in, if not that of the operands. If it lowers float32 unasked, the node moves on. */
  int32_t compute_type;
} MortiseRunningParam;

typedef struct MortiseRunContext {
  size_t struct_size;
  void* stream; /* From the store's device table, or NULL if it has none. */
  const MortiseThreadPool* pool;
  const volatile int32_t* cancelled; /* Once it is nonzero, a long task should return MORTISE_CANCELLED. */
} MortiseRunContext;

typedef struct MortiseLaunch {
  size_t struct_size;
  const MortiseValue* const* inputs; /* In the node's order. */
  size_t input_count;
  const MortiseValue* const* outputs;
  size_t output_count;
  const MortiseValue* workspace; /* 64-byte aligned and uninitialised, or NULL if none was asked for. */
  const MortiseRunContext* context;
  uint64_t id; /* By which a stream's wait names this launch. */
} MortiseLaunch;

/* Immutable: several threads may launch it at once. The host releases it before it destroys the session. */
typedef struct MortiseTask {
  size_t struct_size;
  void* self;
  /* With a stream it may return before the work is done. The buffers stay valid until the stream's wait returns;
   * the structs that describe them do not. */
  MortiseStatus* (*launch)(void* self, const MortiseLaunch* launch);
  void (*release)(void* self); /* May be NULL. */
} MortiseTask;

/* Each output operand of a single-op task is host memory that holds one of these, zeroed but for its size. The task
 * allocates the results, and the copy task moves them out. A launch that fails keeps nothing allocated. */
typedef struct MortiseResultSummary {
  size_t struct_size;
  uint64_t shape_data_ptr;  /* Names the int64 dims to the copy task. Only the store gives it a meaning. */
  uint64_t shape_data_size; /* In bytes. */
  uint64_t raw_data_ptr;    /* Names the ND data likewise. */
  uint64_t raw_data_size;
  uint32_t flags;   /* MORTISE_VALUE_EMPTY or 0. */
  int32_t reserved; /* Zero. */
} MortiseResultSummary;

/* ---- Stores ---- */

enum MortiseOpFlags {
  MORTISE_OP_FOLDABLE = 1 /* The host may run it ahead of time, with gen_single_op_run_task. */
};

/* A row of MORTISE_DOMAIN, other than TransData, declares a type of group, so that check-plugin looks for it. */
typedef struct MortiseOpInfo {
  size_t struct_size;
  const char* domain;
  const char* op_type;
  int32_t min_version; /* Bounds on MortiseNode.version, both included. */
  int32_t max_version;
  int32_t cost; /* The cheapest store is asked first. Those that ship cost 10 or more. */
  uint32_t flags;
} MortiseOpInfo;

enum MortiseStoreFlags {
  MORTISE_STORE_STATIC_SHAPES = 1, /* It is offered only nodes whose shapes are all known. */
  MORTISE_STORE_REFERENCE = 2,     /* Plain, exact kernels that others are judged by. */
  /* Since 1.1. It computes float16 and bfloat16 in float32 anyway, so it is offered such nodes with float32 operands,
   * and nothing is rounded between them. Other stores get that offer only for the nodes that they have refused. */
  MORTISE_STORE_PREFERS_FLOAT32 = 4
};

/* Lives until its plugin is released. `name` is read first, the other descriptions after initialize. Functions not
 * marked required may be NULL. Each takes `self`, and the handle from create_session (NULL without one). */
typedef struct MortiseStore {
  size_t struct_size;
  void* self;
  const char* name; /* Letters, digits, '_' and '-', but not "host". */
  const char* version;
  const char* compatibility_key; /* Saved beside task bytes, for check_compatibility. */
  uint32_t flags;
  uint32_t max_concurrent_runs; /* Per session; 0 for any number. */

  /* Required. finalize is called only if initialize succeeded. */
  MortiseStatus* (*initialize)(void* self, const MortiseOptions* options);
  MortiseStatus* (*finalize)(void* self);
  /* Required. Called once, after initialize. The list lives until finalize. */
  MortiseStatus* (*get_all_ops_kernel_info)(void* self, const MortiseOpInfo* const** ops, size_t* count);
  /* Every session that was created is destroyed, whatever fails in between. */
  MortiseStatus* (*create_session)(void* self, const MortiseOptions* options, void** session);
  MortiseStatus* (*destroy_session)(void* self, void* session);
  /* Required. NULL accepts, and MORTISE_UNSUPPORTED refuses with a reason. Types are known; shapes may not be. */
  MortiseStatus* (*check_supported)(void* self, void* session, const MortiseNode* node);
  /* Asked after a yes, and of each group, unless the user allows lower precision: is there no loss? */
  MortiseStatus* (*check_accuracy_supported)(void* self, void* session, const MortiseNode* node);
  /* Once per compilation, with all the store's nodes and a writer for each. */
  MortiseStatus* (*compile_op)(void* self, void* session, const MortiseNode* const* nodes,
                               const MortiseWriter* const* writers, size_t count);
  /* Required. Per node and concrete shapes. Each input shows the format and memory space that it arrives in. */
  MortiseStatus* (*calc_op_running_param)(void* self, void* session, const MortiseNode* node,
                                          MortiseRunningParam* param, const MortiseWriter* writer);
  /* Required. The operands now show what calc_op_running_param chose. */
  MortiseStatus* (*generate_task)(void* self, void* session, const MortiseNode* node, const MortiseWriter* writer);
  /* Required. Fills in `task` from the bytes and constants alone. The constants' buffers outlive the task. */
  MortiseStatus* (*load_task)(void* self, void* session, const void* bytes, size_t size,
                              const MortiseValue* const* constants, size_t constant_count, MortiseTask* task);
  /* Writes a task that runs `node` on ND inputs in host memory, without a stream or a workspace, and reports through
   * MortiseResultSummary. Output shapes are given where the host can infer them. */
  MortiseStatus* (*gen_single_op_run_task)(void* self, void* session, const MortiseNode* node,
                                           const MortiseWriter* writer);
  /* Writes a task with three inputs of `count` uint64s (release flags, sizes, sources from summaries) and `count`
   * outputs. It copies each source to its output, and frees those flagged even if it fails. A size may be 0, and a
   * source of 0 is skipped. */
  MortiseStatus* (*gen_mem_copy_task)(void* self, void* session, uint64_t count, const MortiseWriter* writer);
  /* Can task bytes saved under `key` be loaded? If NULL, only an equal key is accepted. */
  MortiseStatus* (*check_compatibility)(void* self, void* session, const char* key);
  /* Returns the table of that name, which lives as long as the store, or NULL. Called after initialize. */
  const void* (*get_ability)(void* self, const char* name);
} MortiseStore;

/* ---- Optional abilities ---- */

#define MORTISE_ABILITY_FUSION "fusion"

typedef struct MortiseGroupSink {
  size_t struct_size;
  void* context;
  /* Claims nodes by their positions in the graph. They come back as one node of MORTISE_DOMAIN and type `op_type`,
   * whose inputs are in order of first use, and whose outputs are the values read outside it, in order of making.
   * The host drops a group that overlaps another, holds a taken node or would close a cycle. */
  MortiseStatus* (*claim)(void* context, const char* op_type, const size_t* nodes, size_t count);
} MortiseGroupSink;

typedef struct MortiseFusionTable {
  size_t struct_size;
  MortiseStatus* (*claim_groups)(void* self, void* session, const MortiseGraph* graph, const MortiseGroupSink* sink);
} MortiseFusionTable;

#define MORTISE_ABILITY_INFER "infer"

typedef struct MortiseTypeSink {
  size_t struct_size;
  void* context;
  MortiseStatus* (*set_output)(void* context, size_t output, int32_t data_type, int32_t rank, const int64_t* dims);
} MortiseTypeSink;

typedef struct MortiseInferTable {
  size_t struct_size;
  /* Types and shapes of a custom operator's outputs. Asked first with what is known of the inputs' shapes, and again
   * with concrete ones. An output that is still unknown then has a shape that depends on data. */
  MortiseStatus* (*infer)(void* self, void* session, const MortiseNode* node, const MortiseTypeSink* sink);
} MortiseInferTable;

#define MORTISE_ABILITY_DEVICE "device"

typedef struct MortiseMemorySpace {
  size_t struct_size;
  const char* name;
  uint64_t alignment;       /* Of offsets into its buffers. */
  int32_t host_addressable; /* Nonzero: a handle is an address that the host may read and write. */
  /* Since 1.1. Nonzero: any session on the same device may use a handle for as long as the one that allocated it lives.
   * Otherwise a tensor passes between sessions through host memory. */
  int32_t shared_by_sessions;
} MortiseMemorySpace;

/* All functions are required. Lists live until finalize. */
typedef struct MortiseDeviceTable {
  size_t struct_size;
  /* MORTISE_OPTION_DEVICE_ID is a position in this list. The host has checked it, unless the session has a target. */
  MortiseStatus* (*list_devices)(void* self, const char* const** names, size_t* count);
  /* The first is memory space 1. */
  MortiseStatus* (*list_memory_spaces)(void* self, const MortiseMemorySpace* const** spaces, size_t* count);
  MortiseStatus* (*allocate)(void* self, void* session, int32_t memory_space, uint64_t size, void** handle);
  void (*deallocate)(void* self, void* session, int32_t memory_space, void* handle);
  /* A stream does its work in order, and is used by one thread at a time. */
  MortiseStatus* (*create_stream)(void* self, void* session, void** stream);
  void (*destroy_stream)(void* self, void* session, void* stream);
  /* Queues a copy of to->byte_size bytes. One side is host memory, valid until the next wait returns. */
  MortiseStatus* (*copy)(void* self, void* session, void* stream, const MortiseValue* from, const MortiseValue* to);
  /* Returns when the stream is idle, also on failure. It then sets *failed_launch to MortiseLaunch.id, if known. */
  MortiseStatus* (*wait)(void* self, void* session, void* stream, uint64_t* failed_launch);
} MortiseDeviceTable;

#define MORTISE_ABILITY_LENGTHS "lengths" /* Since 1.1. */

/* One task for every size of some axes, so that a decoder is planned once. Such an axis has MORTISE_VALUE_LENGTH, also
 * in the members of a group, and its dim is a capacity. At launch it is anything from 1 to that, and the operands' dims
 * and byte sizes say what. They are dense at those dims, and suit the operator. The workspace keeps its size. */
typedef struct MortiseLengthsTable {
  size_t struct_size;
  /* Required. After a yes, calc_op_running_param and generate_task get this node. Their formats and aliases must hold
   * at every length, and byte sizes be the dense ones. After MORTISE_UNSUPPORTED from any of the three, the node stays
   * with the store and gets a task for each shape. */
  MortiseStatus* (*check_lengths)(void* self, void* session, const MortiseNode* node);
} MortiseLengthsTable;

#define MORTISE_ABILITY_TARGETS "targets" /* Since 1.1. */

/* A model of device that the store can compile for. */
typedef struct MortiseTarget {
  size_t struct_size;
  const char* name;
  const char* compatibility_key; /* Saved beside tasks for it, in place of the store's. */
} MortiseTarget;

/* Where there is no hardware, a store that has targets initialises all the same, and lists no device. It then gets only
 * sessions with MORTISE_OPTION_TARGET. In those the host calls nothing of the device table that takes a session, and
 * neither load_task nor the two functions for single-op runs. */
typedef struct MortiseTargetTable {
  size_t struct_size;
  /* Required. The list lives until finalize. */
  MortiseStatus* (*list_targets)(void* self, const MortiseTarget* const** targets, size_t* count);
} MortiseTargetTable;

/* ---- The entry point ---- */

/* The first three fields stay in every major version. */
typedef struct MortisePlugin {
  size_t struct_size;
  uint32_t abi_major;
  uint32_t abi_minor;
  const MortiseStore* const* stores;
  size_t store_count;
  void* self;
  void (*release)(void* self); /* Frees the stores and this struct, after every finalize. May be NULL. */
} MortisePlugin;

/* The one symbol that a plugin exports. A process may hold several hosts, so each call returns fresh stores. If
 * services->abi_major is not yours, use no service, and return a plugin with your version and no stores. */
#define MORTISE_ENTRY_POINT "MortiseCreatePlugin"
MORTISE_EXPORT MortiseStatus* MortiseCreatePlugin(const MortiseServices* services, const char* plugin_directory,
                                                  const MortisePlugin** plugin);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,performance-enum-size) */

#endif
