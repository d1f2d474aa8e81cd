// Numbers as the elements of a tensor of any type.
#pragma once

#include <string>

#include "mortise/data_type.hpp"

namespace mortise::host {

bool IsFloatingPoint(DataType type);  // Complex types are not.
bool IsSignedInteger(DataType type);
bool IsUnsignedInteger(DataType type);

// Both throw if an integer type cannot hold the number. A complex element gets it as its real part.
void AppendElement(std::string& bytes, DataType type, double number);
void AppendElement(std::string& bytes, DataType type, int64_t number);

}  // namespace mortise::host
