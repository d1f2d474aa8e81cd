/* Makes a store from a table of C functions, whose operands are dense and in host memory, and whose output shapes do
 * not depend on data. It is yours to change: mortise/abi.h gives the contract of each call, and of those left out here.
 */
#ifndef KERNEL_TABLE_H
#define KERNEL_TABLE_H

#include <mortise/abi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- What a kernel uses ---- */

typedef struct AttributeSpec {
  const char* name;
  int32_t type; /* A MortiseAttributeType. */
} AttributeSpec;

/* `count` int64s, floats or strings. */
typedef struct Attribute {
  const void* data;
  size_t count;
} Attribute;

typedef struct Text {
  const char* data; /* With no zero at its end. */
  size_t size;
} Text;

typedef struct Op {
  const char* domain; /* NULL is ONNX's. */
  const char* type;
  int32_t min_version; /* The opset in which the meaning that you implement first appeared; 0 for any. */
  int32_t cost;
  /* Ends with a NULL name. A node must have these and no other, and `run` gets them in this order. */
  const AttributeSpec* attributes;
  const char* (*check)(const MortiseNode* node);
  const char* (*run)(const MortiseLaunch* launch, const Attribute* attributes);
  /* The shape rule of a custom operator, or NULL. See MortiseInferTable. */
  MortiseStatus* (*infer)(const MortiseServices* services, const MortiseNode* node, const MortiseTypeSink* sink);
} Op;

/* MORTISE_UNDEFINED stands for an operand that is left out. */
static inline bool IsTensorOf(const MortiseValue* value, int32_t type) {
  if (value == NULL) return type == MORTISE_UNDEFINED;
  return value->data_type == type && (value->flags & (MORTISE_VALUE_SEQUENCE | MORTISE_VALUE_OPTIONAL)) == 0;
}
static inline bool HasInput(const MortiseNode* node, size_t index, int32_t type) {
  return IsTensorOf(index < node->input_count ? node->inputs[index] : NULL, type);
}
static inline bool HasOutput(const MortiseNode* node, size_t index, int32_t type) {
  return IsTensorOf(index < node->output_count ? node->outputs[index] : NULL, type);
}

static inline void* DataOf(const MortiseValue* value) { return (char*)value->handle + value->offset; }

static inline size_t SizeOf(const MortiseValue* value) {
  size_t count = 1;
  for (int32_t axis = 0; axis < value->rank; ++axis) count *= (size_t)value->dims[axis];
  return count;
}

/* For shape rules. */
static inline MortiseStatus* SetShapeLike(const MortiseTypeSink* sink, size_t output, int32_t type,
                                          const MortiseValue* like) {
  return sink->set_output(sink->context, output, type, like->rank, like->dims);
}

static inline Text TextOf(Attribute strings, size_t index) {
  const uint64_t* offsets = strings.data;
  return (Text){(const char*)(offsets + strings.count + 1) + offsets[index], offsets[index + 1] - offsets[index]};
}

/* ---- Choosing nodes ---- */

typedef struct Store {
  const MortiseServices* services;
  const Op* ops;
  size_t op_count;
  MortiseOpInfo* infos;
  const MortiseOpInfo** info_list;
  MortiseStore table;
  const MortiseStore* table_list;
  MortisePlugin plugin;
} Store;

/* `format` has at most one %s. */
static MortiseStatus* MakeStatus(const MortiseServices* services, int32_t code, const char* format, const char* text) {
  char message[512];
  snprintf(message, sizeof message, format, text);
  return services->make_status(services->context, code, message);
}

/* The host asks only about operators that the store lists. */
static const Op* FindOp(const Store* store, const MortiseNode* node) {
  const MortiseOpInfo* info = store->infos;
  while (strcmp(info->op_type, node->op_type) != 0 || strcmp(info->domain, node->domain) != 0) ++info;
  return &store->ops[info - store->infos];
}

static size_t AttributeCount(const Op* op) {
  size_t count = 0;
  while (op->attributes != NULL && op->attributes[count].name != NULL) ++count;
  return count;
}

static const MortiseValue* FindAttribute(const MortiseNode* node, AttributeSpec spec) {
  for (size_t i = 0; i < node->attribute_count; ++i) {
    const MortiseAttribute* attribute = node->attributes[i];
    if (strcmp(attribute->name, spec.name) == 0 && attribute->type == spec.type) return attribute->value;
  }
  return NULL;
}

