// A store that reads data where the SDK has none. MISTAKE says when, and ACCESSOR says how.
#include <cstdlib>
#include <mortise/plugin.hpp>

namespace {

using namespace mortise;

void Read(Value value) {
  const std::string_view accessor = std::getenv("ACCESSOR");
  if (accessor == "data") value.data<float>();
  if (accessor == "elements") value.elements<float>();
  if (accessor == "bytes") value.bytes();
  if (accessor == "strings") value.strings();
  if (accessor == "items") value.items();
}

bool Makes(std::string_view mistake) { return std::getenv("MISTAKE") == mistake; }

Kernel PrepareAdd(const KernelSetup& setup) {
  if (Makes("constant_at_load")) Read(setup.node.Input(1));
  if (Makes("input_at_load")) Read(setup.node.Input(0));
  return [](const KernelContext& context) {
    if (Makes("constant_of_the_node")) Read(context.node().Input(1));
    if (Makes("absent_input")) Read(context.Input(2));
    const Span<const float> a = context.Input(0).elements<float>();
    const Span<const float> b = context.Input(1).elements<float>();
    const Span<float> y = context.Output(0).mutable_elements<float>();
    for (size_t i = 0; i < y.size(); ++i) y[i] = a[i] + b[i];
  };
}

class CarelessStore final : public KernelStore {
 public:
  CarelessStore() : KernelStore({"careless"}, {Op("Add", CheckFloat32, PrepareAdd)}) {}
};

}  // namespace

MORTISE_PLUGIN(CarelessStore)
