// What libFuzzer calls. One program has all the targets, and `--target=NAME` picks one.
#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <new>

#include "mortise/bytes.hpp"
#include "mutator.hpp"
#include "targets.hpp"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace {

using namespace mortise::fuzz;

const Target* chosen = nullptr;

std::string_view View(const uint8_t* data, size_t size) { return {reinterpret_cast<const char*>(data), size}; }

size_t Deliver(std::string_view bytes, uint8_t* data, size_t max_size) {
  return bytes.copy(reinterpret_cast<char*>(data), max_size);
}

std::string Mutate(std::string_view input, std::minstd_rand& random) {
  if (chosen->syntax == Syntax::kMessage) return MutateMessage(input, random);
  uint64_t size = 0;
  input.copy(reinterpret_cast<char*>(&size), sizeof size);
  if (chosen->syntax == Syntax::kText || input.size() < sizeof size || size > input.size() - sizeof size) {
    return MutateNumberInText(input, random);
  }
  mortise::ByteWriter sized;
  sized.PutBytes(MutateMessage(input.substr(sizeof size, size), random));
  return sized.bytes() + std::string(input.substr(sizeof size + size));
}

}  // namespace

// ASan's own operator new ends the process where the real one throws, and the way out of memory is to be tested too.
void* operator new(size_t size) {
  void* memory = std::malloc(std::max<size_t>(size, 1));
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept { return std::malloc(size); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*size*/) noexcept { std::free(memory); }

extern "C" {

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
const char* __asan_default_options() { return "allocator_may_return_null=1:max_allocation_size_mb=128:handle_abort=1"; }

int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  constexpr std::string_view kFlag = "--target=";
  for (const std::string_view argument : std::span(*argv, *argc)) {
    if (argument.starts_with(kFlag)) chosen = FindTarget(argument.substr(kFlag.size()));
  }
  if (chosen != nullptr) return 0;
  std::cerr << "wanted " << kFlag << "NAME, where NAME is one of:";
  for (const Target& target : Targets()) std::cerr << ' ' << target.name;
  std::cerr << '\n';
  std::exit(2);
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  RefusalOf(*chosen, View(data, size));
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  std::minstd_rand random(seed);
  const unsigned percent_blind = chosen->syntax == Syntax::kMessage ? 5 : 60;
  if (random() % 100 < percent_blind) return LLVMFuzzerMutate(data, size, max_size);
  return Deliver(Mutate(View(data, size), random), data, max_size);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t* first, size_t first_size, const uint8_t* second, size_t second_size,
                                 uint8_t* data, size_t max_size, unsigned seed) {
  std::minstd_rand random(seed);
  const std::string_view input = View(first, first_size);
  const std::string_view donor = View(second, second_size);
  if (chosen->syntax == Syntax::kMessage) return Deliver(SpliceMessages(input, donor, random), data, max_size);
  // From one quote to another, the head of one JSON text often fits the tail of another.
  const size_t cut = input.find('"', random() % (input.size() + 1));
  const size_t resume = std::min(donor.find('"', random() % (donor.size() + 1)), donor.size());
  return Deliver(std::string(input.substr(0, cut)) + std::string(donor.substr(resume)), data, max_size);
}

}  // extern "C"
