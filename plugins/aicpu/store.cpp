// aicpu: every ONNX operator and data type, plainly written. It is the reference that other stores are judged by.
#include "generators/session.hpp"
#include "mortise/plugin.hpp"
#include "operators.hpp"

namespace mortise::aicpu {
namespace {

constexpr int kCost = 30;

class AiCpuStore final : public KernelStore {
 public:
  AiCpuStore()
      : KernelStore({.name = "aicpu",
                     .version = MORTISE_VERSION,
                     .compatibility_key = "1",
                     .is_reference = true,
                     .prefers_float32 = true},
                    Operators(), kCost) {}

  Status CreateSession(const Options& options, std::unique_ptr<StoreSession>& session) override {
    session = std::make_unique<Session>(options);
    return Ok();
  }
};

}  // namespace
}  // namespace mortise::aicpu

MORTISE_PLUGIN(mortise::aicpu::AiCpuStore)
