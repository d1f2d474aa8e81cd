#include "runtime/file/compiled_file.hpp"

#include <algorithm>

#include "graph/narrow.hpp"
#include "runtime/file/messages.hpp"
#include "runtime/file/soundness.hpp"

namespace mortise::host {
namespace {

constexpr uint32_t kCompilerRevision = 1;

// The first compiler rounded narrow floats after every node, and expanded two functions by definitions that ONNX has
// since corrected.
bool WasMiscompiledAtFirst(const proto::ModelDef& model) {
  const auto is_corrected = [](const proto::ModelDef::Origin& origin) {
    return origin.domain().empty() && (origin.op_type() == "Attention" || origin.op_type() == "DynamicQuantizeLinear");
  };
  const auto is_narrow = [](const proto::ValueDef& value) { return IsNarrow(FromMessage(value.port().type())); };
  return std::ranges::any_of(model.origins(), is_corrected) || std::ranges::any_of(model.values(), is_narrow);
}

Options RestoreOptions(const proto::SettingsDef& message) {
  Options options;
  for (const std::string& key_value : message.key_values()) options.Set(key_value);
  // Later releases always save at least the number of threads this way, so a file with none is of release 1.0.
  if (!message.key_values().empty()) return options;
  options.names("prefer").assign_range(message.prefer());
  options.names("exclude").assign_range(message.exclude());
  options.names("require").assign_range(message.require());
  options.text("precision") = message.precision();
  options.count("threads") = message.threads();
  options.is_on("optimize") = message.optimize();
  return options;
}

proto::VariantDef SaveVariant(const CompiledModel& compiled, ContainerWriter& file) {
  std::vector<bool> has_nodes(compiled.work.size());
  ForEachNode(compiled.model.graph, [&](const Node& node) {
    if (node.store != kHostStore) has_nodes[node.store] = true;
  });
  proto::VariantDef message;
  std::vector<StoreId> used;
  for (StoreId store = 0; store < compiled.stores->size(); ++store) {
    if (!has_nodes[store] && compiled.work[store].records.empty()) continue;
    used.push_back(store);
    *message.add_stores() = SaveStoreWork(compiled, store, file);
  }
  *message.mutable_model() = SaveModel(compiled.model, used, file);
  message.set_is_closed(compiled.is_closed);
  return message;
}

}  // namespace

void WriteCompiledFile(const std::filesystem::path& path, const FileContents& contents) {
  ContainerWriter file;
  proto::ModelFile& description = file.description();
  description.set_compiler_revision(kCompilerRevision);
  SaveDesc(contents.desc, description);
  for (const std::string& key_value : contents.options.SavedKeyValues())
    description.mutable_settings()->add_key_values(key_value);
  for (const OperatorFact& fact : contents.single_op) *description.add_single_op() = ToMessage(fact);
  for (const std::string& name : contents.stores_left_idle) description.add_stores_left_idle(name);
  // What runs comes first, so that it lies together.
  for (const CompiledModel* variant : contents.variants) *description.add_variants() = SaveVariant(*variant, file);
  if (contents.source != nullptr) *description.mutable_source() = SaveModel(*contents.source, {}, file);
  WithContext([&] { return path.native(); }, [&] { file.Write(path); });
}

CompiledFile::CompiledFile(const std::filesystem::path& path, const Options& asked) : name_(path) {
  const auto open = [&] {
    container_ = std::make_unique<ContainerReader>(path, asked.is_on("map_file"));
    const proto::ModelFile& description = container_->description();
    desc_ = RestoreDesc(description);
    CheckSound(desc_);
    options_ = RestoreOptions(description.settings());
    if (std::cmp_not_equal(description.variants_size(), std::max<size_t>(desc_.gears.size(), 1))) {
      Reject("its description is damaged");
    }
  };
  WithContext([&] { return name_; }, open);
}

CompiledFile::~CompiledFile() = default;

void CompiledFile::CloseDescriptor() { container_->CloseDescriptor(); }

OperatorFacts CompiledFile::single_op() const {
  OperatorFacts facts;
  for (const proto::FactDef& fact : container_->description().single_op()) facts.push_back(FromMessage(fact));
  return facts;
}

std::vector<std::string> CompiledFile::stores_left_idle() const {
  return {std::from_range, container_->description().stores_left_idle()};
}

bool CompiledFile::has_source() const { return container_->description().has_source(); }

bool CompiledFile::has_proved_bounds() const { return container_->description().compiler_revision() > 0; }

bool CompiledFile::has_outdated_tasks() const {
  const proto::ModelFile& description = container_->description();
  return description.compiler_revision() == 0 && WasMiscompiledAtFirst(description.variants(0).model());
}

Model CompiledFile::LoadSource() {
  const auto load = [&] {
    Model model = RestoreModel(container_->description().source(), {}, *container_);
    CheckSound(model, Stage::kImported, desc_);
    return model;
  };
  return WithContext([&] { return name_; }, load);
}

std::optional<std::string> CompiledFile::FindStaleStore(const StoreSet& stores) const {
  for (const proto::VariantDef& variant : container_->description().variants()) {
    for (const proto::StoreDef& saved : variant.stores()) {
      const StoreId store = stores.Find(saved.name());
      const auto absent = std::ranges::find(stores.absent(), saved.name(), &Refusal::store);
      if (store == kUnplaced) {
        return StrCat("store '", saved.name(), "' is gone or excluded",
                      absent != stores.absent().end() ? StrCat(" (", absent->reason, ")") : "");
      }
      if (stores[store].store().memory_spaces().size() != saved.memory_space_count()) {
        return StrCat("store '", saved.name(),
                      "' had other memory spaces, as when it is isolated only then or only now");
      }
      if (const auto reason = stores[store].CheckCompatibility(saved.compatibility_key())) {
        return StrCat("store '", saved.name(), "' rejects its tasks: ", *reason);
      }
    }
  }
  return std::nullopt;
}

std::unique_ptr<CompiledModel> CompiledFile::Restore(size_t variant, std::shared_ptr<const StoreSet> stores) {
  const proto::VariantDef& message = container_->description().variants(static_cast<int>(variant));
  const auto restore = [&] {
    std::vector<StoreId> used;
    for (const proto::StoreDef& saved : message.stores()) used.push_back(stores->Find(saved.name()));
    auto compiled =
        std::make_unique<CompiledModel>(RestoreModel(message.model(), used, *container_), std::move(stores));
    CheckSound(compiled->model, Stage::kCompiled, desc_);
    for (int i = 0; i < message.stores_size(); ++i)
      RestoreStoreWork(message.stores(i), used[i], *container_, *compiled);
    compiled->is_closed = message.is_closed();
    return compiled;
  };
  return WithContext([&] { return name_; }, restore);
}

}  // namespace mortise::host
