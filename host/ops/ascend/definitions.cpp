// The prototypes as definitions, so that a node of this domain is checked and gets its defaults in any kind of file.
#include <charconv>

#include "base/words.hpp"
#include "ops/ascend/prototypes.hpp"
#include "ops/domains.hpp"

namespace mortise::host {
namespace {

SingleOpAttr ParseDefault(std::string_view name, AttrType type, std::string_view text) {
  SingleOpAttr attr{.name = std::string(name), .type = type, .is_default = true};
  for (const std::string_view item : Words(text, ',')) {
    if (type == AttrType::kString) {
      attr.strings.emplace_back(item);
    } else if (type == AttrType::kFloat || type == AttrType::kListFloat) {
      std::from_chars(item.begin(), item.end(), attr.floats.emplace_back());
    } else {
      std::from_chars(item.begin(), item.end(), attr.ints.emplace_back());
    }
  }
  return attr;
}

// Absent for a list of lists, whose kind depends on whether its rows are equally long.
std::optional<MortiseAttributeType> KindOf(AttrType type) {
  if (type == AttrType::kListListInt) return std::nullopt;
  const SingleOpAttr sample{.type = type, .ints = {0}, .floats = {0}, .strings = {""}};
  return NodeAttributes({sample})[0].type;
}

}  // namespace

std::vector<ascend::AttributeSpec> ascend::AttributesOf(const Prototype& prototype) {
  std::vector<AttributeSpec> specs;
  for (const std::string_view spelled : Words(prototype.attributes, ' ')) {
    const std::vector<std::string_view> sides = Words(spelled, '=');
    const std::vector<std::string_view> declared = Words(sides[0], ':');
    AttributeSpec& spec = specs.emplace_back(declared[0]);
    if (declared[1] != "any") spec.type = ParseAttrType(declared[1]);
    if (sides.size() == 2) spec.fallback = ParseDefault(spec.name, *spec.type, sides[1]);
  }
  return specs;
}

// They have no decomposer. A decomposition also needs the formats and output types that only an entry states, so the
// reader of single-op files applies it, and hands it on as a function of the model.
OpDefs AscendOps() {
  OpDefs defs;
  for (const ascend::Prototype& prototype : ascend::Prototypes()) {
    Def def(prototype.op);
    // A store may read more attributes than the prototype has.
    def.Ports(prototype.inputs, prototype.outputs).AllowUnknownAttributes();
    for (const auto& [name, type, fallback] : AttributesOf(prototype)) {
      const std::optional<MortiseAttributeType> kind = type.and_then(KindOf);
      if (!kind) continue;
      if (fallback) {
        def.Default(NodeAttributes({*fallback})[0]);
      } else {
        name == "N" ? def.Optional("N", *kind) : def.Required(std::string(name), *kind);
      }
    }
    defs.push_back(def);
  }
  return defs;
}

}  // namespace mortise::host