static MortiseStatus* CheckSupported(void* self, void* session, const MortiseNode* node) {
  const Store* store = self;
  const Op* op = FindOp(store, node);
  const size_t count = AttributeCount(op);
  (void)session;
  for (size_t i = 0; i < node->attribute_count; ++i) {
    const char* name = node->attributes[i]->name;
    size_t known = 0;
    while (known < count && strcmp(op->attributes[known].name, name) != 0) ++known;
    if (known < count) continue;
    return MakeStatus(store->services, MORTISE_UNSUPPORTED, "attribute '%s' is not implemented", name);
  }
  for (size_t i = 0; i < count; ++i) {
    if (FindAttribute(node, op->attributes[i]) != NULL) continue;
    return MakeStatus(store->services, MORTISE_UNSUPPORTED, "attribute '%s' is missing or has another type",
                      op->attributes[i].name);
  }
  const char* reason = op->check(node);
  return reason == NULL ? NULL : MakeStatus(store->services, MORTISE_UNSUPPORTED, "%s", reason);
}

static MortiseStatus* InferOutputs(void* self, void* session, const MortiseNode* node, const MortiseTypeSink* sink) {
  const Store* store = self;
  const Op* op = FindOp(store, node);
  (void)session;
  if (op->infer != NULL) return op->infer(store->services, node, sink);
  return MakeStatus(store->services, MORTISE_UNSUPPORTED, "%s has no shape rule", op->type);
}

/* ---- Tasks: the row's number, then each attribute's count, size in words, and data, all in 64-bit words ---- */

typedef struct Task {
  const MortiseServices* services;
  const Op* op;
  Attribute attributes[]; /* Followed by the words that they point into. */
} Task;

/* The defaults, dense operands in host memory and no workspace, are what the kernels want. */
static MortiseStatus* CalcOpRunningParam(void* self, void* session, const MortiseNode* node, MortiseRunningParam* param,
                                         const MortiseWriter* writer) {
  (void)self, (void)session, (void)node, (void)param, (void)writer;
  return NULL;
}

static MortiseStatus* WriteAttribute(const MortiseValue* value, const MortiseWriter* writer) {
  const uint64_t head[] = {SizeOf(value), (value->byte_size + 7) / 8};
  const uint64_t padding = 0;
  MortiseStatus* status = writer->write(writer->context, head, sizeof head);
  if (status == NULL) status = writer->write(writer->context, DataOf(value), value->byte_size);
  if (status == NULL) status = writer->write(writer->context, &padding, head[1] * 8 - value->byte_size);
  return status;
}

static MortiseStatus* GenerateTask(void* self, void* session, const MortiseNode* node, const MortiseWriter* writer) {
  const Store* store = self;
  const Op* op = FindOp(store, node);
  const uint64_t row = (uint64_t)(op - store->ops);
  MortiseStatus* status = writer->write(writer->context, &row, sizeof row);
  (void)session;
  for (size_t i = 0; status == NULL && i < AttributeCount(op); ++i) {
    status = WriteAttribute(FindAttribute(node, op->attributes[i]), writer);
  }
  return status;
}

static MortiseStatus* LaunchTask(void* self, const MortiseLaunch* launch) {
  const Task* task = self;
  const char* failure = task->op->run(launch, task->attributes);
  return failure == NULL ? NULL : MakeStatus(task->services, MORTISE_FAILED, "%s", failure);
}

static bool ReadAttributes(const uint64_t* word, const uint64_t* end, Attribute* attributes, size_t count) {
  for (size_t i = 0; i < count; ++i, word += 2 + word[1]) {
    if (end - word < 2 || word[1] > (uint64_t)(end - word - 2)) return false;
    attributes[i] = (Attribute){word + 2, word[0]};
  }
  return word == end;
}

