#include "int8/filters.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <ranges>

#include "int8/operands.hpp"

namespace mortise::aicore {
namespace {

// The arrays of a Requantization are one derived constant.
constexpr size_t kFilterArrays = 5;

// The length of each array of a Requantization.
size_t FilterArrayLength(const Int8FilterShape& shape) { return shape.total_filters() + kInt8Slack; }

// A parameter is one number for all filters, or one for each.
size_t ParameterIndex(Value parameter, size_t filter) { return parameter.size() == 1 ? 0 : filter; }

// The scales become one factor in the reference store's order, since a tie that falls the other way grows from layer to
// layer.
float FactorOf(Node node, const Int8Ports& ports, size_t filter) {
  const Value weight_scale = node.Input(ports.weight_scale);
  if (!weight_scale) return 1;
  const float x_scale = *node.Input(ports.x_scale).data<float>() * node.FloatAttr("alpha", 1);
  const float unit = x_scale * weight_scale.data<float>()[ParameterIndex(weight_scale, filter)];
  return node.Input(ports.y_scale) ? unit / *node.Input(ports.y_scale).data<float>() : unit;
}

int32_t BiasOfFilter(Value bias, size_t filter) {
  return bias ? bias.data<int32_t>()[ParameterIndex(bias, filter)] : 0;
}

// Reads weights less their zero points, and finds the fastest kernel that is exact for them.
class Int8Packer {
 public:
  explicit Int8Packer(Node node)
      : node_(node),
        ports_(node),
        shape_(node),
        weights_(node.Input(ports_.weights).data<uint8_t>()),
        flip_(SignFlip(node.Input(ports_.weights).type() == DataType::kInt8)),
        summaries_(shape_.total_filters()) {
    for (size_t filter = 0; filter < summaries_.size(); ++filter) {
      Summary summary;
      ForEachBlock(filter, [&](size_t /*first*/, const auto& block) { summary.Include(block); });
      summaries_[filter] = summary;
    }
    kernel_ = &*std::ranges::find_if(Microkernels(), [&](const Microkernel& kernel) {
      return shape_.Suits(kernel) &&
             std::ranges::all_of(summaries_, [&](const Summary& summary) { return Suits(kernel, summary); });
    });
  }

  const Microkernel& kernel() const { return *kernel_; }
  size_t panels_size() const { return (shape_.is_depthwise() ? 1 : shape_.groups) * group_size(); }
  size_t arrays_size() const { return kFilterArrays * FilterArrayLength(shape_) * sizeof(int32_t); }

  void WritePanels(uint8_t* panels) const {
    std::fill_n(panels, panels_size(), 0);
    const std::vector<size_t> places = PlacesOfWeights();
    const bool keeps_order = std::ranges::equal(places, std::views::iota(size_t{0}, places.size()));
    std::vector<int16_t> terms(shape_.PackedTerms(*kernel_));
    const size_t together = shape_.is_depthwise() ? shape_.groups : shape_.filters;
    const size_t widest = shape_.is_depthwise() ? kernel_->lanes : kernel_->nr;
    for (size_t filter = 0; filter < summaries_.size(); ++filter) {
      const int32_t shift = ShiftFor(*kernel_, summaries_[filter]);
      ForEachBlock(filter, [&](size_t first, auto block) {
        for (int16_t& weight : block) weight = static_cast<int16_t>(weight + shift);
        if (keeps_order) {
          std::ranges::copy(block, &terms[first]);
        } else {
          for (size_t i = 0; i < block.size(); ++i) terms[places[first + i]] = block[i];
        }
      });
      const size_t column = filter % together % widest;
      const size_t first = filter % together - column;
      uint8_t* const panel = panels + filter / together * group_size() + first * terms.size() * kernel_->term_size();
      kernel_->int8.pack(terms, column, std::min(widest, shape_.PackedColumns(*kernel_) - first), panel);
    }
  }

  // In the order of Requantization's.
  void WriteArrays(const Int8Rescaling& rescaling, int32_t* arrays) const {
    const size_t length = FilterArrayLength(shape_);
    std::fill_n(arrays, kFilterArrays * length, 0);
    auto* const factors = reinterpret_cast<float*>(arrays + 3 * length);
    for (size_t filter = 0; filter < summaries_.size(); ++filter) {
      arrays[filter] = BiasOfFilter(node_.Input(ports_.bias), filter);
      arrays[length + filter] = summaries_[filter].sum;
      arrays[2 * length + filter] = ShiftFor(*kernel_, summaries_[filter]);
      const auto in_steps = [&](Value value) {
        return value.data<float>()[ParameterIndex(value, filter)] / rescaling.y_scale;
      };
      factors[filter] = rescaling.scale ? in_steps(rescaling.scale) : FactorOf(node_, ports_, filter);
      factors[length + filter] = rescaling.offset ? in_steps(rescaling.offset) : 0;
    }
  }

