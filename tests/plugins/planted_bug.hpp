// The one bug that a store for check-plugin's tests has, which its option `bug` names.
#pragma once

#include <string>

inline std::string& TheBug() {
  static std::string bug;
  return bug;
}

inline bool Has(const char* bug) { return TheBug() == bug; }
