#include "frontend/onnx_file.hpp"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/guarded.hpp"
#include "frontend/model_message.hpp"
#include "graph/onnx/census.hpp"
#include "graph/onnx/embed.hpp"
#include "graph/onnx/external_data.hpp"
#include "ops/importer.hpp"
#include "ops/operators.hpp"

namespace mortise::host {
namespace {

namespace io = google::protobuf::io;

onnx::ModelProto Parse(io::CodedInputStream stream, size_t stream_size) {
  const void* data = nullptr;
  int size = 0;
  if (!stream.GetDirectBufferPointer(&data, &size)) Reject("it is empty; wanted an ONNX model");
  const std::string_view start(static_cast<const char*>(data), size);
  if (start.starts_with("version https://git-lfs"))
    Reject("it is a Git LFS pointer; fetch the model with `git lfs pull`");
  // A FlatBuffer has its identifier after an offset of four bytes.
  if (start.size() >= 8 && start.substr(4, 4) == "ORTM")
    Reject("it is in ONNX Runtime's own .ort format; wanted the .onnx file that it was converted from");
  onnx::ModelProto proto;
  // A subgraph is three messages deep. Protobuf gives no reason when it stops, so it may go well past our own limit.
  stream.SetRecursionLimit(16 * kMaxNesting);
  if (!ParseModelMessage(stream, static_cast<int>(stream_size), proto) || !proto.has_graph()) {
    Reject("it is not an ONNX model, or is cut short");
  }
  CheckGraphSize(proto);
  return proto;
}

void CheckOpsets(const Opsets& opsets) {
  for (const auto& [domain, newest] : {std::pair("", kNewestOpset), std::pair("ai.onnx.ml", kNewestMlOpset)}) {
    const auto opset = opsets.find(domain);
    if (opset == opsets.end() || opset->second <= newest) continue;
    Throw(Code::kUnsupported, "it needs opset ", opset->second, " of ", *domain != '\0' ? domain : "ONNX",
          ", and Mortise " MORTISE_VERSION " runs opsets up to ", newest,
          "; use a later Mortise, or export the model at an earlier opset");
  }
}

Metadata MetadataOf(const onnx::ModelProto& proto) {
  Metadata metadata{proto.producer_name(), proto.producer_version(), proto.domain(),
                    proto.doc_string(),    proto.graph().name(),     proto.graph().doc_string()};
  if (proto.has_model_version()) metadata.version = proto.model_version();
  for (const auto& property : proto.metadata_props()) metadata.properties[property.key()] = property.value();
  return metadata;
}

// External data is found as if the model lay there.
ExternalData ExternalDataOf(const std::filesystem::path& model, const OnnxEdits& edits) {
  return ExternalData(absolute(edits.data_folder.empty() ? model : edits.data_folder / model.filename()));
}

Model Import(onnx::ModelProto proto, DataSource source, const OnnxEdits& edits) {
  ApplyEdits(edits, proto);
  for (onnx::FunctionProto& function : *proto.mutable_functions()) {
    WithContext([&] { return StrCat("function '", function.name(), "'"); },
                [&] { EmbedExternalData(function, source); });
  }
  Opsets opsets = ReadOpsets(proto.opset_import());
  // Opsets were not written down before version 3 of the format.
  if (proto.ir_version() < 3) opsets.try_emplace("", 1);
  CheckOpsets(opsets);
  for (const onnx::FunctionProto& function : proto.functions()) CheckOpsets(ReadOpsets(function.opset_import()));
  auto library = std::make_shared<const OnnxLibrary>(std::move(opsets), std::move(*proto.mutable_functions()));

  Model model{.name = proto.graph().name(), .metadata = MetadataOf(proto)};
  model.graph = ImportGraph(model, *proto.mutable_graph(), std::move(library), source);
  for (const ValueId id : model.graph.inputs) {
    Value& input = model[id];
    const DataType type = input.declared.data_type;
    if (BitsOf(type) == 0 && type != DataType::kString && !IsMap(type)) {
      Reject("input '", input.name, "' is not declared as a tensor or a map, or a sequence or optional of those");
    }
    input.type = input.declared;
  }
  // Before version 4 of the format, every weight had to be listed among the inputs, so that says nothing.
  if (proto.ir_version() < 4) model.default_inputs.clear();
  return model;
}

Model LoadBytes(std::string_view bytes, DataSource source, const OnnxEdits& edits) {
  if (bytes.size() > kMaxMessageBytes) Reject("it has ", bytes.size(), " bytes; the limit is ", kMaxMessageBytes);
  const auto* data = reinterpret_cast<const uint8_t*>(bytes.data());
  return Import(Parse(io::CodedInputStream(data, static_cast<int>(bytes.size())), bytes.size()), source, edits);
}

// Reading the file whole would hold the weights twice, so it is parsed a block at a time.
class OnnxFile final : io::CopyingInputStream {
 public:
  OnnxFile(const std::filesystem::path& path, OnnxEdits edits)
      : file_(path), external_data_(ExternalDataOf(path, edits)), edits_(std::move(edits)) {
    if (file_.size() > kMaxMessageBytes) Reject("it has ", file_.size(), " bytes; the limit is ", kMaxMessageBytes);
  }

