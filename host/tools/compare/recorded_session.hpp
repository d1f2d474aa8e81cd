#pragma once

#include <map>
#include <memory>

#include "runtime/session.hpp"

namespace mortise::host {

using Values = std::map<ValueId, Tensor>;

struct RecordedRun {
  std::vector<Tensor> outputs;
  // The user's values, and the weights that they were made from. The two differ only for a value in a loop.
  Values first;
  Values last;
};

// A session that keeps what it computes. One thread at a time may run it.
class RecordedSession {
 public:
  // `source` is the model of `base`. Both must outlive it.
  RecordedSession(Session& base, const Model& source, Settings settings, Observer::Interest interest);

  Session& session() const { return *session_; }
  RecordedRun Run(const std::vector<Tensor>& inputs) const;

 private:
  class Recorder;

  std::shared_ptr<Recorder> recorder_;
  std::unique_ptr<Session> session_;
};

// For a run that shows every one of the user's nodes: `reference` first if given, then the reference stores, and
// `last_resort` only for what they lack.
Settings ReferenceSettings(const Registry& registry, const std::string& reference, const std::string& last_resort);

}  // namespace mortise::host
