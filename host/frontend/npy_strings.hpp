// Strings in a .npy file: UTF-32 (NumPy's "U") or bytes ("S"), padded with zeros to the width of the longest.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace mortise::host {

// Returns the bytes of a tensor of `count` strings. `data` is in this machine's byte order.
std::string DecodeNpyStrings(std::string_view data, size_t count, bool is_unicode);

// Returns NumPy's type code, as in "U5", and the data. They are saved as bytes unless all of them are UTF-8.
std::pair<std::string, std::string> EncodeNpyStrings(const std::vector<std::string_view>& strings);

}  // namespace mortise::host
