// A store that takes lengths at launch and shares buffers, and is right but for the one bug that its option `bug`
// names.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "mortise/plugin.hpp"
#include "planted_bug.hpp"

namespace {

using namespace mortise;

void PlanNeg(StoreSession& /*session*/, Node node, const RunningParam& param) {
  const Value x = node.Input(0);
  const bool is_short = Has("workspace_short_of_capacity") && x.has_lengths();
  param.SetWorkspace(x.byte_size() - (is_short ? sizeof(float) : 0));
  // So no plain run can show what is wrong with working in place.
  if (x.is_state()) param.InPlace(0, 0);
}

// By way of the workspace.
void Neg(const KernelContext& context) {
  const size_t count = (Has("loops_to_capacity") ? context.node().Input(0) : context.Input(0)).size();
  auto* y = context.Output(0).mutable_data<float>();
  if (Has("in_place_clears_first")) std::fill_n(y, count, 0.0F);
  auto* scratch = context.workspace_data<float>();
  std::ranges::transform(context.Input(0).elements<float>(), scratch, std::negate());
  std::copy_n(scratch, count, y);
}

void GlobalAveragePool(const KernelContext& context) {
  const auto pixels_of = [](Value image) { return ElementCount(image.dims().subspan(2)); };
  const size_t pixels = pixels_of(context.Input(0));
  const size_t divisor = Has("divides_by_capacity") ? pixels_of(context.node().Input(0)) : pixels;
  const auto* x = context.Input(0).data<float>();
  for (float& mean : context.Output(0).mutable_elements<float>()) {
    mean = static_cast<float>(std::accumulate(x, x + pixels, 0.0) / static_cast<double>(divisor));
    x += pixels;
  }
}

size_t RowsOf(Node concat, Value joined) {
  const int64_t axis = concat.IntAttr("axis");
  return ElementCount(joined.dims().first(axis < 0 ? axis + joined.rank() : axis));
}

void PlanConcat(StoreSession& /*session*/, Node node, const RunningParam& param) {
  const bool is_one_row = RowsOf(node, node.Output(0)) == 1;
  if (node.Input(0).is_state()) {
    if (is_one_row || Has("appends_to_rows")) param.Append(0, 0);
    return;
  }
  for (size_t i = 0, offset = 0; is_one_row && i < node.input_count(); offset += node.Input(i++).byte_size()) {
    param.input(i).inside_output = 0;
    param.input(i).inside_offset = offset;
  }
}

// Backwards, so that even a first input that spreads over several rows in its own buffer gives the right result.
void Concat(const KernelContext& context) {
  const MutableValue y = context.Output(0);
  if (y.size() == 0) return;
  const size_t rows = RowsOf(context.node(), y);
  const bool appends = rows == 1 && context.node().Input(0).is_state();
  const bool starts_in_place = context.Input(0).data() == y.data();
  if (Has("trusts_the_first_part") && !appends && starts_in_place) return;
  if (Has("append_clears_first") && appends) std::memset(y.mutable_data(), 0, y.byte_size());
  if (Has("append_pads_the_end") && appends && starts_in_place) y.mutable_data<char>()[y.byte_size()] = 0;
  char* end = y.mutable_data<char>() + y.byte_size();
  for (size_t row = rows; row-- > 0;) {
    for (size_t i = context.input_count(); i-- > 0;) {
      const size_t run = context.Input(i).byte_size() / rows;
      end -= run;
      if (run == 0 || (i == 0 && appends && Has("append_never_copies"))) continue;
      std::memmove(end, context.Input(i).data<char>() + row * run, run);
    }
  }
}

class GrowingStore final : public KernelStore {
 public:
  GrowingStore()
      : KernelStore({"growing"},
                    {Op("Concat", CheckFloat32, Concat).Versions(11).AllAttributes().Plan(PlanConcat).AnyLengths(),
                     Op("GlobalAveragePool", CheckFloat32, GlobalAveragePool).AnyLengths(),
                     Op("Neg", CheckFloat32, Neg).Versions(6).Plan(PlanNeg).AnyLengths()}) {}

  Status Initialize(const Options& options) override {
    TheBug() = options.contains("bug") ? options.at("bug") : "";
    return Ok();
  }
};

}  // namespace

MORTISE_PLUGIN(GrowingStore)
