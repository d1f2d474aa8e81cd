#include "registry/node_writer.hpp"

#include <bit>
#include <cstring>

#include "base/guarded.hpp"
#include "base/memory.hpp"
#include "base/pages.hpp"

namespace mortise::host {
namespace {

NodeWriter& WriterOf(void* context) { return *static_cast<NodeWriter*>(context); }

}  // namespace

NodeWriter::NodeWriter(ConstantTable* table, std::function<void(size_t input)> on_release)
    : table_(table), on_release_(std::move(on_release)), abi_{sizeof abi_, this} {
  abi_.write = [](void* context, const void* bytes, size_t size) {
    return Guarded([&] { WriterOf(context).written_.bytes.append(static_cast<const char*>(bytes), size); });
  };
  if (table != nullptr) {
    abi_.request_constant = [](void* context, const char* key, uint64_t size, int32_t memory_space, void** fill) {
      return Guarded([&] { *fill = WriterOf(context).RequestConstant(key, size, memory_space); });
    };
  }
  if (on_release_) {
    abi_.release_input = [](void* context, size_t input) {
      ReleaseStatus(Guarded([&] {
        WriterOf(context).written_.released_inputs.push_back(input);
        WriterOf(context).on_release_(input);
      }));
    };
  }
}

void* NodeWriter::RequestConstant(const std::string& key, size_t size, int32_t memory_space) {
  auto& by_key = table_->by_key;
  if (const auto found = by_key.find(key); found != by_key.end()) {
    if (const std::shared_ptr<DerivedConstant> known = found->second.lock()) {
      written_.constants.push_back(known);
      if (known->size == size && known->memory_space == memory_space) return nullptr;
      Throw(Code::kFailed, "constant '", key, "' was asked for with ", size, " bytes in memory space ", memory_space,
            ", and before with ", known->size, " in ", known->memory_space);
    }
  }
  // Keys may depend on shapes, so those of constants that are gone are swept out whenever the table has doubled.
  if (std::has_single_bit(by_key.size())) std::erase_if(by_key, [](const auto& row) { return row.second.expired(); });
  const auto& made = written_.constants.emplace_back(
      std::make_shared<DerivedConstant>(key, size, memory_space, Buffer::Allocate(size), table_->is_to_be_saved));
  by_key[key] = made;
  PopulatePages(made->host_bytes.get(), size);
  // Padding that the store leaves alone must not make one saved file differ from the next.
  if (made->is_to_be_saved) std::memset(made->host_bytes.get(), 0, size);
  return made->host_bytes.get();
}

}  // namespace mortise::host
