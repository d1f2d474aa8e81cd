// Tensors as arrays of equal cells, for kernels that move elements without reading them. A string's cell is a view of
// it, and an element narrower than a byte gets a whole one, so one loop serves every data type.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "common/walk.hpp"

namespace mortise::aicpu {

// An input.
class Cells {
 public:
  explicit Cells(Value value);
  Cells(const Cells&) = delete;
  Cells& operator=(const Cells&) = delete;
  ~Cells();

  const uint8_t* at(int64_t index) const { return data_ + index * width_; }

 private:
  std::vector<std::string_view> strings_;
  std::vector<uint8_t> unpacked_;
  const uint8_t* data_;
  int64_t width_;
};

// An output, uninitialised. Its sources must have its type, and live until Finish.
class OutputCells {
 public:
  OutputCells(const KernelContext& context, size_t index, const Ints& dims);
  OutputCells(const OutputCells&) = delete;
  OutputCells& operator=(const OutputCells&) = delete;
  ~OutputCells();

  int64_t size() const { return size_; }

  void Copy(int64_t to, const uint8_t* from, int64_t count = 1) {
    if (count > 0) std::memcpy(data_ + to * width_, from, count * width_);
  }
  // Starts the output with an input's cells, which are there already if the host granted an alias.
  void StartWith(const Cells& input, int64_t count) {
    if (input.at(0) != data_) Copy(0, input.at(0), count);
  }
  // The cells that the first operand of `walk` visits, which must be as many as the output has.
  void Gather(const Walk& walk, const uint8_t* from);
  void Fill(const uint8_t* cell);
  // With zeros, or empty strings.
  void Clear();
  void Finish();

 private:
  const KernelContext& context_;
  size_t index_;
  Ints dims_;
  DataType type_;
  int64_t size_;
  int64_t width_;
  std::vector<std::string_view> strings_;
  std::vector<uint8_t> unpacked_;
  uint8_t* data_;
};

// Makes output 0 from the cells of input 0 that `walk` visits, starting at `start`.
void Rearrange(const KernelContext& context, const Ints& dims, const Walk& walk, int64_t start = 0);

}  // namespace mortise::aicpu
