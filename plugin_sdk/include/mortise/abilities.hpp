// The optional abilities of a store: fusion, inference for custom operators, lengths at launch, and devices.
#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "mortise/abi.h"
#include "mortise/node.hpp"
#include "mortise/services.hpp"

namespace mortise {

// The graph that a store may claim groups from, with its edges.
class OfferedGraph {
 public:
  OfferedGraph(const MortiseGraph* graph, const MortiseGroupSink* sink)
      : nodes_(graph->nodes, graph->nodes + graph->node_count), claimed_(graph->node_count), sink_(sink) {
    positions_.reserve(nodes_.size());
    edges_.reserve(nodes_.size());
    for (size_t position = 0; position < nodes_.size(); ++position) {
      const Node node = nodes_[position];
      positions_[&node.abi()] = position;
      for (size_t i = 0; i < node.input_count(); ++i) {
        if (node.Input(i)) edges_[node.Input(i).id()].consumers.push_back(node);
      }
      for (size_t i = 0; i < node.output_count(); ++i) {
        if (node.Output(i)) edges_[node.Output(i).id()].producer = node;
      }
    }
  }

  // Producers first.
  const std::vector<Node>& nodes() const { return nodes_; }
  size_t PositionOf(Node node) const { return positions_.at(&node.abi()); }
  // Neither another store's nor in a group claimed so far.
  bool IsFree(Node node) const {
    return node && (node.abi().flags & MORTISE_NODE_TAKEN) == 0 && !claimed_[PositionOf(node)];
  }
  // Absent for inputs of the graph and for constants.
  Node Producer(Value value) const { return edges_.at(value.id()).producer; }
  // One entry for each use.
  const std::vector<Node>& Consumers(Value value) const { return edges_.at(value.id()).consumers; }
  // The free node that is the only use of `value`, so that fusing the two hides it. Otherwise absent.
  Node SoleConsumer(Value value) const {
    const std::vector<Node>& consumers = Consumers(value);
    return consumers.size() == 1 && !value.is_visible() && IsFree(consumers[0]) ? consumers[0] : Node();
  }

  // The members may be in any order. See MortiseGroupSink.claim.
  void Claim(const std::string& op_type, const std::vector<Node>& members) {
    std::vector<size_t> positions;
    for (const Node member : members) {
      positions.push_back(PositionOf(member));
      claimed_[positions.back()] = true;
    }
    detail::Forward(sink_->claim(sink_->context, op_type.c_str(), positions.data(), positions.size()));
  }

 private:
  struct Edge {
    Node producer;
    std::vector<Node> consumers;
  };

  std::vector<Node> nodes_;
  std::vector<bool> claimed_;
  std::unordered_map<const MortiseNode*, size_t> positions_;
  std::unordered_map<uint64_t, Edge> edges_;
  const MortiseGroupSink* sink_;
};

class Fusion {
 public:
  virtual ~Fusion() = default;
  virtual Status ClaimGroups(StoreSession& session, OfferedGraph& graph) = 0;
};

class OutputTypes {
 public:
  explicit OutputTypes(const MortiseTypeSink* sink) : sink_(sink) {}

  // A dimension may be MORTISE_UNKNOWN.
  void Set(size_t output, DataType type, Dims dims) const {
    Send(output, type, static_cast<int32_t>(dims.size()), dims.data());
  }
  void SetWithUnknownRank(size_t output, DataType type) const { Send(output, type, MORTISE_UNKNOWN, nullptr); }
  void SetLike(size_t output, Value value) const { Send(output, value.type(), value.rank(), value.dims().data()); }

 private:
  void Send(size_t output, DataType type, int32_t rank, const int64_t* dims) const {
    detail::Forward(sink_->set_output(sink_->context, output, static_cast<int32_t>(type), rank, dims));
  }

  const MortiseTypeSink* sink_;
};

class Inference {
 public:
  virtual ~Inference() = default;
  virtual Status Infer(StoreSession& session, Node node, const OutputTypes& outputs) = 0;
};

// MortiseLengthsTable gives the contract.
class LaunchLengths {
 public:
  virtual ~LaunchLengths() = default;
  virtual Status CheckLengths(StoreSession& session, Node node) = 0;
};

struct MemorySpace {
  std::string name;
  size_t alignment = 64;
  bool host_addressable = false;
  bool shared_by_sessions = false;
};

// An in-order queue of work. MortiseDeviceTable gives the contract.
class Stream {
 public:
  virtual ~Stream() = default;
  virtual Status Copy(const MortiseValue& from, const MortiseValue& to) = 0;
  virtual Status Wait(uint64_t& failed_launch) = 0;
};

class Device {
 public:
  virtual ~Device() = default;
  virtual std::vector<std::string> ListDevices() = 0;
  // The first is memory space 1.
  virtual std::vector<MemorySpace> ListMemorySpaces() = 0;
  virtual void* Allocate(StoreSession& session, int32_t memory_space, size_t size) = 0;
  virtual void Deallocate(StoreSession& session, int32_t memory_space, void* handle) noexcept = 0;
  virtual std::unique_ptr<Stream> CreateStream(StoreSession& session) = 0;
};

}  // namespace mortise
