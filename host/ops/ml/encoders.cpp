// Classical machine learning: the operators that look values up, and those that take or make maps.
#include "graph/elements.hpp"
#include "ops/domains.hpp"
#include "ops/ml/common.hpp"

namespace mortise::host {
namespace {

// Strings are looked up among strings, integers among integers, and floats among floats.
void CheckKeyType(DataType given, DataType keys) {
  const bool is_same_kind =
      (given == DataType::kString) == (keys == DataType::kString) && IsFloatingPoint(given) == IsFloatingPoint(keys);
  if (!is_same_kind) Reject("its keys are ", keys, ", among which no ", given, " can be found");
}

DataType KeyTypeOfInput(const Inference& node) {
  const ValueType& x = *node.TypeOf(0);
  if (!IsMap(x.data_type) || (x.shape && !x.shape->empty())) Reject("X is not one map");
  return KeyTypeOf(x.data_type);
}

void InferCategoryMapper(Inference& node) {
  const ValueType& x = *node.TypeOf(0);
  node.outputs[0] = {x.data_type == DataType::kString ? DataType::kInt64 : DataType::kString, x.shape};
}

void InferLabelEncoder(Inference& node) {
  const Operator& op = node.op();
  if (op.version == 1) return InferCategoryMapper(node);
  const ValueType& x = *node.TypeOf(0);
  CheckKeyType(x.data_type, ml::OneOf(op, {"keys_strings", "keys_int64s", "keys_floats", "keys_tensor"}).data_type());
  const Tensor& values = ml::OneOf(op, {"values_strings", "values_int64s", "values_floats", "values_tensor"});
  node.outputs[0] = {values.data_type(), x.shape};
}

void InferOneHotEncoder(Inference& node) {
  const ValueType& x = *node.TypeOf(0);
  const Tensor& categories = ml::OneOf(node.op(), {"cats_strings", "cats_int64s"});
  CheckKeyType(IsFloatingPoint(x.data_type) ? DataType::kInt64 : x.data_type, categories.data_type());
  node.outputs[0] = {DataType::kFloat32, x.shape};
  if (x.shape) node.outputs[0].shape->push_back(std::ssize(categories));
}

void InferCastMap(Inference& node) {
  const Operator& op = node.op();
  CheckKeyType(KeyTypeOfInput(node), DataType::kInt64);
  const std::string_view to = op.String("cast_to");
  if (to != "TO_FLOAT" && to != "TO_INT64" && to != "TO_STRING") {
    Reject("attribute 'cast_to' is '", to, "'; wanted TO_FLOAT, TO_INT64 or TO_STRING");
  }
  const DataType type = to == "TO_FLOAT" ? DataType::kFloat32 : to == "TO_INT64" ? DataType::kInt64 : DataType::kString;
  const bool is_sparse = op.String("map_form") == "SPARSE";
  const int64_t length = op.Int("max_map", 1);
  if (is_sparse && length < 1) Reject("attribute 'max_map' is ", length, "; wanted 1 or more");
  node.outputs[0] = {type, Shape{1, is_sparse ? length : MORTISE_UNKNOWN}};
}

void InferDictVectorizer(Inference& node) {
  const Tensor& vocabulary = ml::OneOf(node.op(), {"string_vocabulary", "int64_vocabulary"});
  CheckKeyType(KeyTypeOfInput(node), vocabulary.data_type());
  node.outputs[0] = {ValueTypeOf(node.TypeOf(0)->data_type), Shape{1, std::ssize(vocabulary)}};
}

void InferZipMap(Inference& node) {
  const Tensor& labels = ml::OneOf(node.op(), {"classlabels_strings", "classlabels_int64s"});
  node.outputs[0] = {MapOf(labels.data_type(), DataType::kFloat32), Shape{ml::RowCount(node)}};
}

}  // namespace

OpDefs ml::EncoderOps() {
  return {
      Def("CastMap").Infer(InferCastMap),
      Def("CategoryMapper").Infer(InferCategoryMapper).Bounds(bounds::SameShape),
      Def("DictVectorizer").Infer(InferDictVectorizer),
      Def("LabelEncoder")
          .Infer(InferLabelEncoder)
          .Bounds(bounds::SameShape)
          .Cases({{"keys_int64s=[4,0,2], values_floats=[0.5,-1.0,2.0], default_float=7.0 | i64[3,7]<6",
                   "keys_int64s=[1,5], values_int64s=[9,-3] | i64[1031]<6"}}),
      Def("OneHotEncoder")
          .Infer(InferOneHotEncoder)
          .Cases({{"cats_int64s=[4,0,2] | i64[3,7]<6", "cats_int64s=[1,0], zeros=0 | i64[1031]<2"}}),
      Def("ZipMap").Infer(InferZipMap),
  };
}

}  // namespace mortise::host
