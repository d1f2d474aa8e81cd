// What a store writes for a node: plain bytes and derived constants.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "graph/buffer.hpp"
#include "mortise/abi.h"

namespace mortise::host {

struct DerivedConstant {
  std::string key;
  size_t size;
  int32_t memory_space;
  Buffer host_bytes;  // Let go once they are on a device, unless they are still to be saved.
  bool is_to_be_saved = false;
  Buffer on_device;  // From when the first task that uses it is loaded.
};

using ConstantList = std::vector<std::shared_ptr<DerivedConstant>>;

// Those of one store in one compilation, by key. Each lives as long as a node or task uses it.
struct ConstantTable {
  std::map<std::string, std::weak_ptr<DerivedConstant>> by_key;
  bool is_to_be_saved = false;
};

struct Written {
  std::string bytes;
  ConstantList constants;
  std::vector<size_t> released_inputs;
};

class NodeWriter {
 public:
  // Without a table, the store can only write bytes. Without `on_release`, it can release no input.
  explicit NodeWriter(ConstantTable* table = nullptr, std::function<void(size_t input)> on_release = nullptr);
  NodeWriter(const NodeWriter&) = delete;
  NodeWriter& operator=(const NodeWriter&) = delete;

  const MortiseWriter* get() const { return &abi_; }
  Written& written() { return written_; }

 private:
  void* RequestConstant(const std::string& key, size_t size, int32_t memory_space);

  ConstantTable* table_;
  std::function<void(size_t)> on_release_;
  Written written_;
  MortiseWriter abi_;
};

}  // namespace mortise::host
