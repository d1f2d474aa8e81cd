// What the reports share.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace mortise::host {

using Json = nlohmann::ordered_json;

// Names in a model and paths on disk need not be UTF-8.
inline std::string ToText(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace); }

inline Json OrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

}  // namespace mortise::host
