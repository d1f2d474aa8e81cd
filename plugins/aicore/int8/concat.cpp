// QLinearConcat. Each part is copied, or requantised through a table if its scale or zero point is not the output's.
#include <algorithm>

#include "int8/operands.hpp"
#include "layout.hpp"
#include "team.hpp"

namespace mortise::aicore {
namespace {

// The output's scale and zero point come first. Then each part has three inputs.
constexpr size_t kFirstConcatPart = 2;
constexpr size_t kConcatPartInputs = 3;

class ByteConcat final : public Operation {
 public:
  ByteConcat(Node node, const Settings& settings) : team_(settings.threads, node.Output(0).size() * 4) {
    const Value y = node.Output(0);
    for (size_t input = kFirstConcatPart; input < node.input_count(); input += kConcatPartInputs) {
      if (ArrivesChannelsLast(node.Input(input))) format_ = kNhwc;
    }
    const int64_t stated = node.IntAttr("axis");
    const auto axis = static_cast<size_t>(stated < 0 ? stated + y.rank() : stated);
    for (const size_t outer : StorageOrder(y.rank(), format_)) {
      if (outer == axis) break;
      rows_ *= y.dims()[outer];
    }
    for (size_t input = kFirstConcatPart; input < node.input_count(); input += kConcatPartInputs) {
      const Value x = node.Input(input);
      const ByteTable table = TabulateBytes(QuantizationOf(node, input + 1, x), {}, QuantizationOf(node, 0, y));
      parts_.push_back({input, row_size_, x.size() / rows_, table == IdentityTable(), table});
      row_size_ += parts_.back().size;
    }
    if (rows_ * row_size_ != y.size()) Fail("the parts do not add up to shape ", y.dims());
  }

  void Plan(const RunningParam& param) const override {
    for (const Part& part : parts_) param.input(part.input).format = format_;
    param.output(0).format = format_;
  }

  void Run(const KernelContext& context) const override {
    auto* const y = context.Output(0).mutable_data<uint8_t>();
    team_.ForRanges(context.pool(), rows_, [&](size_t begin, size_t end, size_t /*member*/) {
      for (const Part& part : parts_) {
        const auto* const x = context.Input(part.input).data<uint8_t>();
        for (size_t row = begin; row < end; ++row) {
          const uint8_t* const from = x + row * part.size;
          uint8_t* const to = y + row * row_size_ + part.offset;
          if (part.is_copied) {
            std::copy_n(from, part.size, to);
          } else {
            LookUpBytes(part.table, from, to, part.size);
          }
        }
      }
    });
  }

 private:
  struct Part {
    size_t input;
    size_t offset;  // These two are within a row of the output.
    size_t size;
    bool is_copied;
    ByteTable table;
  };

  Team team_;
  int32_t format_ = kNd;
  size_t rows_ = 1;
  size_t row_size_ = 0;
  std::vector<Part> parts_;
};

Status CheckByteConcat(Node node) {
  for (size_t scale = 0; scale < node.input_count(); scale += kConcatPartInputs) {
    if (Status status = CheckQuantization(node, scale); !status.ok()) return status;
  }
  return Ok();
}

const Registration kByteConcatRows([](Table& table) {
  table.Add({.type = "QLinearConcat",
             .since = 1,
             .make = Make<ByteConcat>,
             .attributes = {"axis"},
             .check = CheckByteConcat,
             .checks_types = true,
             .domain = kOrtDomain});
});

}  // namespace
}  // namespace mortise::aicore
