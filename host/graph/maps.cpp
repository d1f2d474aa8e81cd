#include "graph/maps.hpp"

#include <algorithm>
#include <ranges>

#include "base/error.hpp"
#include "graph/slices.hpp"
#include "mortise/bytes.hpp"

namespace mortise::host {
namespace {

bool IsKeyBefore(const Tensor& a, const Tensor& b) {
  if (a.data_type() == DataType::kInt64) return a.elements<int64_t>()[0] < b.elements<int64_t>()[0];
  return UnpackStrings(a.bytes(), 1) < UnpackStrings(b.bytes(), 1);
}

}  // namespace

std::vector<Map> MapsIn(const Tensor& value) {
  std::vector<Map> maps;
  for (const MapItem& item : UnpackMaps(value.bytes(), value.size())) {
    const Shape shape{static_cast<int64_t>(item.size)};
    maps.push_back({Tensor::FromBytes({KeyTypeOf(value.data_type()), shape}, std::string(item.keys)),
                    Tensor::FromBytes({ValueTypeOf(value.data_type()), shape}, std::string(item.values))});
  }
  return maps;
}

Tensor TensorOfMaps(ValueType type, const std::vector<Map>& maps) {
  std::vector<MapItem> items;
  for (const auto& [keys, values] : maps) {
    if (MapOf(keys.data_type(), values.data_type()) != type.data_type || keys.shape() != values.shape()) {
      Reject("a map has keys ", ToString(keys.type), " and values ", ToString(values.type), "; wanted ",
             type.data_type);
    }
    items.push_back({keys.size(), keys.bytes(), values.bytes()});
  }
  return Tensor::FromBytes(std::move(type), PackMaps(items));
}

Map SortedEntriesOf(const Tensor& value) {
  std::vector<Tensor> all_keys;
  std::vector<Tensor> all_values;
  for (const Map& map : MapsIn(value)) {
    std::vector<Map> entries;
    for (const auto& [key, mapped] : std::views::zip(Unstack(map.keys, 0), Unstack(map.values, 0)))
      entries.push_back({key, mapped});
    std::ranges::stable_sort(entries, IsKeyBefore, &Map::keys);
    all_keys.append_range(entries | std::views::transform(&Map::keys));
    all_values.append_range(entries | std::views::transform(&Map::values));
  }
  return {Stack(all_keys, {KeyTypeOf(value.data_type()), Shape()}, 0),
          Stack(all_values, {ValueTypeOf(value.data_type()), Shape()}, 0)};
}

}  // namespace mortise::host
