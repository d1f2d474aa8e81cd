// The instruction set in use, which is one for the whole process.
#pragma once

#include <string>
#include <string_view>

namespace mortise::aicore {

// Stops using what the CPU has beyond "avx512" (without its bfloat16 and VNNI instructions), "avx2" or "sse2". False
// for any other name. It changes how weights are packed, so it must come before any other call.
bool LimitInstructionSet(std::string_view name);

// What a row of the microkernel table needs beyond its instruction set.
enum class Extension { kNone, kVnni, kBFloat16, kAmx };
bool HasExtension(Extension extension);

enum class Vendor { kAny, kAmd };
bool IsMadeBy(Vendor vendor);

// A name for the instruction set and its extensions, which decide how weights are packed.
std::string DescribeInstructionSet();

}  // namespace mortise::aicore
