// Classical machine learning: linear models, support vector machines and forests. libonnx has the schemas, but for half
// of these it has no shape rule, and its rules for the others leave sizes open.
#include "ops/domains.hpp"
#include "ops/ml/common.hpp"

namespace mortise::host {
namespace {

void SetClassifierOutputs(Inference& node, const Tensor& labels, int64_t score_count) {
  const int64_t rows = ml::RowCount(node);
  node.outputs = {{labels.data_type(), Shape{rows}}, {DataType::kFloat32, Shape{rows, score_count}}};
}

void SetRegressorOutput(Inference& node, DataType type, const char* count_attribute) {
  const int64_t targets = node.op().Int(count_attribute, 0);
  if (targets < 1) Reject("attribute '", count_attribute, "' is missing or ", targets, "; wanted 1 or more");
  node.outputs[0] = {type, Shape{ml::RowCount(node), targets}};
}

void InferLinearClassifier(Inference& node) {
  const Tensor& labels = ml::OneOf(node.op(), {"classlabels_ints", "classlabels_strings"});
  SetClassifierOutputs(node, labels, std::ssize(labels));
}

// Without probabilities, support vectors give a score for each pair of classes. Two classes still get two.
void InferSvmClassifier(Inference& node) {
  const Tensor& labels = ml::OneOf(node.op(), {"classlabels_ints", "classlabels_strings"});
  const int64_t classes = std::ssize(labels);
  const bool has_vectors = std::ranges::any_of(node.op().Ints("vectors_per_class"), [](int64_t n) { return n > 0; });
  const bool scores_pairs = has_vectors && ml::LengthOf(node.op(), "prob_a") == 0 && classes > 2;
  SetClassifierOutputs(node, labels, scores_pairs ? classes * (classes - 1) / 2 : classes);
}

void InferTreeClassifier(Inference& node) {
  const Tensor& labels = ml::OneOf(node.op(), {"classlabels_int64s", "classlabels_strings"});
  SetClassifierOutputs(node, labels, std::ssize(labels));
}

void InferLinearRegressor(Inference& node) { SetRegressorOutput(node, DataType::kFloat32, "targets"); }
void InferSvmRegressor(Inference& node) { node.outputs[0] = {DataType::kFloat32, Shape{ml::RowCount(node), 1}}; }
void InferTreeEnsemble(Inference& node) { SetRegressorOutput(node, node.TypeOf(0)->data_type, "n_targets"); }
void InferTreeRegressor(Inference& node) { SetRegressorOutput(node, DataType::kFloat32, "n_targets"); }

// Two trees, one of them lopsided, with three kinds of test.
#define TWO_TREES                                                                                          \
  "nodes_treeids=[0,0,0,0,0,1,1,1], nodes_nodeids=[0,1,2,3,4,0,1,2], nodes_featureids=[0,0,2,0,0,1,0,0], " \
  "nodes_values=[0.25,0.0,-0.5,0.0,0.0,0.0,0.0,0.0], nodes_truenodeids=[1,0,3,0,0,1,0,0], "                \
  "nodes_falsenodeids=[2,0,4,0,0,2,0,0], nodes_missing_value_tracks_true=[1,0,0,0,0,0,0,0], "              \
  R"(nodes_modes=["BRANCH_LEQ","LEAF","BRANCH_GT","LEAF","LEAF","BRANCH_LT","LEAF","LEAF"], )"

Recipe TreeClassifierCases() {
  return {{TWO_TREES "classlabels_int64s=[3,5,7], class_treeids=[0,0,0,1,1], class_nodeids=[1,3,4,1,2], "
                     "class_ids=[0,1,2,2,0], class_weights=[1.0,0.5,2.0,0.25,0.125] | T[67,3] | 2",
           TWO_TREES "classlabels_int64s=[3,5], class_treeids=[0,0,0,1,1], class_nodeids=[1,3,4,1,2], "
                     "class_ids=[0,0,0,0,0], class_weights=[1.0,-0.5,2.0,0.25,-0.125], base_values=[-1.0], "
                     R"(post_transform="LOGISTIC" | T[1031,5] | 2)"},
          true};
}

Recipe TreeRegressorCases() {
  return {{TWO_TREES "n_targets=1, target_treeids=[0,0,0,1,1], target_nodeids=[1,3,4,1,2], target_ids=[0,0,0,0,0], "
                     "target_weights=[1.0,-0.5,2.0,0.25,0.125], base_values=[0.5] | T[67,3]",
           TWO_TREES "n_targets=2, target_treeids=[0,0,0,1,1], target_nodeids=[1,3,4,1,2], target_ids=[0,1,0,1,0], "
                     R"(target_weights=[1.0,-0.5,2.0,0.25,0.125], aggregate_function="MAX" | T[1031,5])"},
          true};
}

#undef TWO_TREES

Recipe TreeEnsembleCases() {
  return {
      {"n_targets=2, tree_roots=[0], nodes_modes=uint8[2]{0,3}, nodes_featureids=[0,2], "
       "nodes_splits=float[2]{0.25,-0.5}, nodes_truenodeids=[0,1], nodes_trueleafs=[1,1], nodes_falsenodeids=[1,2], "
       "nodes_falseleafs=[0,1], leaf_targetids=[0,1,0], leaf_weights=float[3]{1.0,-0.5,2.0} | f32[67,3]"},
      true};
}

Recipe LinearClassifierCases() {
  return {
      {"classlabels_ints=[3,5,7], coefficients=[1.0,-2.0,0.5,0.25,-1.0,1.0], intercepts=[0.125,0.0,-0.0625], "
       R"(post_transform="SOFTMAX" | T[7,2] | 2)",
       R"(classlabels_ints=[3,5], coefficients=[1.0,-2.0], intercepts=[0.3], post_transform="LOGISTIC" | T[7,2] | 2)"}};
}

Recipe LinearRegressorCases() {
  return {{"coefficients=[1.0,-2.0,0.5], intercepts=[0.25] | T[7,3]",
           "targets=2, coefficients=[1.0,-2.0,0.5,0.25] | T[1031,2]"}};
}

Recipe SvmClassifierCases() {
  return {{R"(classlabels_ints=[3,5], kernel_type="RBF", kernel_params=[0.5,0.0,3.0], vectors_per_class=[1,2], )"
           "support_vectors=[1.0,0.0,-0.5,0.5,0.0,-1.0], coefficients=[1.0,-0.25,-0.75], rho=[0.125] | T[7,2] | 2"}};
}

Recipe SvmRegressorCases() {
  return {{R"(n_supports=2, kernel_type="RBF", kernel_params=[0.5,0.0,3.0], support_vectors=[1.0,0.0,-0.5,0.5], )"
           "coefficients=[1.0,-0.25], rho=[0.125] | T[7,2]",
           "coefficients=[1.0,-0.25,0.5], rho=[0.125], kernel_params=[0.0,0.0,0.0] | T[1031,3]"}};
}

}  // namespace

OpDefs MlModelOps() {
  return {
      Def("LinearClassifier").Infer(InferLinearClassifier).Cases(LinearClassifierCases()),
      Def("LinearRegressor").Infer(InferLinearRegressor).Cases(LinearRegressorCases()),
      Def("SVMClassifier").Infer(InferSvmClassifier).Cases(SvmClassifierCases()),
      Def("SVMRegressor").Infer(InferSvmRegressor).Cases(SvmRegressorCases()),
      Def("TreeEnsemble").Infer(InferTreeEnsemble).Cases(TreeEnsembleCases()),
      Def("TreeEnsembleClassifier").Infer(InferTreeClassifier).Cases(TreeClassifierCases()),
      Def("TreeEnsembleRegressor").Infer(InferTreeRegressor).Cases(TreeRegressorCases()),
  };
}

}  // namespace mortise::host