static MortiseStatus* LoadTask(void* self, void* session, const void* bytes, size_t size,
                               const MortiseValue* const* constants, size_t constant_count, MortiseTask* loaded) {
  const Store* store = self;
  const char* const stale = "the task was made for another table of operators; change the store's version";
  uint64_t row = UINT64_MAX;
  (void)session, (void)constants, (void)constant_count;
  if (size >= sizeof row) memcpy(&row, bytes, sizeof row);
  if (row >= store->op_count) return MakeStatus(store->services, MORTISE_FAILED, "%s", stale);

  const size_t count = AttributeCount(&store->ops[row]);
  Task* task = malloc(sizeof *task + count * sizeof(Attribute) + size);
  if (task == NULL) return MakeStatus(store->services, MORTISE_OUT_OF_MEMORY, "%s", "out of memory");
  task->services = store->services;
  task->op = &store->ops[row];
  const uint64_t* words = memcpy(task->attributes + count, bytes, size);
  if (!ReadAttributes(words + 1, words + size / 8, task->attributes, count)) {
    free(task);
    return MakeStatus(store->services, MORTISE_FAILED, "%s", stale);
  }
  loaded->self = task;
  loaded->launch = LaunchTask;
  loaded->release = free;
  return NULL;
}

/* ---- The store's life ---- */

static MortiseStatus* Initialize(void* self, const MortiseOptions* options) {
  const Store* store = self;
  if (options->count == 0) return NULL;
  return MakeStatus(store->services, MORTISE_INVALID_ARGUMENT, "it has no option '%s'", options->keys[0]);
}

static MortiseStatus* Finalize(void* self) {
  (void)self;
  return NULL;
}

static MortiseStatus* GetAllOpsKernelInfo(void* self, const MortiseOpInfo* const** ops, size_t* count) {
  const Store* store = self;
  *ops = store->info_list;
  *count = store->op_count;
  return NULL;
}

static const void* GetAbility(void* self, const char* name) {
  static const MortiseInferTable infer = {sizeof infer, InferOutputs};
  (void)self;
  return strcmp(name, MORTISE_ABILITY_INFER) == 0 ? &infer : NULL;
}

static void ReleaseStore(void* self) {
  Store* store = self;
  free(store->infos);
  free((void*)store->info_list);
  free(store);
}

/* The strings and `ops` are kept, not copied. Saved tasks load only into the same `version`, so change it whenever
 * rows move or their attributes change. */
static MortiseStatus* CreateStore(const MortiseServices* services, const char* name, const char* version, const Op* ops,
                                  size_t op_count, const MortisePlugin** plugin) {
  static const MortisePlugin no_stores = {
      .struct_size = sizeof no_stores, .abi_major = MORTISE_ABI_MAJOR, .abi_minor = MORTISE_ABI_MINOR};
  *plugin = &no_stores;
  if (services->abi_major != MORTISE_ABI_MAJOR) return NULL;

  Store* store = calloc(1, sizeof *store);
  if (store == NULL) return MakeStatus(services, MORTISE_OUT_OF_MEMORY, "%s", "out of memory");
  store->infos = calloc(op_count, sizeof(MortiseOpInfo));
  store->info_list = (const MortiseOpInfo**)calloc(op_count, sizeof(MortiseOpInfo*));
  if (store->infos == NULL || store->info_list == NULL) {
    ReleaseStore(store);
    return MakeStatus(services, MORTISE_OUT_OF_MEMORY, "%s", "out of memory");
  }
  for (size_t i = 0; i < op_count; ++i) {
    store->infos[i] = (MortiseOpInfo){.struct_size = sizeof(MortiseOpInfo),
                                      .domain = ops[i].domain != NULL ? ops[i].domain : "",
                                      .op_type = ops[i].type,
                                      .min_version = ops[i].min_version,
                                      .max_version = INT32_MAX,
                                      .cost = ops[i].cost};
    store->info_list[i] = &store->infos[i];
  }
  store->services = services;
  store->ops = ops;
  store->op_count = op_count;
  store->table = (MortiseStore){.struct_size = sizeof(MortiseStore),
                                .self = store,
                                .name = name,
                                .version = version,
                                .compatibility_key = version,
                                .initialize = Initialize,
                                .finalize = Finalize,
                                .get_all_ops_kernel_info = GetAllOpsKernelInfo,
                                .check_supported = CheckSupported,
                                .calc_op_running_param = CalcOpRunningParam,
                                .generate_task = GenerateTask,
                                .load_task = LoadTask,
                                .get_ability = GetAbility};
  store->table_list = &store->table;
  store->plugin = no_stores;
  store->plugin.stores = &store->table_list;
  store->plugin.store_count = 1;
  store->plugin.self = store;
  store->plugin.release = ReleaseStore;
  *plugin = &store->plugin;
  return NULL;
}

#endif
