#include "targets.hpp"

#include <xxhash.h>

#include <algorithm>
#include <ranges>
#include <stdexcept>

#include "api/handles.hpp"
#include "api/open.hpp"
#include "base/memory.hpp"
#include "frontend/input_shapes.hpp"
#include "frontend/npy.hpp"
#include "model.pb.h"
#include "mortise/bytes.hpp"
#include "scratch_file.hpp"
#include "tools/dump/config.hpp"
#include "tools/dump/opened_dump.hpp"
#include "tools/reports.hpp"

namespace mortise::fuzz {
namespace {

using namespace mortise::host;

// Not an Error, so that it counts as a finding.
void Require(bool holds, const char* property) {
  if (!holds) throw std::logic_error(property);
}

const MortiseHost& TheHost() {
  static const MortiseHost host{
      [registry = std::make_shared<const Registry>(RegistryOptions{.threads = 1})] { return registry; }};
  // Without it, every model would be refused at once.
  Require(host.registry()->stores().contains("aicpu"), "the shipped stores are found");
  return host;
}

// All that comes before the first launch. Explaining plans the model wherever its shapes are known.
void Compile(const char* suffix, std::string_view input) {
  const ScratchFile file(suffix, input);
  const MortiseSession opened(OpenSession(TheHost(), file.path(), {}));
  ExplainReport(*opened.session);
}

// Puts a description in a file whose checksums are right, as they would be in one that was made to deceive.
std::string Seal(std::string_view bytes) {
  static const std::string sections(size_t{64} << 10, '\0');
  proto::ModelFile message;
  if (!message.ParseFromString(bytes)) Reject("it is no description");
  for (proto::Section& section : *message.mutable_sections()) {
    section.set_checksum(XXH3_64bits(sections.data(), std::min<size_t>(section.size(), sections.size())));
  }
  const std::string description = message.SerializeAsString();
  ByteWriter header;
  for (const uint64_t field : {uint64_t{1}, description.size(), XXH3_64bits(description.data(), description.size())}) {
    header.Put(field);
  }
  std::string file = StrCat(kCompiledFileMagic, header.bytes(), description);
  file.resize(AlignUp(file.size(), kAlignment));
  return file + sections;
}

void ReadCompiled(std::string_view input) {
  Compile(".mtm", input.starts_with(kCompiledFileMagic) ? std::string(input) : Seal(input));
}

void ReadNpy(std::string_view input) {
  // Untyped bytes take the type that the caller expects, so the input picks one.
  constexpr std::array kExpected{DataType::kUndefined, DataType::kBFloat16, DataType::kFloat8E5M2, DataType::kInt4};
  const DataType expected = kExpected[input.empty() ? 0 : static_cast<uint8_t>(input.back()) % kExpected.size()];
  const Tensor tensor = ParseNpy(input, expected);
  const Tensor again = ParseNpy(FormatNpy(tensor), expected);
  Require(again.type == tensor.type && again.bytes() == tensor.bytes(), "what is read can be saved");
}

void ReadDump(std::string_view input) {
  if (input.starts_with('{') && !input.contains('\0')) {
    DumpSteps(ParseDumpConfig(input, "acl.json", TheHost().registry()->log()).steps).Contains(input.size());
  } else {
    OpenDump(TheHost().registry(), ScratchFile("", input).path());
  }
}

Port InputPort(const char* name, std::optional<Shape> shape) {
  return PortOf({.name = name, .type = {DataType::kFloat32, std::move(shape)}});
}

// Its lines are the values of --input_shape, --dynamic_batch_size, --dynamic_image_size and --dynamic_dims.
void ReadShapeFlags(std::string_view input) {
  auto lines = std::views::split(input, '\n') | std::ranges::to<std::vector<std::string>>();
  lines.resize(4);
  const std::array<std::vector<Port>, 3> models{
      {{InputPort("x", std::nullopt)},
       {InputPort("x", Shape{-1, 3, -1, -1})},
       {InputPort("a", Shape{-1, -1}), InputPort("b", Shape{-1}), InputPort("c:0", Shape{})}}};
  std::vector<Error> refusals;
  for (const std::vector<Port>& inputs : models) {
    ModelDesc desc{inputs};
    try {
      ApplyShapeFlags({lines[0], lines[1], lines[2], lines[3]}, desc);
    } catch (const Error& refusal) {
      refusals.push_back(refusal);
      continue;
    }
    for (const Gear& gear : desc.gears) {
      Require(std::ranges::all_of(gear.inputs, &ValueType::has_static_shape), "a gear leaves nothing open");
    }
    const ApiDesc described(std::move(desc));
  }
  if (refusals.size() == models.size()) Throw(refusals[0].code(), refusals[0].what());
}

constexpr std::array<Target, 6> kTargets{{
    {"dump", Syntax::kSizedMessage, ReadDump},
    {"mtm", Syntax::kMessage, ReadCompiled},
    {"npy", Syntax::kText, ReadNpy},
    {"onnx", Syntax::kMessage, [](std::string_view input) { Compile(".onnx", input); }},
    {"shape_flags", Syntax::kText, ReadShapeFlags},
    {"single_op", Syntax::kText, [](std::string_view input) { Compile(".json", input); }},
}};

}  // namespace

std::span<const Target> Targets() { return kTargets; }

const Target* FindTarget(std::string_view name) {
  const auto* target = std::ranges::find(kTargets, name, &Target::name);
  return target != kTargets.end() ? target : nullptr;
}

std::string RefusalOf(const Target& target, std::string_view input) {
  try {
    target.read(input);
    return "";
  } catch (const Error& error) {
    Require(*error.what() != '\0', "a refusal has a reason");
    return error.what();
  } catch (const std::bad_alloc&) {
    return "out of memory";
  }
}

}  // namespace mortise::fuzz