 private:
  struct Summary {
    int16_t low = INT16_MAX;
    int16_t high = INT16_MIN;
    int32_t sum = 0;

    template <class Block>
    void Include(const Block& block) {
      for (const int16_t weight : block) *this = {std::min(low, weight), std::max(high, weight), sum + weight};
    }
  };

  static int32_t ShiftFor(const Microkernel& kernel, const Summary& summary) {
    return std::min(std::max(0, kernel.int8.lowest_weight - summary.low), kernel.int8.highest_weight - summary.high);
  }

  // To undo a shift, a depthwise convolution would have to do all its work again.
  bool Suits(const Microkernel& kernel, const Summary& summary) const {
    const int32_t shift = ShiftFor(kernel, summary);
    return summary.low + shift >= kernel.int8.lowest_weight && (shift == 0 || !shape_.is_depthwise());
  }

  size_t group_size() const {
    return shape_.PackedColumns(*kernel_) * shape_.PackedTerms(*kernel_) * kernel_->term_size();
  }

  // In the order of the file: by channel, and then by tap. Calls visit(first, block) with arrays, since compilers
  // vectorise only loops of a fixed length at -O2.
  template <class Visit>
  void ForEachBlock(size_t filter, const Visit& visit) const {
    const Value zero_point = node_.Input(ports_.weight_zero);
    const int32_t flip = flip_;
    const int32_t zero = (zero_point ? zero_point.data<uint8_t>()[ParameterIndex(zero_point, filter)] : 0) ^ flip;
    const size_t count = shape_.channels * shape_.taps();
    const uint8_t* const first = weights_ + (shape_.has_filters_in_rows ? filter * count : filter);
    const size_t stride = shape_.has_filters_in_rows ? 1 : shape_.filters;
    const auto weight_at = [&](size_t offset) { return static_cast<int16_t>((first[offset] ^ flip) - zero); };
    size_t index = 0;
    for (std::array<int16_t, 64> block; stride == 1 && index + block.size() <= count; index += block.size()) {
      for (size_t i = 0; i < block.size(); ++i) block[i] = weight_at(index + i);
      visit(index, block);
    }
    for (; index < count; ++index) visit(index, std::array{weight_at(index * stride)});
  }

  // Where each of those goes in a packed filter.
  std::vector<size_t> PlacesOfWeights() const {
    const size_t word = TermsPerWord(kernel_->encoding);
    const size_t run = RoundUp(shape_.run_terms(), kernel_->kr);
    std::vector<size_t> places;
    places.reserve(shape_.channels * shape_.taps());
    for (size_t channel = 0; channel < shape_.channels; ++channel) {
      for (size_t tap = 0; tap < shape_.taps(); ++tap) {
        const size_t row = tap / shape_.width;
        places.push_back(shape_.is_depthwise()
                             ? (row / word * shape_.width + tap % shape_.width) * word + row % word
                             : tap / shape_.run_taps * run + tap % shape_.run_taps * shape_.channels + channel);
      }
    }
    return places;
  }

