// aicore: the fast store.
#include <cstdlib>
#include <ranges>
#include <span>

#include "mortise/plugin.hpp"
#include "simd/amx/unit.hpp"
#include "simd/isa.hpp"
#include "table.hpp"

namespace mortise::aicore {
namespace {

constexpr int kCost = 10;
// Raise it whenever task bytes or packed weights change their meaning.
constexpr int kTaskFormat = 2;

// These two are not options, since all the stores in a process share the one choice.
Status ApplyInstructionSetLimit() {
  const char* name = std::getenv("MORTISE_AICORE_MAX_ISA");  // NOLINT(concurrency-mt-unsafe)
  if (name == nullptr || *name == '\0' || LimitInstructionSet(name)) return Ok();
  return {Code::kInvalidArgument, StrCat("MORTISE_AICORE_MAX_ISA is '", name, "'; wanted avx512, avx2 or sse2")};
}

Status ApplyAmxSwitch() {
  const char* value = std::getenv("MORTISE_AICORE_AMX");  // NOLINT(concurrency-mt-unsafe)
  const std::string_view name = value != nullptr ? value : "";
  if (name == "on") {
    const auto hardware = RequestHardwareTiles();
    if (!hardware) return {Code::kInvalidArgument, StrCat("MORTISE_AICORE_AMX is 'on', but ", hardware.error())};
    UseTiles(**hardware);
  } else if (name == "model") {
    UseTiles(ModelTiles());
  } else if (!name.empty() && name != "off") {
    return {Code::kInvalidArgument, StrCat("MORTISE_AICORE_AMX is '", name, "'; wanted on, off or model")};
  }
  return Ok();
}

void ClaimLargest(OfferedGraph& graph, Node first, std::span<const Table::Claimant> claimants, Encoding encoding,
                  const Accepts& accepts) {
  const char* type = nullptr;
  std::vector<Node> largest{first};
  for (const Table::Claimant& claimant : claimants) {
    if (claimant.only_in.value_or(encoding) != encoding) continue;
    std::vector<Node> members = claimant.matcher(graph, first, accepts);
    if (members.size() <= largest.size()) continue;
    type = claimant.type;
    largest = std::move(members);
  }
  if (type != nullptr) graph.Claim(type, largest);
}

class AiCoreStore final : public KernelStore, public Fusion {
 public:
  AiCoreStore()
      : KernelStore({.name = "aicore", .version = MORTISE_VERSION, .prefers_float32 = true}, Table::Get().ops(),
                    kCost) {}

  Status Initialize(const Options& options) override {
    for (const auto& [key, value] : options) {
      if (key != "winograd") return {Code::kInvalidArgument, StrCat("it has no option '", key, "', only 'winograd'")};
      if (value != "on" && value != "off") {
        return {Code::kInvalidArgument, StrCat("winograd is '", value, "'; wanted 'on' or 'off'")};
      }
      winograd_ = value == "on";
    }
    static const Status limited = ApplyInstructionSetLimit();
    if (!limited.ok()) return limited;
    static const Status switched = ApplyAmxSwitch();
    if (!switched.ok()) return switched;
    const std::string kernels = StrCat("kernels for ", DescribeInstructionSet());
    mutable_description().compatibility_key = StrCat(kTaskFormat, ", ", kernels, winograd_ ? "" : ", winograd=off");
    Log(MORTISE_LOG_DEBUG, kernels);
    return Ok();
  }

  Status CreateSession(const Options& options, std::unique_ptr<StoreSession>& session) override {
    session = std::make_unique<Session>(options, winograd_);
    return Ok();
  }

  Status ClaimGroups(StoreSession& session, OfferedGraph& graph) override {
    // A node is asked about once for each of its inputs' makers, and the check looks at all its inputs.
    std::vector<std::optional<bool>> answers(graph.nodes().size());
    const Accepts accepts = [&](Node node) {
      std::optional<bool>& answer = answers[graph.PositionOf(node)];
      if (!answer) answer = MayFuse(session, node);
      return *answer;
    };
    const Encoding encoding = static_cast<Session&>(session).settings.encoding;
    const auto share_a_turn = [](const Table::Claimant& a, const Table::Claimant& b) { return a.turn == b.turn; };
    for (const auto turn : Table::Get().claimants() | std::views::chunk_by(share_a_turn)) {
      // In the graph's order, so that a head takes the nodes after it before they can start groups of their own.
      for (const Node first : graph.nodes()) {
        if (graph.IsFree(first)) ClaimLargest(graph, first, turn, encoding, accepts);
      }
    }
    return Ok();
  }

 private:
  bool winograd_ = true;
};

}  // namespace
}  // namespace mortise::aicore

MORTISE_PLUGIN(mortise::aicore::AiCoreStore)
