#pragma once

#include "registry/isolation/description.hpp"

namespace mortise::host {

// An ordinary store to the rest of the host, with one stream and a memory space that the host can address. Behind it
// the real one runs in a worker, and the host never maps its library.
class ProxyStore {
 public:
  ProxyStore(LoadRequest load, DescribedStore description, const Log& log, Seconds time_limit);
  ProxyStore(const ProxyStore&) = delete;
  ProxyStore& operator=(const ProxyStore&) = delete;

  const MortiseStore& table() const { return table_; }

 private:
  void FillTable();
  void FillAbilities();

  LoadRequest load_;
  DescribedStore description_;
  const Log& log_;
  Seconds time_limit_;

  std::vector<MortiseOpInfo> ops_;
  std::vector<const MortiseOpInfo*> op_list_;
  std::vector<const char*> device_list_;
  std::vector<MortiseMemorySpace> spaces_;
  std::vector<const MortiseMemorySpace*> space_list_;
  std::vector<MortiseTarget> targets_;
  std::vector<const MortiseTarget*> target_list_;
  MortiseTargetTable target_table_{sizeof target_table_};
  MortiseFusionTable fusion_{sizeof fusion_};
  MortiseInferTable infer_{sizeof infer_};
  MortiseLengthsTable lengths_{sizeof lengths_};
  MortiseDeviceTable device_{sizeof device_};
  MortiseStore table_{sizeof table_, this};
};

}  // namespace mortise::host
