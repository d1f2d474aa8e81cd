// Operators that combine the elements along an axis.
#include "ops/domains.hpp"
#include "ops/onnx/common.hpp"

namespace mortise::host {

OpDefs ReductionOps() {
  using enum Trait;
  const Recipe reduce{{"| T[3,7]", "| T[]", "axes=[1] | T[2,3,5]", "| T[2,3,5] i64{1}", "axes=[2,3] | T[2,17,3,5]",
                       "| T[2,17,3,5] i64{2,3}", "axes=[0,-1] | T[2,1,3,2,5]", "| T[2,1,3,2,5] i64{0,-1}",
                       "| T[0,3] i64{1}", "| T[1,33,31,32] i64{2,3}"}};
  const Recipe arg_max{{"| T[3,7]", "| T[67]", "| T[2,3,5]", "| T[2,1,3,2,5]"}};
  const std::vector<std::string_view> cumulative{"| T[3,2] i64(1)", "| T[2,3,5] i32(0)"};
  return {
      Def("ArgMax").Bounds(bounds::GrowsWithFirstInput).Work(ReductionWork).Cases(arg_max),
      Def("ArgMin").Bounds(bounds::GrowsWithFirstInput).Work(ReductionWork).Cases(arg_max),
      Def("CumProd").Bounds(bounds::SameShape).Cases({.nodes = cumulative, .keeps_sizes = true}),
      Def("CumSum").Bounds(bounds::SameShape).Work(RowWork).Cases({cumulative}),
      Def("LogCumSumExp")
          .Bounds(bounds::SameShape)
          .Work(RowWork)
          .Cases({{"| T[3,7]", "axis=-1 | T[2,3,67]", "| T[2,0,3]", "axis=1 | T[5,7]*"}}),
      Def("NegativeLogLikelihoodLoss").Bounds(bounds::GrowsWithInputs),
      Def("ReduceL1").Bounds(bounds::GrowsWithFirstInput).Work(ReductionWork).Cases(reduce),
      Def("ReduceL2").Bounds(bounds::GrowsWithFirstInput).Work(ReductionWork).Cases(reduce),
      Def("ReduceLogSum").Bounds(bounds::GrowsWithFirstInput).Work(ReductionWork).Cases(reduce),
      // Its body overflows from an input of 89 on.
      Def("ReduceLogSumExp").Is(kUnsoundBody).Bounds(bounds::GrowsWithFirstInput).Work(ReductionWork).Cases(reduce),
      Def("ReduceMax").Bounds(bounds::GrowsWithFirstInput).Work(ReductionWork).Cases(reduce),
      Def("ReduceMean").Bounds(bounds::GrowsWithFirstInput).Work(ReductionWork).Cases(reduce),
      Def("ReduceMin").Bounds(bounds::GrowsWithFirstInput).Work(ReductionWork).Cases(reduce),
      Def("ReduceProd")
          .Bounds(bounds::ReduceProd)
          .Work(ReductionWork)
          .Cases({.nodes = {"| T[2]", "axes=[1] | T[3,2]", "| T[3,2] i64{1}"}, .keeps_sizes = true}),
      Def("ReduceSum").Bounds(bounds::GrowsWithFirstInput).Work(ReductionWork).Cases(reduce),
      Def("ReduceSumSquare").Bounds(bounds::GrowsWithFirstInput).Work(ReductionWork).Cases(reduce),
      Def("SoftmaxCrossEntropyLoss").Bounds(bounds::GrowsWithInputs).Work(RowWork),
  };
}

}  // namespace mortise::host
