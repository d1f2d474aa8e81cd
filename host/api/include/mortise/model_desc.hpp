// GraphEngine's description of a model, read-only. Its data types and formats are GraphEngine's numbers.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "mortise/mortise.hpp"

namespace mortise {

// A dimension without an upper bound has -1 as its maximum.
class ShapeRange {
 public:
  ShapeRange() = default;
  ShapeRange(Shape min, Shape max) : min_(std::move(min)), max_(std::move(max)) {}

  const Shape& GetMin() const { return min_; }
  const Shape& GetMax() const { return max_; }
  bool operator==(const ShapeRange& other) const { return min_ == other.min_ && max_ == other.max_; }
  bool operator!=(const ShapeRange& other) const { return !(*this == other); }

 private:
  Shape min_;
  Shape max_;
};

// It lives as long as its ModelDesc. An open dimension is -1, and a shape of unknown rank is [-2].
class ModelIoDesc {
 public:
  using RangeVector = std::vector<std::pair<int64_t, int64_t>>;

  explicit ModelIoDesc(const MortisePort* port) : port_(port) {}

  const MortisePort& port() const { return *port_; }
  const char* GetName() const { return port_->name; }
  int32_t GetDataType() const { return port_->ge_data_type; }
  int32_t GetStorageFormat() const { return port_->storage_format; }
  int32_t GetOriginFormat() const { return port_->origin_format; }
  Shape GetStorageShape() const { return ShapeOf(*port_->type); }
  Shape GetOriginShape() const { return ShapeOf(*port_->origin_type); }
  RangeVector GetStorageShapeRangeVector() const { return RangesOf(*port_->type, port_->ranges); }
  RangeVector GetOriginShapeRangeVector() const { return RangesOf(*port_->origin_type, port_->origin_ranges); }
  ShapeRange GetStorageShapeRange() const { return Split(GetStorageShapeRangeVector()); }
  ShapeRange GetOriginShapeRange() const { return Split(GetOriginShapeRangeVector()); }
  // In bytes. For a dynamic tensor it is the upper bound, or -1 if there is none.
  int64_t GetSize() const { return port_->max_byte_size; }

 private:
  static Shape ShapeOf(const MortiseType& type) {
    return type.rank == MORTISE_UNKNOWN ? Shape{-2} : Shape(type.dims, type.dims + type.rank);
  }
  static RangeVector RangesOf(const MortiseType& type, const int64_t* bounds) {
    RangeVector ranges(type.rank > 0 ? static_cast<size_t>(type.rank) : 0);
    for (size_t i = 0; i < ranges.size(); ++i) ranges[i] = {bounds[2 * i], bounds[2 * i + 1]};
    return ranges;
  }
  static ShapeRange Split(const RangeVector& ranges) {
    Shape min;
    Shape max;
    for (const auto& [low, high] : ranges) {
      min.push_back(low);
      max.push_back(high);
    }
    return {min, max};
  }

  const MortisePort* port_;
};

class ModelDesc {
 public:
  explicit ModelDesc(const Session& session)
      : ModelDesc(
            std::shared_ptr<const MortiseModelDesc>(MortiseSessionDesc(session.get()), [session](const void*) {})) {}
  // A compiled model or a single-op file is described even if no store can run it.
  static ModelDesc Load(const Host& host, const std::string& model_path, const SessionOptions& options = {}) {
    const MortiseModelDesc* desc = nullptr;
    detail::Check(MortiseModelDescLoad(host.get(), model_path.c_str(), detail::PlainOptions(options).get(), &desc));
    return ModelDesc(std::shared_ptr<const MortiseModelDesc>(desc, MortiseModelDescRelease));
  }

  size_t GetInputNum() const { return inputs_.size(); }
  size_t GetOutputNum() const { return outputs_.size(); }
  // Null past the end.
  const ModelIoDesc* GetInputDesc(size_t index) const { return index < inputs_.size() ? &inputs_[index] : nullptr; }
  const ModelIoDesc* GetOutputDesc(size_t index) const { return index < outputs_.size() ? &outputs_[index] : nullptr; }
  const ModelIoDesc* GetAllInputsDesc(size_t& count) const { return All(inputs_, count); }
  const ModelIoDesc* GetAllOutputsDesc(size_t& count) const { return All(outputs_, count); }

  // Inputs to which the file gives a default. GraphEngine has no such list.
  Span<const MortisePort* const> default_inputs() const { return {desc_->default_inputs, desc_->default_input_count}; }
  // Nor has it this one, of the inputs that the option "state" names.
  Span<const MortisePort* const> state_inputs() const { return {desc_->state_inputs, desc_->state_input_count}; }
  // Nor these, which are as the ONNX file has them.
  Span<const MortisePort* const> declared_outputs() const {
    return {desc_->declared_outputs, desc_->declared_output_count};
  }
  const MortiseMetadata& metadata() const { return *desc_->metadata; }

  // MortiseModelDesc says what these three hold. As in GraphEngine they return a status, which here is always ok.
  Status GetDynamicBatchInfo(std::vector<Shape>& batch_info, int32_t& dynamic_type) const {
    batch_info.clear();
    for (size_t gear = 0; gear < desc_->gear_count; ++gear) {
      const int64_t* row = desc_->gears + gear * desc_->gear_size;
      batch_info.emplace_back(row, row + desc_->gear_size);
    }
    dynamic_type = desc_->dynamic_type;
    return Ok();
  }
  Status GetUserDesignateShapeOrder(std::vector<std::string>& names) const { return Copy(desc_->shape_order, names); }
  Status GetModelAttrs(std::vector<std::string>& attrs) const { return Copy(desc_->attrs, attrs); }

 private:
  explicit ModelDesc(std::shared_ptr<const MortiseModelDesc> desc)
      : desc_(std::move(desc)),
        inputs_(desc_->inputs, desc_->inputs + desc_->input_count),
        outputs_(desc_->outputs, desc_->outputs + desc_->output_count) {}

  static const ModelIoDesc* All(const std::vector<ModelIoDesc>& ports, size_t& count) {
    count = ports.size();
    return ports.data();
  }
  static Status Copy(const char* const* list, std::vector<std::string>& strings) {
    for (strings.clear(); *list != nullptr; ++list) strings.emplace_back(*list);
    return Ok();
  }

  std::shared_ptr<const MortiseModelDesc> desc_;
  std::vector<ModelIoDesc> inputs_;
  std::vector<ModelIoDesc> outputs_;
};

}  // namespace mortise
