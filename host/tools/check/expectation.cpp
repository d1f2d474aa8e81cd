#include "tools/check/expectation.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/guarded.hpp"
#include "compiler/fold.hpp"
#include "frontend/onnx_file.hpp"
#include "graph/elements.hpp"
#include "ops/op_def.hpp"
#include "ops/work.hpp"
#include "runtime/session.hpp"
#include "tools/compare/tolerance.hpp"
#include "tools/numbers.hpp"

namespace mortise::host {
namespace {

// Some tens of roundings in the type computed in.
double RelativeTolerance(DataType computed_in) {
  if (computed_in == DataType::kFloat16) return 0x1p-8;
  if (computed_in == DataType::kBFloat16) return 0x1p-5;
  return computed_in == DataType::kFloat32 ? 2e-5 : 1e-9;
}

double LargestFloat(std::span<const Tensor> tensors) {
  double largest = 0;
  for (const Tensor& tensor : tensors) {
    if (IsApproximate(tensor.data_type())) largest = std::max(largest, LargestMagnitude(tensor));
  }
  return largest;
}

bool AreFinite(const Tensors& tensors) {
  return std::ranges::all_of(tensors, [](const Tensor& tensor) { return FindNonFinite(tensor).empty(); });
}

// Where finite terms combine to NaN or an infinity, a window has met only padding or a sum has overflowed. ONNX does
// not say what either gives.
Tensor WithoutJudgingNonFinite(const Tensor& got, const Tensor& wanted) {
  if (got.type != wanted.type || !got.type.is_plannable() || !IsFloatingPoint(got.data_type()) ||
      !IsApproximate(got.data_type()))
    return got;
  std::vector<double> numbers = DoublesOf(got);
  for (const auto [number, right] : std::views::zip(numbers, DoublesOf(wanted))) {
    if (!std::isfinite(right)) number = right;
  }
  return TensorOfNumbers(got.data_type(), got.shape(), numbers);
}

}  // namespace

Expectation::Expectation(const std::shared_ptr<const Registry>& reference, std::string precision, Case& test)
    : precision_(std::move(precision)), test_(test) {
  const Status status = Consume(Guarded([&] {
    OpenReference(reference);
    RunReference();
  }));
  if (status.ok()) return;
  session_ = nullptr;
  magnitudes_.clear();
  if (test.data.empty() || test.data[0].expected.empty())
    outcome_ = status.code() == Code::kUnsupported ? Outcome::kUnchecked : Outcome::kInvalid;
}

Expectation::~Expectation() = default;

void Expectation::OpenReference(const std::shared_ptr<const Registry>& reference) {
  constexpr size_t kMostNodesShown = 32;
  Model model = LoadOnnxBytes(test_.model);
  Graph& graph = model.graph;
  output_count_ = graph.outputs.size();
  node_count_ = graph.nodes.size();
  ForEachNode(graph, [&](const Node& node) {
    is_deterministic_ = is_deterministic_ && (node.is_control_flow() || IsDeterministic(node));
    combines_ = combines_ || (node.op->def != nullptr && node.op->def->work_rule != nullptr);
    quantizes_ = quantizes_ || node.Has(Trait::kQuantizes);
    permitted_error_ += PermittedError(node);
  });
  for (const Node& node : graph.nodes | std::views::take(kMostNodesShown)) {
    node.ForEachOutput([&](ValueId id) {
      if (!std::ranges::contains(graph.outputs, id)) graph.outputs.push_back(id);
    });
  }
  Settings settings = OnlyReferences(*reference);
  settings.is_on("optimize") = false;
  session_ = std::make_unique<Session>(
      reference, KeepInMemory(std::move(model)), [](ModelDesc& /*desc*/) {}, std::move(settings));
}

void Expectation::RunReference() {
  const std::shared_ptr<Executable> executable = session_->executable(0);
  const Model& model = executable->model();
  Status failure;
  std::vector<DataSet> valid;
  for (DataSet data : test_.data) {
    Tensors results;
    failure = Consume(Guarded([&] { results = session_->Run(data.inputs); }));
    if (!failure.ok() && !data.expected.empty()) ThrowIfFailed(failure);
    if (!failure.ok()) continue;
    TypeMap types;
    for (const auto& [id, tensor] : std::views::zip(model.graph.inputs, data.inputs)) types[id] = tensor.type;
    for (const auto& [id, tensor] : std::views::zip(model.graph.outputs, results)) types[id] = tensor.type;
    for (const Node& node : model.graph.nodes) terms_ = std::max(terms_, SumLength(model, node, types));
    // Where terms cancel, a result says nothing of their size.
    magnitudes_.push_back(std::max(LargestFloat(results), terms_ > 1 ? std::min(LargestFloat(data.inputs), 8.0) : 0));
    results.resize(output_count_);
    if (data.expected.empty()) data.expected = std::move(results);
    valid.push_back(std::move(data));
  }
  if (valid.empty()) ThrowIfFailed(failure);
  test_.data = std::move(valid);
}

// A value that lies between two steps may be rounded to either, but few values lie there.
bool Expectation::IsWithinOneStep(const Tensor& got, const Tensor& wanted) const {
  if (!quantizes_ || BitsOf(wanted.data_type()) != 8 || !AreOneStepApart(got, wanted)) return false;
  return precision_ != "fp32" || Compare(got, wanted, {}).mismatches <= 2 + wanted.size() / 16;
}

// How far the reference's own result moves when its inputs are rounded.
double Expectation::Sensitivity(size_t data_set, size_t output, double share) const {
  constexpr int kTrials = 4;
  const DataSet& data = test_.data[data_set];
  std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed): a verdict must be repeatable.
  double largest = 0;
  for (int trial = 0; session_ && trial < kTrials; ++trial) {
    Tensors inputs;
    for (const Tensor& input : data.inputs) inputs.push_back(Shaken(input, share, random));
    // A float input may decide a shape or an index. The run then fails.
    ReleaseStatus(Guarded([&] {
      const double moved = Measure(session_->Run(inputs)[output], data.expected[output]).absolute;
      if (std::isfinite(moved)) largest = std::max(largest, moved);
    }));
  }
  return largest;
}

