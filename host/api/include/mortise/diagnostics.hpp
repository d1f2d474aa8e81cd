// The C++17 layer over diagnostics.h.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "mortise/diagnostics.h"
#include "mortise/mortise.hpp"

namespace mortise {

class Dump {
 public:
  Dump(const Host& host, const std::string& path) {
    MortiseDump* handle = nullptr;
    detail::Check(MortiseDumpOpen(host.get(), path.c_str(), &handle));
    handle_.reset(handle, MortiseDumpRelease);
  }

  MortiseDump* get() const { return handle_.get(); }
  std::string ReportJson() const { return detail::Report(MortiseDumpReport, handle_.get()); }
  Tensor tensor(size_t position) const {
    MortiseTensor* handle = nullptr;
    detail::Check(MortiseDumpTensor(handle_.get(), position, &handle));
    return Tensor(handle);
  }

 private:
  std::shared_ptr<MortiseDump> handle_;
};

struct CompareOptions {
  std::string store;
  std::string against;
  std::string reference;
  std::optional<double> rtol;
  std::optional<double> atol;
  size_t top_k = 0;
  std::string failure_directory;
  uint64_t seed = 0;
};

class Comparer {
 public:
  Comparer(const Session& session, const CompareOptions& options) {
    const MortiseCompareOptions plain{sizeof plain,
                                      options.store.c_str(),
                                      options.against.c_str(),
                                      options.reference.c_str(),
                                      options.rtol ? &*options.rtol : nullptr,
                                      options.atol ? &*options.atol : nullptr,
                                      options.top_k,
                                      options.failure_directory.c_str(),
                                      options.seed};
    MortiseComparer* handle = nullptr;
    detail::Check(MortiseComparerCreate(session.get(), &plain, &handle));
    handle_.reset(handle, [session](MortiseComparer* owned) { MortiseComparerRelease(owned); });
  }

  void Add(const std::vector<Tensor>& inputs) {
    detail::Check(MortiseComparerAdd(handle_.get(), detail::Handles(inputs).data(), inputs.size()));
  }
  std::string ReportJson() const { return detail::Report(MortiseComparerReport, handle_.get()); }

 private:
  std::shared_ptr<MortiseComparer> handle_;
};

}  // namespace mortise
