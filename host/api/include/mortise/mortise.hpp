// The C++17 layer over mortise.h, which gives the contract of each call. Failures are thrown as mortise::Error.
#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "mortise/mortise.h"
#include "mortise/status.hpp"

namespace mortise {
namespace detail {

inline void Check(MortiseStatus* status) {
  if (status == nullptr) return;
  const std::unique_ptr<MortiseStatus, void (*)(MortiseStatus*)> owned(status, MortiseStatusRelease);
  throw Error(static_cast<Code>(MortiseStatusCode(status)), MortiseStatusMessage(status));
}

inline std::string TakeText(char* text) {
  return std::unique_ptr<char, void (*)(char*)>(text, MortiseTextRelease).get();
}

template <class Handle>
std::string Report(MortiseStatus* (*make)(const Handle*, char**), const Handle* handle) {
  char* json = nullptr;
  Check(make(handle, &json));
  return TakeText(json);
}

inline std::vector<const char*> CStrings(const std::vector<std::string>& strings) {
  std::vector<const char*> list(strings.size() + 1);
  for (size_t i = 0; i < strings.size(); ++i) list[i] = strings[i].c_str();
  return list;
}

}  // namespace detail

// Copies share the data.
class Tensor {
 public:
  Tensor() = default;
  // Takes over the handle.
  explicit Tensor(MortiseTensor* handle) : handle_(handle, MortiseTensorRelease) {}
  explicit Tensor(std::shared_ptr<MortiseTensor> handle) : handle_(std::move(handle)) {}
  // Uninitialised.
  Tensor(DataType type, const Shape& shape) : Tensor(Borrow(type, shape, nullptr, 0)) {}

  static Tensor Borrow(DataType type, const Shape& shape, const void* data, size_t byte_size, uint32_t flags = 0) {
    MortiseTensor* handle = nullptr;
    detail::Check(
        MortiseTensorCreate(static_cast<int32_t>(type), flags, shape.data(), shape.size(), data, byte_size, &handle));
    return Tensor(handle);
  }
  static Tensor Load(const std::string& path, const MortiseType* expected = nullptr) {
    MortiseTensor* handle = nullptr;
    detail::Check(MortiseTensorLoad(path.c_str(), expected, &handle));
    return Tensor(handle);
  }
  void Save(const std::string& path) const { detail::Check(MortiseTensorSave(get(), path.c_str())); }
  // Between any two places. `target` must have this type and shape.
  void CopyTo(const Tensor& target) const { detail::Check(MortiseTensorCopy(get(), target.get())); }
  // A copy in host memory.
  Tensor ToHost() const {
    Tensor copy(type(), Shape(dims().begin(), dims().end()));
    CopyTo(copy);
    return copy;
  }

  explicit operator bool() const { return handle_ != nullptr; }
  MortiseTensor* get() const { return handle_.get(); }
  DataType type() const { return static_cast<DataType>(MortiseTensorType(get())->data_type); }
  uint32_t flags() const { return MortiseTensorType(get())->flags; }
  Dims dims() const {
    const MortiseType& type = *MortiseTensorType(get());
    return {type.dims, type.rank > 0 ? static_cast<size_t>(type.rank) : 0};
  }
  size_t size() const { return ElementCount(dims()); }
  size_t byte_size() const { return MortiseTensorByteSize(get()); }
  std::string_view place() const { return MortiseTensorPlace(get()); }
  bool is_addressable() const { return MortiseTensorData(get()) != nullptr || place() == "host"; }

  // These three throw unless the host can address the memory.
  std::string_view bytes() const { return {data<char>(), byte_size()}; }
  template <class T>
  T* data() const {
    if (!is_addressable())
      throw Error(Code::kInvalidArgument, StrCat("the host cannot address memory in '", place(), "'; use ToHost"));
    return static_cast<T*>(MortiseTensorData(get()));
  }
  template <class T>
  Span<T> elements() const {
    return {data<T>(), bytes().size() / sizeof(T)};
  }

 private:
  std::shared_ptr<MortiseTensor> handle_;
};

namespace detail {

inline std::vector<MortiseTensor*> Handles(const std::vector<Tensor>& tensors) {
  std::vector<MortiseTensor*> handles(tensors.size());
  for (size_t i = 0; i < tensors.size(); ++i) handles[i] = tensors[i].get();
  return handles;
}

}  // namespace detail

struct Comparison {
  size_t mismatches = 0;
  size_t count = 0;
  std::string description;
};

inline Comparison Compare(const Tensor& got, const Tensor& wanted, double rtol, double atol) {
  Comparison result;
  char* text = nullptr;
  detail::Check(MortiseTensorCompare(got.get(), wanted.get(), rtol, atol, &result.mismatches, &result.count, &text));
  result.description = detail::TakeText(text);
  return result;
}

struct HostOptions {
  using LogCallback = std::function<void(MortiseLogLevel level, std::string_view source, std::string_view message)>;

