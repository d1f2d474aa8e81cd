// Pad. The pads are often computed from shapes, so the loops are laid out at launch.
#include <algorithm>
#include <array>
#include <bit>

#include "layout.hpp"
#include "movement/operands.hpp"
#include "simd/movement.hpp"
#include "table.hpp"
#include "team.hpp"

namespace mortise::aicore {
namespace {

constexpr int kMostPaddedAxes = 8;

enum class PadMode { kConstant, kReflect, kEdge, kWrap };
constexpr std::array<std::string_view, 4> kPadModes{"constant", "reflect", "edge", "wrap"};

// Negative pads crop first, so the padding repeats only what is kept.
struct PaddedAxis {
  static constexpr int64_t kOutside = -1;

  PaddedAxis() = default;
  PaddedAxis(int64_t size, int64_t before, int64_t after)
      : input(size),
        output(before + size + after),
        lead(std::max<int64_t>(before, 0)),
        cropped(std::max<int64_t>(-before, 0)),
        kept(size - cropped + std::min<int64_t>(after, 0)) {}

  bool is_plain() const { return kept == input && output == input; }

  // The position in the input that one in the output shows.
  int64_t SourceOf(int64_t position, PadMode mode) const {
    position -= lead;
    if (position >= 0 && position < kept) return cropped + position;
    if (mode == PadMode::kConstant) return kOutside;
    if (mode == PadMode::kEdge || kept == 1) return cropped + (position < 0 ? 0 : kept - 1);
    const int64_t period = mode == PadMode::kWrap ? kept : 2 * (kept - 1);
    const int64_t phase = (position % period + period) % period;
    return cropped + (phase < kept ? phase : period - phase);
  }

  int64_t input = 1;
  int64_t output = 1;
  int64_t lead = 0;
  int64_t cropped = 0;
  int64_t kept = 1;
};

// One launch. The last axis with pads runs along a line, and the axes after it make up a pixel.
struct Padding {
  // The pixels from `begin` to `end` of the whole output.
  void Write(size_t begin, size_t end, const std::byte* x, std::byte* y) const {
    const auto width = static_cast<size_t>(along.output);
    for (size_t line = begin / width; line * width < end; ++line) {
      const auto left = static_cast<int64_t>(std::max(begin, line * width) - line * width);
      const auto right = static_cast<int64_t>(std::min(end - line * width, width));
      std::byte* to = y + line * width * pixel_size;
      const int64_t source = SourceLine(line);
      if (source == PaddedAxis::kOutside) {
        Fill(to, left, right);
        continue;
      }
      const std::byte* from = x + source * along.input * pixel_size;
      const int64_t first = std::clamp(along.lead, left, right);
      const int64_t last = std::clamp(along.lead + along.kept, first, right);
      WriteMargin(from, to, left, first);
      if (first < last) {
        CopyElements(from + along.SourceOf(first, mode) * pixel_size, to + first * pixel_size,
                     (last - first) * pixel_size);
      }
      WriteMargin(from, to, last, right);
    }
  }

  int64_t SourceLine(size_t line) const {
    int64_t source = 0;
    int64_t stride = 1;
    for (size_t i = outer_count; i-- > 0; line /= outer[i].output, stride *= outer[i].input) {
      const int64_t position = outer[i].SourceOf(static_cast<int64_t>(line % outer[i].output), mode);
      if (position == PaddedAxis::kOutside) return position;
      source += position * stride;
    }
    return source;
  }

  void WriteMargin(const std::byte* from, std::byte* to, int64_t left, int64_t right) const {
    if (mode == PadMode::kConstant) return Fill(to, left, right);
    for (int64_t i = left; i < right; ++i) {
      CopyElements(from + along.SourceOf(i, mode) * pixel_size, to + i * pixel_size, pixel_size);
    }
  }

  void Fill(std::byte* to, int64_t left, int64_t right) const {
    if (left == right) return;
    const size_t count = (right - left) * pixel_size / element_size;
    CopyBlock({element_size, {1, 0, 0}, {count, 0, 1}}, constant, to + left * pixel_size);
  }

