#pragma once

#include <array>
#include <exception>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "claims.hpp"
#include "options.hpp"
#include "partition.hpp"

namespace mortise::ort {

// ONNX Runtime's version, as in {1, 24, 4}.
using Release = std::array<int, 3>;

// The provider in one of ONNX Runtime's sessions. That offers it each graph, innermost first, and then has it compile
// what it claimed there.
class Provider : public OrtEp {
 public:
  // Throws if the options are wrong.
  Provider(const OrtSessionOptions& session, const ProviderOptions& options, const OrtLogger& logger, Release release);
  Provider(const Provider&) = delete;
  Provider& operator=(const Provider&) = delete;
  ~Provider() { log_.Close(); }

 private:
  void ClaimOrFailLater(Ort::ConstGraph graph, OrtEpGraphSupportInfo* answer);
  void Claim(Ort::ConstGraph graph, OrtEpGraphSupportInfo* answer);
  void LogReasons(const OfferedGraph& graph, const Claims& claims);
  Partition& AddPartition(Ort::ConstGraph graph, Ort::ConstNode fused);

  Release release_;
  Log log_;
  Engine engine_;
  Constants constants_;
  ClaimRules rules_;
  Ort::KernelRegistry kernels_;
  std::exception_ptr failure_;  // Of a claim.
  std::once_flag trimmed_;
  std::set<std::string> logged_;                 // A graph may be offered several times.
  std::map<size_t, Part> claimed_;               // In the last graph, by the lowest id of their nodes.
  std::map<std::string, Partition> partitions_;  // By the names of their fused nodes.
};

}  // namespace mortise::ort