  Model Load() {
    position_ = 0;
    io::CopyingInputStreamAdaptor input(this, /*block_size=*/256 << 10);
    onnx::ModelProto proto;
    const Status parsed = Consume(Guarded([&] { proto = Parse(io::CodedInputStream(&input), file_.size()); }));
    ThrowIfFailed(std::exchange(reading_, Ok()));
    ThrowIfFailed(parsed);
    file_.CloseDescriptor();
    Model model = Import(std::move(proto), &external_data_, edits_);
    external_data_.CloseDescriptors();
    return model;
  }

 private:
  // Protobuf is not written to let exceptions pass, so a failure is kept until it has returned.
  int Read(void* buffer, int size) override {
    const size_t count = std::min<uint64_t>(size, file_.size() - position_);
    reading_ = Consume(Guarded([&] { file_.Read(position_, {static_cast<char*>(buffer), count}); }));
    position_ += count;
    return reading_.ok() ? static_cast<int>(count) : -1;
  }

  HeldFile file_;
  ExternalData external_data_;
  OnnxEdits edits_;
  uint64_t position_ = 0;
  Status reading_;
};

}  // namespace

ModelLoader OpenOnnxFile(const std::filesystem::path& path, const OnnxEdits& edits) {
  const auto name = [path] { return path.native(); };
  return WithContext(name, [&]() -> ModelLoader {
    // A pipe can be read only once.
    if (std::error_code reported_when_read; !is_regular_file(path, reported_when_read)) {
      const std::string bytes = ReadFile(path, kMaxMessageBytes);
      ExternalData external_data = ExternalDataOf(path, edits);
      return KeepInMemory(LoadBytes(bytes, &external_data, edits));
    }
    return [name, file = std::make_shared<OnnxFile>(path, edits)] {
      return WithContext(name, [&] { return file->Load(); });
    };
  });
}

ModelLoader OpenOnnxBytes(std::string_view bytes, const std::filesystem::path& data, DataAccess access,
                          const OnnxEdits& edits) {
  if (data.empty()) return KeepInMemory(LoadOnnxBytes(bytes, edits));
  const auto external_data =
      WithContext([&] { return data.native(); }, [&] { return std::make_shared<ExternalData>(data, access); });
  return [external_data, edits, bytes = std::string(bytes)] {
    Model model = LoadBytes(bytes, external_data.get(), edits);
    external_data->CloseDescriptors();
    return model;
  };
}

ModelLoader KeepInMemory(Model model) {
  return [kept = std::make_shared<const Model>(std::move(model))] { return *kept; };
}

Model LoadOnnxBytes(std::string_view bytes, const OnnxEdits& edits) {
  std::optional<ExternalData> external_data;
  if (!edits.data_folder.empty()) external_data = ExternalDataOf(".", edits);
  const DataSource source = external_data ? &*external_data : nullptr;
  return WithContext([] { return "the model"; }, [&] { return LoadBytes(bytes, source, edits); });
}

}  // namespace mortise::host
