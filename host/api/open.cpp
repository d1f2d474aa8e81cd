#include "api/open.hpp"

#include "api/extensions.hpp"
#include "api/handles.hpp"
#include "base/files.hpp"
#include "frontend/input_shapes.hpp"
#include "frontend/onnx_file.hpp"

namespace mortise::host {
namespace {

// `path` is that of the model, or empty.
Settings SettingsOf(const MortiseHost& host, const Options& options, const std::filesystem::path& path) {
  Settings settings{options};
  AddTools(settings, path, host.registry->log());
  return settings;
}

ShapeFlags ShapeFlagsOf(const Options& options) {
  return {options.text("input_shapes"), options.text("dynamic_batch_size"), options.text("dynamic_image_size"),
          options.text("dynamic_dims")};
}

ModelLoader LoaderOf(const MortiseHost& host, const std::filesystem::path& path, size_t entry) {
  if (SuffixOf(path) == ".json") return KeepInMemory(LoadSingleOpFile(path, entry, host.registry->log()));
  if (entry != 0) Reject(path.native(), ": entry ", entry, " is asked for, but only a single-op file has entries");
  return OpenOnnxFile(path);
}

std::unique_ptr<Session> Compile(const MortiseHost& host, ModelLoader loader, const Options& options,
                                 const std::filesystem::path& path, Recording recording) {
  const auto shape = [&](ModelDesc& desc) { ApplyShapeFlags(ShapeFlagsOf(options), desc); };
  return std::make_unique<Session>(host.registry, std::move(loader), shape, SettingsOf(host, options, path), recording);
}

std::shared_ptr<CompiledFile> OpenCompiled(const std::filesystem::path& path, const Options& options) {
  auto file = std::make_shared<CompiledFile>(path, options);
  if (ShapeFlagsOf(options).has_gears() || options.count("entry") != 0) {
    Reject(path.native(), ": it is compiled already, so neither gears nor an entry can be chosen");
  }
  return file;
}

ModelDesc Describe(const MortiseHost& host, const std::filesystem::path& path, const Options& options) {
  const ShapeFlags flags = ShapeFlagsOf(options);
  if (SuffixOf(path) == ".mtm") {
    ModelDesc desc = OpenCompiled(path, options)->desc();
    ApplyInputShapes(flags.input_shapes, desc.inputs);
    return desc;
  }
  if (SuffixOf(path) != ".json" || flags.has_gears() || !flags.input_shapes.empty())
    return OpenSession(host, path, options)->desc();
  Model model = LoadSingleOpFile(path, options.count("entry"), host.registry->log());
  // With fixed inputs, the file's declarations are the description, and nothing needs compiling. With open ones the
  // outputs may outgrow their declared ranges, so the model is compiled to prove its own.
  const auto is_open = [&](ValueId id) { return !model[id].type.has_static_shape(); };
  try {
    if (std::ranges::any_of(model.graph.inputs, is_open))
      return Compile(host, KeepInMemory(model), options, path, Recording::kOff)->desc();
  } catch (const Error& error) {
    if (error.code() != Code::kUnsupported) throw;
  }
  for (const ValueId id : model.graph.outputs) model[id].type = model[id].declared;
  return {PortsOf(model, model.graph.inputs), PortsOf(model, model.graph.outputs)};
}

}  // namespace

std::unique_ptr<Session> OpenSession(const MortiseHost& host, const std::filesystem::path& path,
                                     const Options& options) {
  if (SuffixOf(path) != ".mtm")
    return Compile(host, LoaderOf(host, path, options.count("entry")), options, path, Recording::kOff);
  auto session = std::make_unique<Session>(host.registry, OpenCompiled(path, options), SettingsOf(host, options, path));
  session->NarrowInputs([&](std::vector<Port>& inputs) { ApplyInputShapes(options.text("input_shapes"), inputs); });
  return session;
}

}  // namespace mortise::host

using namespace mortise::host;

MortiseStatus* MortiseSessionCreate(const MortiseHost* host, const char* model_path,
                                    const MortiseSessionOptions* options, MortiseSession** session) {
  return Guarded([&] {
    MortiseSession*& result = NotNull(session, "session");
    result = new MortiseSession(
        OpenSession(NotNull(host, "host"), &NotNull(model_path, "model_path"), ReadSessionOptions(options)));
  });
}

MortiseStatus* MortiseSessionCreateFromMemory(const MortiseHost* host, const void* model, size_t size,
                                              const MortiseSessionOptions* options, MortiseSession** session) {
  return Guarded([&] {
    MortiseSession*& result = NotNull(session, "session");
    const std::string_view bytes(&NotNull(static_cast<const char*>(model), "model"), size);
    if (bytes.starts_with(kCompiledFileMagic)) Reject("a compiled model is opened from its file, so give its path");
    result = new MortiseSession(Compile(NotNull(host, "host"), KeepInMemory(LoadOnnxBytes(bytes)),
                                        ReadSessionOptions(options), "", Recording::kOff));
  });
}

MortiseStatus* MortiseModelDescLoad(const MortiseHost* host, const char* model_path,
                                    const MortiseSessionOptions* options, const MortiseModelDesc** desc) {
  return Guarded([&] {
    const MortiseModelDesc*& result = NotNull(desc, "desc");
    result =
        new ApiDesc(Describe(NotNull(host, "host"), &NotNull(model_path, "model_path"), ReadSessionOptions(options)));
  });
}

MortiseStatus* MortiseCompile(const MortiseHost* host, const char* model_path, const MortiseSessionOptions* options,
                              const char* output_path) {
  return Guarded([&] {
    const std::filesystem::path path = &NotNull(model_path, "model_path");
    const std::filesystem::path output = &NotNull(output_path, "output_path");
    const Options given = ReadSessionOptions(options);
    NotNull(host, "host");
    if (SuffixOf(path) == ".mtm")
      Reject(path.native(), ": it is compiled already; compile the model that it came from");
    if (SuffixOf(output) != ".mtm") Reject(output.native(), ": the name of a compiled model must end in .mtm");
    ModelLoader loader = LoaderOf(*host, path, given.count("entry"));
    const OperatorFacts facts =
        SuffixOf(path) == ".json" ? FactsOfSingleOpFile(path, given.count("entry")) : OperatorFacts();
    Compile(*host, std::move(loader), given, path, Recording::kOn)->Save(output, facts);
  });
}
