#include "api/open.hpp"

#include "api/extensions.hpp"
#include "api/handles.hpp"
#include "base/files.hpp"
#include "frontend/input_shapes.hpp"
#include "frontend/onnx_file.hpp"

namespace mortise::host {
namespace {

using SharedRegistry = std::shared_ptr<const Registry>;

// `path` is that of the model, or empty.
Settings SettingsOf(const SharedRegistry& registry, const Options& options, const std::filesystem::path& path) {
  Settings settings{options};
  AddTools(settings, path, registry->log());
  return settings;
}

ShapeFlags ShapeFlagsOf(const Options& options) {
  return {options.text("input_shapes"), options.text("dynamic_batch_size"), options.text("dynamic_image_size"),
          options.text("dynamic_dims")};
}

void RequireOnnxForEdits(const std::filesystem::path& path, const OnnxEdits& edits) {
  if (edits.AnySet() != nullptr && (SuffixOf(path) == ".mtm" || SuffixOf(path) == ".json"))
    Reject(path.native(), ": '", edits.AnySet(), "' is given, which applies only to an ONNX model");
}

ModelLoader LoaderOf(const SharedRegistry& registry, const std::filesystem::path& path, size_t entry,
                     const OnnxEdits& edits) {
  if (SuffixOf(path) == ".json") return KeepInMemory(LoadSingleOpFile(path, entry, registry->log()));
  if (entry != 0) Reject(path.native(), ": entry ", entry, " is asked for, but only a single-op file has entries");
  return OpenOnnxFile(path, edits);
}

std::unique_ptr<Session> Compile(const SharedRegistry& registry, ModelLoader loader, const Options& options,
                                 const std::filesystem::path& path, Recording recording) {
  const auto shape = [&](ModelDesc& desc) { ApplyShapeFlags(ShapeFlagsOf(options), desc); };
  return std::make_unique<Session>(registry, std::move(loader), shape, SettingsOf(registry, options, path), recording);
}

std::shared_ptr<CompiledFile> OpenCompiled(const std::filesystem::path& path, const Options& options) {
  auto file = std::make_shared<CompiledFile>(path, options);
  if (ShapeFlagsOf(options).has_gears() || options.count("entry") != 0) {
    Reject(path.native(), ": it is compiled already, so neither gears nor an entry can be chosen");
  }
  return file;
}

std::unique_ptr<Session> Open(const SharedRegistry& registry, const std::filesystem::path& path, const Options& options,
                              const OnnxEdits& edits) {
  RequireOnnxForEdits(path, edits);
  if (SuffixOf(path) != ".mtm")
    return Compile(registry, LoaderOf(registry, path, options.count("entry"), edits), options, path, Recording::kOff);
  if (!options.names("target").empty()) Reject(path.native(), ": it is compiled already, so no target can be chosen");
  auto session = std::make_unique<Session>(registry, OpenCompiled(path, options), SettingsOf(registry, options, path));
  session->NarrowInputs([&](std::vector<Port>& inputs) { ApplyInputShapes(options.text("input_shapes"), inputs); });
  return session;
}

// A file that is made where a store's device is absent would leave that device idle where it is present.
void AccountForAbsentDevices(const Registry& registry, const Options& options) {
  for (const std::string& name : StoresLeftIdle(registry, options)) {
    const auto store = registry.stores().find(name);
    if (store != registry.stores().end()) {
      Reject("store '", name, "' has no device here. Name a target to compile for (",
             Join(store->second->targets(), ", ", [&](const Target& target) { return StrCat(name, "=", target.name); }),
             "), or exclude the store");
    }
    registry.log().Warn("store '", name, "' has no device here and cannot compile without one, so it gets no work. ",
                        options.is_on("strip") ? "The file will not use its device"
                                               : "Where it has one, the file will be compiled again at each load");
  }
}

ModelDesc Describe(const SharedRegistry& registry, const std::filesystem::path& path, const Options& options,
                   const OnnxEdits& edits) {
  RequireOnnxForEdits(path, edits);
  const ShapeFlags flags = ShapeFlagsOf(options);
  if (SuffixOf(path) == ".mtm") {
    ModelDesc desc = OpenCompiled(path, options)->desc();
    ApplyInputShapes(flags.input_shapes, desc.inputs);
    return desc;
  }
  if (SuffixOf(path) != ".json" || flags.has_gears() || !flags.input_shapes.empty())
    return Open(registry, path, options, edits)->desc();
  Model model = LoadSingleOpFile(path, options.count("entry"), registry->log());
  // With fixed inputs, the file's declarations are the description, and nothing needs compiling. With open ones the
  // outputs may outgrow their declared ranges, so the model is compiled to prove its own.
  const auto is_open = [&](ValueId id) { return !model[id].type.has_static_shape(); };
  try {
    if (std::ranges::any_of(model.graph.inputs, is_open))
      return Compile(registry, KeepInMemory(model), options, path, Recording::kOff)->desc();
  } catch (const Error& error) {
    if (error.code() != Code::kUnsupported) throw;
  }
  for (const ValueId id : model.graph.outputs) model[id].type = model[id].declared;
  return {PortsOf(model, model.graph.inputs), PortsOf(model, model.graph.outputs)};
}

}  // namespace

std::unique_ptr<Session> OpenSession(const MortiseHost& host, const std::filesystem::path& path, const Options& options,
                                     const OnnxEdits& edits) {
  return Open(host.registry(), path, options, edits);
}

std::unique_ptr<Session> OpenSession(const MortiseHost& host, ModelLoader loader, const Options& options) {
  return Compile(host.registry(), std::move(loader), options, "", Recording::kOff);
}

std::vector<Port> StateInputsOf(const Session& session) {
  std::vector<Port> ports;
  if (session.settings().names("state").empty()) return ports;
  for (const StatePair& pair : *session.own_state()->pairs()) ports.push_back(session.whole_desc().inputs[pair.input]);
  return ports;
}

}  // namespace mortise::host

