#include "mortise/single_op.h"

#include "api/handles.hpp"
#include "frontend/single_op/single_op_model.hpp"

struct MortiseSingleOpList {
 public:
  MortiseSingleOpList(const char* path, bool as_stores_see_it) {
    const auto note = [&](MortiseLogLevel /*level*/, const std::string& /*tag*/, const std::string& message) {
      warnings.push_back(message);
    };
    parsed_ = ParseSingleOpFile(path, mortise::host::Log(MORTISE_LOG_WARNING, note));
    for (mortise::host::SingleOpBuildParam& entry : parsed_) {
      if (as_stores_see_it) entry.attrs = AttrsForStores(CompleteSingleOp(entry));
      entries.push_back(Show(entry));
    }
  }

  std::vector<const MortiseSingleOpEntry*> entries;
  std::vector<std::string> warnings;

 private:
  template <class T>
  const T* Keep(T value) {
    return static_cast<const T*>(kept_.emplace_back(std::make_shared<T>(std::move(value))).get());
  }

  template <class Item>
  auto ShowEach(const std::vector<Item>& items) {
    std::vector<decltype(Show(items[0]))> shown;
    shown.reserve(items.size());
    for (const Item& item : items) shown.push_back(Show(item));
    return Keep(std::move(shown))->data();
  }

  static const char* Show(const std::string& text) { return text.c_str(); }

  const MortiseSingleOpShape* Show(int32_t format, const std::optional<mortise::Shape>& shape,
                                   const std::vector<mortise::host::DimRange>& ranges) {
    std::vector<int64_t> bounds;
    for (const auto& range : ranges) bounds.insert(bounds.end(), {range.low, range.high});
    return Keep<MortiseSingleOpShape>({sizeof(MortiseSingleOpShape), format,
                                       shape ? static_cast<int32_t>(shape->size()) : MORTISE_UNKNOWN,
                                       shape ? shape->data() : nullptr, Keep(std::move(bounds))->data()});
  }

  const MortiseSingleOpTensor* Show(const mortise::host::SingleOpTensorDesc& desc) {
    const std::string_view bytes = desc.constant ? desc.constant->bytes() : "";
    return Keep<MortiseSingleOpTensor>(
        {sizeof(MortiseSingleOpTensor), Show(desc.name), Show(desc.dynamic_input), static_cast<int32_t>(desc.data_type),
         Show(desc.format, desc.shape, desc.ranges), Show(desc.origin_format, desc.origin_shape, desc.origin_ranges),
         desc.constant ? 1 : 0, bytes.data(), bytes.size()});
  }

  const MortiseSingleOpAttribute* Show(const mortise::host::SingleOpAttr& attr) {
    return Keep<MortiseSingleOpAttribute>(
        {sizeof(MortiseSingleOpAttribute), Show(attr.name), Show(*Keep(std::string(AttrTypeName(attr.type)))),
         attr.ints.data(), attr.ints.size(), attr.floats.data(), attr.floats.size(), ShowEach(attr.strings),
         attr.strings.size(), attr.row_lengths.data(), attr.row_lengths.size()});
  }

  const MortiseSingleOpEntry* Show(const mortise::host::SingleOpBuildParam& entry) {
    return Keep<MortiseSingleOpEntry>({sizeof(MortiseSingleOpEntry), Show(entry.op), Show(entry.name),
                                       Show(*Keep(FileStem(entry))), entry.compile_flag, ShowEach(entry.inputs),
                                       entry.inputs.size(), ShowEach(entry.outputs), entry.outputs.size(),
                                       ShowEach(entry.attrs), entry.attrs.size()});
  }

  std::vector<mortise::host::SingleOpBuildParam> parsed_;
  std::vector<std::shared_ptr<void>> kept_;  // What the C structs point to, where `parsed_` lacks it.
};

MortiseStatus* MortiseSingleOpListParse(const char* path, uint32_t flags, MortiseSingleOpList** list) {
  using mortise::host::NotNull;
  return mortise::host::Guarded([&] {
    MortiseSingleOpList*& result = NotNull(list, "list");
    if ((flags & ~MORTISE_SINGLE_OP_ALL_ATTRS) != 0) Reject("the flags are ", flags, ", of which some are unknown");
    result = new MortiseSingleOpList(&NotNull(path, "path"), (flags & MORTISE_SINGLE_OP_ALL_ATTRS) != 0);
  });
}

void MortiseSingleOpListRelease(MortiseSingleOpList* list) { delete list; }

const MortiseSingleOpEntry* MortiseSingleOpListEntry(const MortiseSingleOpList* list, size_t position) {
  return position < list->entries.size() ? list->entries[position] : nullptr;
}

const char* MortiseSingleOpListWarning(const MortiseSingleOpList* list, size_t position) {
  return position < list->warnings.size() ? list->warnings[position].c_str() : nullptr;
}