  std::vector<std::string> plugin_directories;
  bool read_plugin_path = false;
  bool skip_shipped_stores = false;
  std::vector<std::string> store_options;
  size_t threads = 0;
  LogCallback log;  // It must not throw.
  MortiseLogLevel log_level = MORTISE_LOG_WARNING;
  std::vector<std::string> isolate;
  double store_timeout_seconds = 0;
  std::string probe_cache;
  bool skip_probe = false;
};

namespace detail {

// It borrows the options, and `log` in place of theirs.
class PlainHostOptions {
 public:
  PlainHostOptions(const HostOptions& options, HostOptions::LogCallback* log)
      : directories_(CStrings(options.plugin_directories)),
        store_options_(CStrings(options.store_options)),
        isolate_(CStrings(options.isolate)),
        plain_{sizeof plain_,
               directories_.data(),
               options.read_plugin_path ? 1 : 0,
               options.skip_shipped_stores ? 1 : 0,
               store_options_.data(),
               options.threads,
               *log ? Forward : nullptr,
               log,
               options.log_level,
               isolate_.data(),
               options.store_timeout_seconds,
               options.probe_cache.c_str(),
               options.skip_probe ? 1 : 0} {}

  const MortiseHostOptions* get() const { return &plain_; }

 private:
  static void Forward(void* log, int32_t level, const char* source, const char* message) {
    (*static_cast<HostOptions::LogCallback*>(log))(static_cast<MortiseLogLevel>(level), source, message);
  }

  std::vector<const char*> directories_;
  std::vector<const char*> store_options_;
  std::vector<const char*> isolate_;
  MortiseHostOptions plain_;
};

}  // namespace detail

class Host {
 public:
  explicit Host(const HostOptions& options = {}) {
    // The stores may log until they are finalised, which is when the last of the host and its sessions goes.
    const auto log = std::make_shared<HostOptions::LogCallback>(options.log);
    MortiseHost* handle = nullptr;
    detail::Check(MortiseHostCreate(detail::PlainHostOptions(options, log.get()).get(), &handle));
    handle_.reset(handle, [log](MortiseHost* owned) { MortiseHostRelease(owned); });
  }

  MortiseHost* get() const { return handle_.get(); }
  std::string PluginsJson() const { return detail::Report(MortiseHostPlugins, get()); }

 private:
  std::shared_ptr<MortiseHost> handle_;
};

struct SessionOptions {
  std::vector<std::string> prefer;
  std::vector<std::string> exclude;
  std::vector<std::string> require;
  std::string precision;
  std::string input_shapes;
  size_t threads = 0;
  bool optimize = true;
  size_t entry = 0;
  std::string dynamic_batch_size;
  std::string dynamic_image_size;
  std::string dynamic_dims;
  bool recompile = true;
  bool strip = false;
  bool fall_back = false;
  std::string dump_file;
  std::string dump_json;
  bool check_finite = false;
  bool profile = false;
  std::vector<std::string> key_values;  // Any option as "KEY=VALUE". These are applied after the fields.
  std::vector<std::pair<std::string, Tensor>> initializers;  // In place of the model's own of these names.
};

// What a session carries from one run to the next. Copies are the same state.
class State {
 public:
  State() = default;
  // Takes over a handle that was made from a session of this host.
  State(const Host& host, MortiseState* handle)
      : handle_(handle, [host](MortiseState* owned) { MortiseStateRelease(owned); }) {}

  MortiseState* get() const { return handle_.get(); }
  void Reset() const { MortiseStateReset(get()); }
  bool is_lost() const { return MortiseStateIsLost(get()) != 0; }
  // Both copy.
  Tensor Get(const std::string& input) const {
    MortiseTensor* handle = nullptr;
    detail::Check(MortiseStateGet(get(), input.c_str(), &handle));
    return Tensor(handle);
  }
  void Set(const std::string& input, const Tensor& value) const {
    detail::Check(MortiseStateSet(get(), input.c_str(), value.get()));
  }

 private:
  std::shared_ptr<MortiseState> handle_;
};

struct RunOptions {
  const volatile int32_t* cancelled = nullptr;
  double time_limit_seconds = 0;
  State state{};                             // The session's own, if it is empty.
  std::vector<std::string> output_places{};  // None, or for each output the place of its new tensor.
  std::vector<uint8_t> skipped_outputs{};    // None, or for each output a nonzero if it is not wanted.
  const MortiseThreadPool* threads = nullptr;
  // What it throws is thrown again after the run.
  std::function<void*(size_t position, DataType type, Dims dims, size_t byte_size)> allocate_output{};
};

namespace detail {

// An exception must not pass through the library, so it waits until the run has ended.
struct OutputAllocator {
  const RunOptions& options;
  std::exception_ptr failure;

