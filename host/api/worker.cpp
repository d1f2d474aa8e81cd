#include "api/worker.hpp"

#include "base/worker_process.hpp"
#include "diagnostics/check/supervisor.hpp"
#include "registry/isolation/served_store.hpp"

int MortiseWorkerMain(const char* job) {
  using namespace mortise::host;
  const std::map<std::string_view, void (*)(const Channel&)> jobs{
      {kCheckJob, ServeChecks}, {kDescribeJob, ServeDescription}, {kStoreJob, ServeStore}};
  if (!jobs.contains(job)) return 2;
  // For the files and devices that a plugin opens.
  const StandardStreamsGuard guard;
  jobs.at(job)(ConnectToHost());
  return 0;
}