using namespace mortise::host;

MortiseStatus* MortiseSessionCreate(const MortiseHost* host, const char* model_path,
                                    const MortiseSessionOptions* options, MortiseSession** session) {
  return Guarded([&] {
    MortiseSession*& result = NotNull(session, "session");
    result = new MortiseSession(OpenSession(NotNull(host, "host"), &NotNull(model_path, "model_path"),
                                            ReadSessionOptions(options), ReadOnnxEdits(options)));
  });
}

MortiseStatus* MortiseSessionCreateFromMemory(const MortiseHost* host, const void* model, size_t size,
                                              const MortiseSessionOptions* options, MortiseSession** session) {
  return Guarded([&] {
    MortiseSession*& result = NotNull(session, "session");
    const std::string_view bytes(&NotNull(static_cast<const char*>(model), "model"), size);
    if (bytes.starts_with(kCompiledFileMagic)) Reject("a compiled model is opened from its file, so give its path");
    result = new MortiseSession(OpenSession(NotNull(host, "host"),
                                            KeepInMemory(LoadOnnxBytes(bytes, ReadOnnxEdits(options))),
                                            ReadSessionOptions(options)));
  });
}

MortiseStatus* MortiseModelDescLoad(const MortiseHost* host, const char* model_path,
                                    const MortiseSessionOptions* options, const MortiseModelDesc** desc) {
  return Guarded([&] {
    const MortiseModelDesc*& result = NotNull(desc, "desc");
    const SharedRegistry registry = NotNull(host, "host").registry();
    const std::filesystem::path path = &NotNull(model_path, "model_path");
    const Options given = ReadSessionOptions(options);
    if (given.names("state").empty()) {
      result = new ApiDesc(Describe(registry, path, given, ReadOnnxEdits(options)));
    } else {
      const std::unique_ptr<Session> session = Open(registry, path, given, ReadOnnxEdits(options));
      result = new ApiDesc(session->desc(), StateInputsOf(*session));
    }
  });
}

MortiseStatus* MortiseCompile(const MortiseHost* host, const char* model_path, const MortiseSessionOptions* options,
                              const char* output_path) {
  return Guarded([&] {
    const std::filesystem::path path = &NotNull(model_path, "model_path");
    const std::filesystem::path output = &NotNull(output_path, "output_path");
    const Options given = ReadSessionOptions(options);
    const SharedRegistry registry = NotNull(host, "host").registry();
    if (SuffixOf(path) == ".mtm")
      Reject(path.native(), ": it is compiled already; compile the model that it came from");
    if (SuffixOf(output) != ".mtm") Reject(output.native(), ": the name of a compiled model must end in .mtm");
    AccountForAbsentDevices(*registry, given);
    const OnnxEdits edits = ReadOnnxEdits(options);
    RequireOnnxForEdits(path, edits);
    ModelLoader loader = LoaderOf(registry, path, given.count("entry"), edits);
    const OperatorFacts facts =
        SuffixOf(path) == ".json" ? FactsOfSingleOpFile(path, given.count("entry")) : OperatorFacts();
    Compile(registry, std::move(loader), given, path, Recording::kOn)->Save(output, facts);
  });
}