  static void* Call(void* context, size_t position, const MortiseType* type, size_t byte_size) {
    auto& self = *static_cast<OutputAllocator*>(context);
    try {
      const Dims dims(type->dims, static_cast<size_t>(type->rank));
      return self.options.allocate_output(position, static_cast<DataType>(type->data_type), dims, byte_size);
    } catch (...) {
      self.failure = std::current_exception();
      return nullptr;
    }
  }
};

// It borrows the options.
class PlainOptions {
 public:
  explicit PlainOptions(const SessionOptions& options)
      : prefer_(CStrings(options.prefer)),
        exclude_(CStrings(options.exclude)),
        require_(CStrings(options.require)),
        key_values_(CStrings(options.key_values)),
        plain_{sizeof plain_,
               prefer_.data(),
               exclude_.data(),
               require_.data(),
               options.precision.c_str(),
               options.input_shapes.c_str(),
               options.threads,
               options.optimize ? 0 : 1,
               options.entry,
               options.dynamic_batch_size.c_str(),
               options.dynamic_image_size.c_str(),
               options.dynamic_dims.c_str(),
               options.recompile ? 0 : 1,
               options.strip ? 1 : 0,
               options.fall_back ? 1 : 0,
               options.dump_file.c_str(),
               options.dump_json.c_str(),
               options.check_finite ? 1 : 0,
               options.profile ? 1 : 0,
               key_values_.data(),
               nullptr,
               nullptr} {
    for (const auto& [name, tensor] : options.initializers) {
      initializer_names_.push_back(name.c_str());
      initializers_.push_back(tensor.get());
    }
    initializer_names_.push_back(nullptr);
    plain_.initializer_names = initializer_names_.data();
    plain_.initializers = initializers_.data();
  }

  const MortiseSessionOptions* get() const { return &plain_; }

 private:
  std::vector<const char*> prefer_;
  std::vector<const char*> exclude_;
  std::vector<const char*> require_;
  std::vector<const char*> key_values_;
  std::vector<const char*> initializer_names_;
  std::vector<const MortiseTensor*> initializers_;
  MortiseSessionOptions plain_;
};

}  // namespace detail

inline void Compile(const Host& host, const std::string& model_path, const std::string& output_path,
                    const SessionOptions& options = {}) {
  detail::Check(
      MortiseCompile(host.get(), model_path.c_str(), detail::PlainOptions(options).get(), output_path.c_str()));
}

// Copies are the same session.
class Session {
 public:
  // Takes over a handle that was made from this host.
  Session(const Host& host, MortiseSession* handle)
      : host_(host), handle_(handle, [host](MortiseSession* owned) { MortiseSessionRelease(owned); }) {}
  Session(const Host& host, const std::string& model_path, const SessionOptions& options = {}) : host_(host) {
    MortiseSession* handle = nullptr;
    detail::Check(MortiseSessionCreate(host.get(), model_path.c_str(), detail::PlainOptions(options).get(), &handle));
    *this = Session(host, handle);
  }
  static Session FromMemory(const Host& host, std::string_view model, const SessionOptions& options = {}) {
    MortiseSession* handle = nullptr;
    detail::Check(MortiseSessionCreateFromMemory(host.get(), model.data(), model.size(),
                                                 detail::PlainOptions(options).get(), &handle));
    return {host, handle};
  }

  // A session that takes these default inputs too, after the others.
  Session Feeding(const std::vector<std::string>& names) const {
    MortiseSession* handle = nullptr;
    detail::Check(MortiseSessionFeeding(get(), detail::CStrings(names).data(), &handle));
    return {host_, handle};
  }

  // Uninitialised. `place` is "STORE", "STORE:SPACE" or "host".
  Tensor Allocate(DataType type, const Shape& shape, const std::string& place) const {
    MortiseTensor* handle = nullptr;
    detail::Check(
        MortiseTensorAllocate(get(), place.c_str(), static_cast<int32_t>(type), shape.data(), shape.size(), &handle));
    return Adopt(handle);
  }
  // Takes over a tensor that this session made. One in a store's memory keeps the host, to whose log that store writes.
  Tensor Adopt(MortiseTensor* handle) const {
    if (std::string_view(MortiseTensorPlace(handle)) == "host") return Tensor(handle);
    const auto release = [host = host_](MortiseTensor* owned) { MortiseTensorRelease(owned); };
    return Tensor(std::shared_ptr<MortiseTensor>(handle, release));
  }