  PadMode mode;
  const std::byte* constant;
  size_t element_size;
  size_t pixel_size;  // In bytes.
  PaddedAxis along{};
  std::array<PaddedAxis, kMostPaddedAxes> outer{};
  size_t outer_count = 0;
};

Status CheckPad(Node node) {
  if (Status status = CheckMovable(node); !status.ok()) return status;
  if (const std::string_view mode = node.StringAttr("mode", "constant"); !std::ranges::contains(kPadModes, mode)) {
    return Refuse("mode is '", mode, "'; only constant, reflect, edge and wrap are implemented");
  }
  if (std::bit_cast<uint32_t>(node.FloatAttr("value", 0)) != 0 && node.Input(0).type() != DataType::kFloat32) {
    return Refuse("the attribute 'value' pads ", node.Input(0).type(), "; only float32 is implemented");
  }
  if (node.Input(0).rank() > kMostPaddedAxes) {
    return Refuse("the input has ", node.Input(0).rank(), " axes; at most ", kMostPaddedAxes, " are implemented");
  }
  return CheckKnownAtLoad(node.Input(3), "axes");
}

class Pad final : public Operation {
 public:
  Pad(Node node, const Settings& settings)
      : format_(node.Input(0).format()),
        mode_(static_cast<PadMode>(std::ranges::find(kPadModes, node.StringAttr("mode", "constant")) -
                                   kPadModes.begin())),
        order_(StorageOrder(node.Input(0).rank(), format_)),
        axes_(ResolveAxes(node.Input(3), order_.size(), order_.size())),
        attribute_value_(node.FloatAttr("value", 0)),
        team_(settings.threads, node.Output(0).size() * kElementWork) {
    ThrowIfFailed(CheckPad(node));
    const Value pads = InputOrAttribute(node, 1, node, "pads");
    if (pads.size() != 2 * axes_.size()) Fail("pads has ", pads.size(), " values; wanted ", 2 * axes_.size());
    if (const Value value = node.Input(2); value && value.size() > 1) {
      Fail("constant_value has ", value.size(), " values; wanted 1");
    }
    is_view_ =
        pads.is_constant() && std::ranges::all_of(pads.elements<int64_t>(), [](int64_t pad) { return pad == 0; });
  }

  void Plan(const RunningParam& param) const override {
    param.input(0).format = param.output(0).format = format_;
    if (is_view_) param.View(0, 0);
  }

  void Run(const KernelContext& context) const override {
    const Padding padding = LayOut(context);
    const std::byte* x = InputBytes(context);
    std::byte* y = OutputBytes(context);
    team_.ForRanges(context.pool(), context.Output(0).size() * padding.element_size / padding.pixel_size,
                    [&](size_t begin, size_t end, size_t /*member*/) { padding.Write(begin, end, x, y); });
  }

 private:
  PaddedAxis AxisOf(const KernelContext& context, Value pads, size_t axis) const {
    constexpr int64_t kLargestPad = int64_t{1} << 60;  // Sums of a few cannot overflow.
    const size_t listed = std::ranges::find(axes_, axis) - axes_.begin();
    const int64_t before = listed < axes_.size() ? IntegerAt(pads, listed) : 0;
    const int64_t after = listed < axes_.size() ? IntegerAt(pads, axes_.size() + listed) : 0;
    const int64_t size = context.Input(0).dims()[axis];
    if (std::min(before, after) < -kLargestPad || std::max(before, after) > kLargestPad ||
        before + size + after != context.Output(0).dims()[axis]) {
      Fail("pads of ", before, " and ", after, " do not fit an axis of size ", size);
    }
    const PaddedAxis padded(size, before, after);
    if (padded.kept <= 0 && mode_ != PadMode::kConstant) Fail("an empty axis can be padded only with a constant");
    return padded;
  }

  Padding LayOut(const KernelContext& context) const {
    const Value pads = InputOrAttribute(context, 1, context.node(), "pads");
    const Value value = context.Input(2);
    const void* constant = value && value.size() > 0 ? value.data() : &attribute_value_;
    const size_t element_size = ElementSize(context.Input(0));
    Padding padding{mode_, static_cast<const std::byte*>(constant), element_size, element_size};
    auto& axes = padding.outer;
    size_t& count = padding.outer_count;
    for (const size_t position : order_) {
      PaddedAxis axis = AxisOf(context, pads, position);
      if (axis.is_plain() && count > 0 && axes[count - 1].is_plain()) axis = {axes[--count].input * axis.input, 0, 0};
      axes[count++] = axis;
    }
    if (count > 1 && axes[count - 1].is_plain()) padding.pixel_size *= axes[--count].input;
    if (count > 0) padding.along = axes[--count];
    return padding;
  }

  int32_t format_;
  PadMode mode_;
  std::vector<size_t> order_;
  std::vector<size_t> axes_;
  // Its bits are zero unless the elements are float32.
  float attribute_value_;
  bool is_view_;
  Team team_;
};

const Registration kPadRows([](Table& table) {
  table.Add({.type = "Pad",
             .since = 2,
             .make = Make<Pad>,
             .attributes = {"mode", "pads", "value"},
             .check = CheckPad,
             .checks_types = true});
});

}  // namespace
}  // namespace mortise::aicore