void Expectation::Check(size_t data_set, size_t output, const Tensor& got, std::string_view failure) const {
  if (test_.data[data_set].expected.empty()) return;
  const Tensor& wanted = test_.data[data_set].expected[output];
  if (got.type == wanted.type && (!is_deterministic_ || got.bytes() == wanted.bytes() || IsWithinOneStep(got, wanted)))
    return;
  const DataType computed_in = LowestType(wanted.data_type(), precision_);
  const bool accumulates = terms_ > 1 || node_count_ > 1;
  // Narrow floats are summed in float32, so their own rounding does not grow with a sum's length.
  const double growth = BitsOf(computed_in) < 32 ? 1 : std::max(1.0, std::sqrt(terms_ / 1024));
  const double relative = RelativeTolerance(computed_in) * growth + permitted_error_;
  const double own = LargestMagnitude(wanted);
  const double magnitude =
      accumulates ? std::max(own, can_reference_run() ? magnitudes_[data_set] : 0) : std::min(own, 256.0);
  Tolerance tolerance{relative, relative * std::max(magnitude, 1.0)};
  Comparison comparison = Compare(got, wanted, tolerance);
  if (comparison.mismatches > 0 && accumulates && IsApproximate(wanted.data_type())) {
    tolerance.absolute = std::max(tolerance.absolute, Sensitivity(data_set, output, relative / 4));
    comparison = Compare(got, wanted, tolerance);
  }
  if (comparison.mismatches > 0 && combines_ && AreFinite(test_.data[data_set].inputs))
    comparison = Compare(WithoutJudgingNonFinite(got, wanted), wanted, tolerance);
  if (comparison.mismatches == 0) return;
  Throw(Code::kFailed, failure, ", in output ", output, data_set > 0 ? StrCat(" of run ", data_set + 1) : "", ": ",
        comparison.description);
}

void Expectation::Check(size_t data_set, const Tensors& got, std::string_view failure) const {
  for (size_t output = 0; output < got.size(); ++output) Check(data_set, output, got[output], failure);
}

}  // namespace mortise::host
