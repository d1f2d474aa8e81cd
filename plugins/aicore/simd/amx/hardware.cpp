// The tile instructions themselves, and the permission to use them.
#include "simd/amx/unit.hpp"

#if defined(__x86_64__) && defined(__linux__)
#include <cpuid.h>
#include <hwy/base.h>
#include <immintrin.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

HWY_PUSH_ATTRIBUTES("amx-tile,amx-int8,amx-bf16")
#include "simd/amx/block.hpp"

namespace mortise::aicore {
namespace {

// GCC does not know that a tile load reads memory. The kernels are reached only through TileUnit's pointers, so every
// store to an operand is done by then.
struct Hardware {
  static constexpr const char* kName = "AMX";

  static void ReadConfig(TileConfig& config) { _tile_storeconfig(&config); }
  static void Configure(const TileConfig& config) { _tile_loadconfig(&config); }
  static void Release() { _tile_release(); }

  template <int kTile>
  static void Zero() {
    _tile_zero(kTile);
  }
  template <int kTile>
  static void Load(const void* from, size_t stride) {
    _tile_loadd(kTile, from, stride);
  }
  template <int kTile>
  static void Store(void* to, size_t stride) {
    _tile_stored(kTile, to, stride);
  }
  template <int kSum, int kA, int kB>
  static void DotBytes() {
    _tile_dpbusd(kSum, kA, kB);
  }
  template <int kSum, int kA, int kB>
  static void DotBFloat16() {
    _tile_dpbf16ps(kSum, kA, kB);
  }
};

}  // namespace
}  // namespace mortise::aicore
HWY_POP_ATTRIBUTES

namespace mortise::aicore {

std::expected<const TileUnit*, std::string> RequestHardwareTiles() {
  constexpr unsigned kFeatures = 1U << 22 | 1U << 24 | 1U << 25;  // AMX-BF16, AMX-TILE and AMX-INT8.
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
  if (__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) == 0 || (edx & kFeatures) != kFeatures) {
    return std::unexpected("this processor has no AMX");
  }
  // The permission is for all threads, and lasts until exec. Older headers lack these two names.
  constexpr int kRequestPermission = 0x1023;  // ARCH_REQ_XCOMP_PERM
  constexpr int kTileData = 18;               // XFEATURE_XTILEDATA
  if (syscall(SYS_arch_prctl, kRequestPermission, kTileData) == 0) return &kTileUnit<Hardware>;
  const std::string reason = std::generic_category().message(errno);
  return std::unexpected("the kernel refuses AMX (" + reason +
                         "); it needs Linux 5.16, and no signal stack that is too small for the tiles");
}

}  // namespace mortise::aicore
#else
namespace mortise::aicore {

std::expected<const TileUnit*, std::string> RequestHardwareTiles() {
  return std::unexpected("AMX needs Linux on x86-64");
}

}  // namespace mortise::aicore
#endif
