// The instruction set in use, which is one for the whole process.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace mortise::aicore {

struct Target {
  int64_t id;  // Highway's.
  size_t lanes;
  size_t panel_width;
};

// Stops using what the CPU has beyond "avx512" (without its bfloat16 and VNNI instructions), "avx2" or "sse2". False
// for any other name. It changes how weights are packed, so it must come before any other call.
bool LimitInstructionSet(std::string_view name);

// What a row of a microkernel table needs beyond its instruction set.
enum class Extension { kNone, kVnni, kBFloat16 };
bool HasExtension(Extension extension);

enum class Vendor { kAny, kAmd };
bool IsMadeBy(Vendor vendor);

// A name for the instruction set and its extensions, which decide how weights are packed.
std::string DescribeInstructionSet();

}  // namespace mortise::aicore
