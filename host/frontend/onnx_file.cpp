#include "frontend/onnx_file.hpp"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl.h>

#include <fstream>

#include "base/error.hpp"
#include "base/files.hpp"
#include "graph/onnx/census.hpp"
#include "graph/onnx/embed.hpp"
#include "graph/onnx/importer.hpp"
#include "graph/onnx/operators.hpp"

namespace mortise::host {
namespace {

namespace io = google::protobuf::io;

onnx::ModelProto Parse(io::CodedInputStream stream) {
  const void* data = nullptr;
  int size = 0;
  if (!stream.GetDirectBufferPointer(&data, &size)) Reject("it is empty; wanted an ONNX model");
  if (std::string_view(static_cast<const char*>(data), size).starts_with("version https://git-lfs")) {
    Reject("it is a Git LFS pointer; fetch the model with `git lfs pull`");
  }
  onnx::ModelProto proto;
  // A subgraph is three messages deep. Protobuf gives no reason when it stops, so it may go well past our own limit.
  stream.SetRecursionLimit(16 * kMaxNesting);
  if (!proto.ParseFromCodedStream(&stream) || !stream.ConsumedEntireMessage() || !proto.has_graph()) {
    Reject("it is not an ONNX model, or is cut short");
  }
  CheckGraphSize(proto);
  return proto;
}

Model Import(onnx::ModelProto proto, DataSource source) {
  auto library = std::make_shared<OnnxLibrary>(std::move(source), ReadOpsets(proto.opset_import()));
  library->functions.assign(proto.functions().begin(), proto.functions().end());
  for (onnx::FunctionProto& function : library->functions) {
    WithContext([&] { return StrCat("function '", function.name(), "'"); },
                [&] { EmbedExternalData(function, library->source); });
  }
  // Opsets were not written down before version 3 of the format.
  if (proto.ir_version() < 3) library->opsets.try_emplace("", 1);
  if (const auto opset = library->opsets.find(""); opset != library->opsets.end() && opset->second > kNewestOpset) {
    Throw(Code::kUnsupported, "it uses opset ", opset->second, "; the newest that Mortise knows is ", kNewestOpset);
  }

  Model model{.name = proto.graph().name()};
  model.graph = ImportGraph(model, *proto.mutable_graph(), std::move(library));
  for (const ValueId id : model.graph.inputs) {
    Value& input = model[id];
    if (BitsOf(input.declared.data_type) == 0 && input.declared.data_type != DataType::kString) {
      Reject("input '", input.name, "' is not declared as a tensor, or a sequence or optional of tensors");
    }
    input.type = input.declared;
  }
  return model;
}

}  // namespace

OnnxFile::OnnxFile(const std::filesystem::path& path)
    : name_(path), path_(std::filesystem::current_path() / path), written_(LastWritten()) {}

std::filesystem::file_time_type OnnxFile::LastWritten() const {
  std::error_code reported_when_read;
  const bool is_file = std::filesystem::is_regular_file(path_, reported_when_read);
  return is_file ? std::filesystem::last_write_time(path_, reported_when_read) : std::filesystem::file_time_type();
}

Model OnnxFile::operator()() const {
  const auto load = [&] {
    if (LastWritten() != written_) Throw(Code::kFailed, "it has changed since the session was made");
    // Reading it whole would hold the weights twice.
    std::ifstream file = OpenFile(path_, kMaxMessageBytes);
    io::IstreamInputStream input(&file, /*block_size=*/256 << 10);
    return Import(Parse(io::CodedInputStream(&input)), path_);
  };
  return WithContext([&] { return name_; }, load);
}

Model LoadOnnxBytes(std::string_view bytes) {
  const auto load = [&] {
    if (bytes.size() > kMaxMessageBytes) Reject("it has ", bytes.size(), " bytes; the limit is ", kMaxMessageBytes);
    const auto* data = reinterpret_cast<const uint8_t*>(bytes.data());
    return Import(Parse(io::CodedInputStream(data, static_cast<int>(bytes.size()))), std::nullopt);
  };
  return WithContext([] { return "the model"; }, load);
}

}  // namespace mortise::host
