// The operation behind the operators whose output is their input read with other strides, if sizes come at launch.
#pragma once

#include "lengths/view.hpp"
#include "operation.hpp"

namespace mortise::aicore {

// As it stands, it broadcasts the input or changes its format.
class ViewCopy : public Operation {
 public:
  ViewCopy(Node node, const Settings& settings)
      : team_(settings.threads, View(node.Output(0)).Count() * kElementWork) {}

  void Plan(const RunningParam& /*param*/) const override {}
  void Run(const KernelContext& context) const override {
    CopyView(team_, context.pool(), Source(context), View(context.Output(0)));
  }

 private:
  virtual View Source(const KernelContext& context) const { return View(context.Input(0)); }

  Team team_;
};

}  // namespace mortise::aicore
