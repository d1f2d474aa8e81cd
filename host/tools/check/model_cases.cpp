#include "tools/check/model_cases.hpp"

#include <algorithm>
#include <ranges>

#include "base/guarded.hpp"
#include "frontend/onnx_file.hpp"
#include "tools/compare/excerpt.hpp"
#include "tools/compare/recorded_session.hpp"
#include "tools/compare/sizes.hpp"
#include "tools/compare/units.hpp"
#include "tools/random_inputs.hpp"

namespace mortise::host {
namespace {

// The largest inputs that the reference can run, and all the values that it makes of them.
Values RecordReference(Session& session, const Model& source, const std::string& store) {
  const RecordedSession reference(session, source, ReferenceSettings(*session.registry(), "", store),
                                  {.every_node = true, .inputs = true});
  const Tensors none(session.desc().inputs.size());
  Status failure;
  for (const std::vector<Port>& ports : SizesToTry(session.desc(), none) | std::views::reverse) {
    Tensors inputs = none;
    FillRandomInputs(ports, 0, inputs);
    RecordedRun run;
    failure = Consume(Guarded([&] { run = reference.Run(inputs); }));
    if (failure.ok()) return std::move(run.first);
  }
  Throw(Code::kFailed, "the reference cannot run it on random inputs: ", failure.message());
}

std::string SignatureOf(const Excerpt& excerpt) {
  std::string text;
  for (const Node* node : excerpt.nodes) {
    text += node->op->type;
    for (const Attribute& attribute : node->op->attributes) text += StrCat(attribute.name, attribute.value.bytes());
  }
  for (const Values* side : {&excerpt.constants, &excerpt.inputs})
    text += Join(*side | std::views::values, "", [](const Tensor& tensor) { return ToString(tensor.type); }) + ";";
  return text;
}

}  // namespace

std::vector<Case> CasesOfModel(const Bench& bench, const std::filesystem::path& path) {
  constexpr size_t kMostAlike = 2;
  Settings settings = OnlyReferences(*bench.subject, bench.store);
  settings.text("precision") = bench.precision;
  const ModelLoader load = OpenOnnxFile(path);
  Session open(bench.subject, load, [](ModelDesc& /*desc*/) {}, settings);
  const Model source = open.LoadSource();
  Values values = RecordReference(open, source, bench.store);
  // A store that needs static shapes takes nothing until it has them.
  const auto fix_shapes = [&](ModelDesc& desc) {
    for (const auto& [input, id] : std::views::zip(desc.inputs, source.graph.inputs)) {
      if (values.contains(id) && input.type.kind == 0) input.type = values.at(id).type;
    }
  };
  Session fixed(bench.subject, load, fix_shapes, settings);
  const std::shared_ptr<Executable> executable = fixed.executable(0);

  std::vector<Case> cases;
  std::map<std::string, size_t> counts;
  for (const Unit& unit : FindUnits(source, executable->compiled(), bench.store)) {
    std::optional<Excerpt> excerpt = CutExcerpt(source, executable->model(), unit.nodes, unit.outputs, values);
    if (!excerpt || ++counts[SignatureOf(*excerpt)] > kMostAlike) continue;
    const std::string types = Join(unit.nodes, "+", [](const Node* node) { return node->op->type; });
    cases.push_back({StrCat("node '", unit.nodes[0]->name, "' (", types, ")"),
                     ExportExcerpt(source, *excerpt),
                     {{Tensors(std::from_range, excerpt->inputs | std::views::values)}}});
  }
  return cases;
}

}  // namespace mortise::host
