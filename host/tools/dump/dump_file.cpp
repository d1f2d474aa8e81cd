#include "tools/dump/dump_file.hpp"

#include <algorithm>
#include <cctype>

#include "base/error.hpp"
#include "dump_data.pb.h"
#include "mortise/bytes.hpp"
#include "tools/dump/true_type.hpp"

namespace mortise::host {
namespace {

namespace header = toolkit::dumpdata;

constexpr std::pair<int32_t, DataType> kDumpTypes[] = {
    {1, DataType::kFloat32},      {2, DataType::kFloat16},     {3, DataType::kInt8},      {4, DataType::kUint8},
    {5, DataType::kInt16},        {6, DataType::kUint16},      {7, DataType::kInt32},     {8, DataType::kInt64},
    {9, DataType::kUint32},       {10, DataType::kUint64},     {11, DataType::kBool},     {12, DataType::kFloat64},
    {16, DataType::kComplex64},   {17, DataType::kComplex128}, {27, DataType::kBFloat16}, {34, DataType::kFloat8E5M2},
    {35, DataType::kFloat8E4M3FN}};

std::string_view TakeBytes(std::string_view& rest, uint64_t size, const char* what) {
  if (size > rest.size())
    Reject("it is cut short, or is no dump file: ", what, " of ", size, " bytes starts ", rest.size(), " from its end");
  const std::string_view taken = rest.substr(0, size);
  rest.remove_prefix(size);
  return taken;
}

// Inside GraphEngine a format has its sub-format in the two bytes above it, and some of its writers leave it there.
int32_t PrimaryFormat(int32_t format) { return format & 0xff; }
int32_t SubFormat(int32_t format) { return format >> 8 & 0xffff; }

template <class Message>
DumpTensor ReadOperand(const Message& message, std::string_view& rest) {
  const auto dims = [](const header::Shape& shape) { return Shape(shape.dim().begin(), shape.dim().end()); };
  DumpTensor tensor{.data_type = message.data_type(),
                    .format = PrimaryFormat(message.format()),
                    .shape = dims(message.shape()),
                    .bytes = TakeBytes(rest, message.size(), "a tensor"),
                    .sub_format = message.sub_format() != 0 ? message.sub_format() : SubFormat(message.format())};
  if (message.has_original_shape()) tensor.origin_shape = dims(message.original_shape());
  if (message.has_true_type()) tensor.true_type = ReadTrueType(message.true_type());
  return tensor;
}

template <class Message>
void WriteOperand(const DumpTensor& tensor, Message& message) {
  message.set_data_type(tensor.data_type);
  message.set_format(tensor.format);
  message.mutable_shape()->mutable_dim()->Assign(tensor.shape.begin(), tensor.shape.end());
  message.set_size(tensor.bytes.size());
  message.set_sub_format(tensor.sub_format);
  if (tensor.true_type) WriteTrueType(*tensor.true_type, *message.mutable_true_type());
  if (const auto& origin = tensor.origin_shape)
    message.mutable_original_shape()->mutable_dim()->Assign(origin->begin(), origin->end());
}

}  // namespace

int32_t ToDumpType(DataType type) {
  const auto* row = std::ranges::find(kDumpTypes, type, &std::pair<int32_t, DataType>::second);
  return row != std::end(kDumpTypes) ? row->first : 0;
}

DataType FromDumpType(int32_t number) {
  const auto* row = std::ranges::find(kDumpTypes, number, &std::pair<int32_t, DataType>::first);
  return row != std::end(kDumpTypes) ? row->second : DataType::kUndefined;
}

DumpFile ParseDump(std::string_view file) {
  const auto header_size = ByteReader(TakeBytes(file, sizeof(uint64_t), "a length")).Get<uint64_t>();
  header::DumpData message;
  if (!message.ParseFromString(TakeBytes(file, header_size, "a header")) || header_size == 0) {
    Reject("it is no dump file: its header cannot be read");
  }
  DumpFile dump{message.op_name(), message.dump_time()};
  for (const header::OpInput& input : message.input()) dump.inputs.push_back(ReadOperand(input, file));
  for (const header::OpOutput& output : message.output()) {
    DumpTensor& tensor = dump.outputs.emplace_back(ReadOperand(output, file));
    const header::OriginalOp& maker = output.original_op();
    if (output.has_original_op()) tensor.origin_format = PrimaryFormat(maker.format());
    if (!maker.name().empty()) tensor.maker = {maker.name(), maker.output_index()};
  }
  for (const auto* extras : {&message.buffer(), &message.space()}) {
    for (const header::Extra& extra : *extras) TakeBytes(file, extra.size(), "a buffer");
  }
  if (!file.empty()) Reject("it has ", file.size(), " bytes more than its header accounts for");
  return dump;
}

std::string FormatDumpHeader(const DumpFile& dump) {
  header::DumpData message;
  message.set_version("2.0");
  message.set_dump_time(dump.microseconds);
  message.set_op_name(dump.op_name);
  for (const DumpTensor& input : dump.inputs) WriteOperand(input, *message.add_input());
  for (const DumpTensor& tensor : dump.outputs) {
    header::OpOutput& output = *message.add_output();
    WriteOperand(tensor, output);
    if (!tensor.maker) continue;
    header::OriginalOp& maker = *output.mutable_original_op();
    maker.set_name(tensor.maker->name);
    maker.set_output_index(tensor.maker->output);
    maker.set_data_type(tensor.data_type);
    maker.set_format(tensor.origin_format.value_or(tensor.format));
  }
  ByteWriter bytes;
  bytes.PutBytes(message.SerializeAsString());
  return bytes.bytes();
}

std::string DumpName(std::string_view name) {
  constexpr size_t kLongest = 80;
  // Exporters put what tells nodes apart at the end.
  std::string plain(name.substr(name.size() - std::min(name.size(), kLongest)));
  std::ranges::replace_if(
      plain, [](unsigned char letter) { return letter > 127 || (std::isalnum(letter) == 0 && letter != '-'); }, '_');
  return plain.empty() ? "_" : plain;
}

}  // namespace mortise::host