  Node node_;
  Int8Ports ports_;
  Int8FilterShape shape_;
  const uint8_t* weights_;
  uint8_t flip_;
  std::vector<Summary> summaries_;
  const Microkernel* kernel_ = nullptr;
};

Status CheckFilterParameters(Node node, const Int8Ports& ports, const Int8FilterShape& shape) {
  const size_t filters = shape.total_filters();
  for (const size_t input : {ports.weight_scale, ports.weight_zero, ports.bias}) {
    const Value value = node.Input(input);
    if (!value) continue;
    const bool is_for_each = value.is_constant() && value.rank() == 1 && value.size() == filters;
    const bool may_be_one = input != ports.bias || !shape.is_conv;
    if (is_for_each || (may_be_one && value.is_constant() && value.rank() <= 1 && value.size() == 1)) continue;
    return Refuse("input ", input, " is neither one constant nor one for each filter; only those are implemented");
  }
  if (const Value scale = node.Input(ports.weight_scale); scale && scale.type() != DataType::kFloat32) {
    return Refuse("the weights' scale is ", scale.type(), "; only float32 is implemented");
  }
  const auto largest_sum = static_cast<int64_t>(shape.channels * shape.taps()) * UINT8_MAX * UINT8_MAX;
  for (size_t filter = 0; filter < filters; ++filter) {
    if (!std::isfinite(FactorOf(node, ports, filter)))
      return Refuse("the scales of filter ", filter, " are not finite");
    if (largest_sum + std::abs(int64_t{BiasOfFilter(node.Input(ports.bias), filter)}) > INT32_MAX) {
      return Refuse("the sums of filter ", filter, " might overflow int32");
    }
  }
  return Ok();
}

}  // namespace

Int8Ports::Int8Ports(Node node) {
  if (node.op_type() == "QGemm") {
    bias = 6;
    y_scale = 7;
  } else if (node.Is("ConvInteger")) {
    weights = 1;
    weight_zero = 3;
    x_scale = weight_scale = y_scale = bias = kNoInput;
  }
}

Int8FilterShape::Int8FilterShape(Node node)
    : is_conv(node.op_type().contains("Conv")), has_filters_in_rows(is_conv || node.IntAttr("transB", 0) != 0) {
  const Value weights = node.Input(Int8Ports(node).weights);
  groups = node.IntAttr("group", 1);
  filters = weights.dim(has_filters_in_rows ? 0 : 1) / groups;
  channels = weights.dim(has_filters_in_rows ? 1 : 0);
  if (!is_conv) return;
  width = weights.dim(-1);
  rows = ElementCount(weights.dims().subspan(2)) / width;
  const Dims dilations = node.IntsAttr("dilations");
  if (groups == 1 && (dilations.empty() || dilations.back() == 1)) run_taps = width;
}

bool Int8FilterShape::Suits(const Microkernel& kernel) const {
  if (is_depthwise()) return kernel.int8.run_depthwise != nullptr;
  return kernel.int8.run != nullptr && kernel.kr <= 4 * run_terms();
}

size_t Int8FilterShape::PackedTerms(const Microkernel& kernel) const {
  if (is_depthwise()) return RoundUp(rows, TermsPerWord(kernel.encoding)) * width;
  return runs() * RoundUp(run_terms(), kernel.kr);
}

size_t Int8FilterShape::PackedColumns(const Microkernel& kernel) const {
  return RoundUp(is_depthwise() ? groups : filters, kernel.lanes);
}

Int8Filters::Int8Filters(const Int8FilterShape& shape, const std::vector<Value>& constants)
    : panels(constants.at(0).data<uint8_t>()) {
  const auto found = std::ranges::find_if(Microkernels(), [&](const Microkernel& row) {
    return row.encoding == *constants.at(2).data<Encoding>() && shape.Suits(row);
  });
  if (found == Microkernels().end()) Fail("the weights were packed for a microkernel that this processor cannot run");
  kernel = &*found;
  const auto* const arrays = constants.at(1).data<int32_t>();
  const size_t length = FilterArrayLength(shape);
  const auto* const factors = reinterpret_cast<const float*>(arrays + 3 * length);
  requantization = {arrays, arrays + length, arrays + 2 * length, factors, factors + length};
  is_shifted = std::ranges::any_of(std::span(requantization.shifts, length), [](int32_t shift) { return shift != 0; });
}

Status CheckInt8Filters(Node node) {
  const Int8Ports ports(node);
  const Value weights = node.Input(ports.weights);
  const int64_t groups = node.IntAttr("group", 1);
  if (groups < 1 || weights.dim(0) % groups != 0) {
    return Refuse("weights of shape ", weights.dims(), " do not make ", groups, " groups");
  }
  if (const Value zero = node.Input(ports.x_zero); zero && !IsOneNumber(zero)) {
    return Refuse("the input's zero point has shape ", zero.dims(), "; only a single one is implemented");
  }
  for (const size_t scale : {ports.x_scale, ports.y_scale}) {
    if (Status status = node.Input(scale) ? CheckQuantization(node, scale) : Ok(); !status.ok()) return status;
  }
  return CheckFilterParameters(node, ports, Int8FilterShape(node));
}

void PackInt8Filters(Node node, const Int8Rescaling& rescaling, const Writer& writer) {
  const Int8Ports ports(node);
  const Int8FilterShape shape(node);
  const auto name = [](Value value) { return value ? StrCat(" ", value.id()) : " none"; };
  const auto id = [&](size_t input) { return name(node.Input(input)); };
  const std::string key = StrCat(id(ports.weights), id(ports.weight_zero), shape.has_filters_in_rows ? " rows " : " ",
                                 shape.groups, " ", shape.run_taps);
  const std::string scales = StrCat(id(ports.x_scale), id(ports.weight_scale), id(ports.y_scale), id(ports.bias), " ",
                                    std::bit_cast<uint32_t>(node.FloatAttr("alpha", 1)), name(rescaling.scale),
                                    name(rescaling.offset), " ", std::bit_cast<uint32_t>(rescaling.y_scale));
  const Int8Packer packer(node);
  writer.RequestConstant("int8 panels" + key, packer.panels_size(),
                         [&](void* memory) { packer.WritePanels(static_cast<uint8_t*>(memory)); });
  writer.RequestConstant("int8 arrays" + key + scales, packer.arrays_size(),
                         [&](void* memory) { packer.WriteArrays(rescaling, static_cast<int32_t*>(memory)); });
  writer.RequestConstant("int8 encoding" + key, sizeof(Encoding),
                         [&](void* memory) { *static_cast<Encoding*>(memory) = packer.kernel().encoding; });
}

}  // namespace mortise::aicore