  // The state of the runs that name none.
  State state() const { return MakeState(MortiseSessionState); }
  State NewState() const { return MakeState(MortiseStateCreate); }

  MortiseSession* get() const { return handle_.get(); }
  size_t input_count() const { return desc().input_count; }
  size_t output_count() const { return desc().output_count; }
  const MortisePort& input(size_t position) const { return At(desc().inputs, input_count(), position); }
  const MortisePort& output(size_t position) const { return At(desc().outputs, output_count(), position); }
  Span<const MortisePort* const> default_inputs() const { return {desc().default_inputs, desc().default_input_count}; }
  Span<const MortisePort* const> state_inputs() const { return {desc().state_inputs, desc().state_input_count}; }
  Span<const MortisePort* const> declared_outputs() const {
    return {desc().declared_outputs, desc().declared_output_count};
  }
  const MortiseMetadata& metadata() const { return *desc().metadata; }
  size_t FindInput(const std::string& key) const { return Find(MortiseSessionFindInput, key); }
  size_t FindOutput(const std::string& key) const { return Find(MortiseSessionFindOutput, key); }

  std::vector<Tensor> Run(const std::vector<Tensor>& inputs, const RunOptions& options = {}) const {
    std::vector<Tensor> outputs(output_count());
    Run(inputs, outputs, options);
    return outputs;
  }
  // Outputs that hold a tensor are filled in place.
  void Run(const std::vector<Tensor>& inputs, std::vector<Tensor>& outputs, const RunOptions& options = {}) const {
    MortiseRunOptions plain{};
    plain.struct_size = sizeof plain;
    plain.cancelled = options.cancelled;
    plain.time_limit_seconds = options.time_limit_seconds;
    plain.state = options.state.get();
    plain.threads = options.threads;
    detail::OutputAllocator allocator{options, nullptr};
    plain.allocate_output = options.allocate_output ? detail::OutputAllocator::Call : nullptr;
    plain.allocate_context = &allocator;
    if (const size_t count = options.skipped_outputs.size(); count > 0) {
      if (count != output_count())
        throw Error(Code::kInvalidArgument, StrCat(count, " flags are given for ", output_count(), " outputs"));
      plain.skipped_outputs = options.skipped_outputs.data();
    }
    std::vector<const char*> places;
    if (const size_t count = options.output_places.size(); count > 0) {
      if (count != output_count())
        throw Error(Code::kInvalidArgument, StrCat(count, " places are given for ", output_count(), " outputs"));
      places = detail::CStrings(options.output_places);
      plain.output_places = places.data();
    }
    Fill(outputs, [&](MortiseTensor** handles) {
      return MortiseSessionRun(get(), &plain, detail::Handles(inputs).data(), inputs.size(), handles, outputs.size());
    });
    if (allocator.failure) std::rethrow_exception(allocator.failure);
  }
  // Returns `given`, with random tensors in place of those that are missing.
  std::vector<Tensor> RandomInputs(const std::string& shapes = "", uint64_t seed = 0,
                                   std::vector<Tensor> given = {}) const {
    if (given.empty()) given.resize(input_count());
    Fill(given, [&](MortiseTensor** handles) {
      return MortiseSessionRandomInputs(get(), shapes.c_str(), seed, handles, given.size());
    });
    return given;
  }

  std::string ExplainJson() const { return detail::Report(MortiseSessionExplain, get()); }
  std::string StatisticsJson() const { return detail::Report(MortiseSessionStatistics, get()); }
  std::string ProfileJson() const { return detail::Report(MortiseSessionProfile, get()); }

 private:
  const MortiseModelDesc& desc() const { return *MortiseSessionDesc(get()); }
  static const MortisePort& At(const MortisePort* const* ports, size_t count, size_t position) {
    if (position >= count) throw Error(Code::kInvalidArgument, StrCat("position ", position, " is not below ", count));
    return *ports[position];
  }
  size_t Find(decltype(MortiseSessionFindInput) find, const std::string& key) const {
    size_t position = 0;
    detail::Check(find(get(), key.c_str(), &position));
    return position;
  }
  State MakeState(MortiseStatus* (*make)(const MortiseSession*, MortiseState**)) const {
    MortiseState* handle = nullptr;
    detail::Check(make(get(), &handle));
    return {host_, handle};
  }
  template <class Call>
  void Fill(std::vector<Tensor>& tensors, const Call& call) const {
    std::vector<MortiseTensor*> handles = detail::Handles(tensors);
    detail::Check(call(handles.data()));
    for (size_t i = 0; i < tensors.size(); ++i) {
      if (!tensors[i] && handles[i] != nullptr) tensors[i] = Adopt(handles[i]);
    }
  }

  Host host_;
  std::shared_ptr<MortiseSession> handle_;
};

}  // namespace mortise
