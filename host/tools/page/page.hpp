#pragma once

#include <string>
#include <string_view>

#include "tools/output/output.hpp"

namespace mortise::cli {

// One HTML file that needs no other. The explain report must have its rankings and its focus.
std::string MakePage(const std::string& title, const Json& report);

// A file of assets/.
std::string_view PageAsset(const std::string& name);

}  // namespace mortise::cli
