// Compiled models (.mtm). docs/compiled-models.md describes the format.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "compiler/compile.hpp"
#include "graph/model_io.hpp"
#include "graph/operator_facts.hpp"
#include "runtime/options.hpp"

namespace mortise::host {

class ContainerReader;

inline constexpr std::string_view kCompiledFileMagic = "\x89MTM\r\n\x1a\n";

struct FileContents {
  const ModelDesc& desc;
  const Options& options;
  const Model* source;                             // Null to strip it.
  std::span<const CompiledModel* const> variants;  // Compiled with Recording::kOn, and planned.
  const OperatorFacts& single_op;
  std::vector<std::string> stores_left_idle;
};

// The same contents give the same bytes. It leaves either the whole file or what was there before.
void WriteCompiledFile(const std::filesystem::path& path, const FileContents& contents);

// Every error names the file. Any thread may use it.
class CompiledFile {
 public:
  explicit CompiledFile(const std::filesystem::path& path, const Options& asked = {});
  ~CompiledFile();

  // As in HeldFile.
  void CloseDescriptor();

  const std::string& name() const { return name_; }
  const ModelDesc& desc() const { return desc_; }
  const Options& options() const { return options_; }
  // Empty unless it came from a single-op file.
  OperatorFacts single_op() const;
  // False if the ranges of its outputs were only estimated, and may not hold.
  bool has_proved_bounds() const;
  // Whether compiling it again would correct its results.
  bool has_outdated_tasks() const;

  // Those that got no work because their hardware was absent.
  std::vector<std::string> stores_left_idle() const;

  bool has_source() const;
  Model LoadSource();

  // Says which store is gone or rejects its key, if any.
  std::optional<std::string> FindStaleStore(const StoreSet& stores) const;
  // Needs no store to be stale.
  std::unique_ptr<CompiledModel> Restore(size_t variant, std::shared_ptr<const StoreSet> stores);

 private:
  std::string name_;
  std::unique_ptr<ContainerReader> container_;
  ModelDesc desc_;
  Options options_;
};

}  // namespace mortise::host
