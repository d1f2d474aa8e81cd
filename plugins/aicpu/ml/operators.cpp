// The table of aicpu's operators for classical machine learning. Those with no row are decomposed by the host.
#include "operators.hpp"

namespace mortise::aicpu {

std::vector<Op> MlOperators() {
  // clang-format off
  const Row rows[] = {
      {.op_type = "CastMap", .kernel = KERNEL(CastMap), .domain = kOnnxMl},
      {"CategoryMapper", nullptr, PREPARE(PrepareMapping), TABLE(CategoryMapperTable), kOnnxMl},
      {"DictVectorizer", nullptr, PREPARE(PrepareDictVectorizer), TABLE(DictVectorizerTable), kOnnxMl},
      {"LabelEncoder", nullptr, PREPARE(PrepareMapping), TABLE(LabelEncoderTable), kOnnxMl},
      {"LinearClassifier", nullptr, PREPARE(PrepareLinearClassifier), TABLE(LinearClassifierTable), kOnnxMl},
      {"LinearRegressor", nullptr, PREPARE(PrepareLinearRegressor), TABLE(LinearRegressorTable), kOnnxMl},
      {"OneHotEncoder", nullptr, PREPARE(PrepareOneHotEncoder), TABLE(OneHotEncoderTable), kOnnxMl},
      {"SVMClassifier", nullptr, PREPARE(PrepareSVMClassifier), TABLE(SVMClassifierTable), kOnnxMl},
      {"SVMRegressor", nullptr, PREPARE(PrepareSVMRegressor), TABLE(SVMRegressorTable), kOnnxMl},
      {"TreeEnsemble", nullptr, PREPARE(PrepareTreeRegression), TABLE(TreeEnsembleTable), kOnnxMl},
      {"TreeEnsembleClassifier", nullptr, PREPARE(PrepareTreeEnsembleClassifier), TABLE(TreeEnsembleClassifierTable),
       kOnnxMl},
      {"TreeEnsembleRegressor", nullptr, PREPARE(PrepareTreeRegression), TABLE(TreeEnsembleRegressorTable), kOnnxMl},
      {"ZipMap", nullptr, PREPARE(PrepareZipMap), TABLE(ZipMapTable), kOnnxMl},

      {.op_type = "MurmurHash3", .kernel = KERNEL(MurmurHash3), .domain = kMicrosoft},
      {.op_type = "Tokenizer", .prepare = PREPARE(PrepareTokenizer), .domain = kMicrosoft},
  };
  // clang-format on
  std::vector<Op> ops;
  for (const Row& row : rows) ops.push_back(ToOp(row));
  return ops;
}

}  // namespace mortise::aicpu
