#include "api/worker.hpp"

#include "api/extensions.hpp"
#include "base/worker_process.hpp"
#include "registry/isolation/served_store.hpp"

int MortiseWorkerMain(const char* job) {
  using namespace mortise::host;
  const std::string_view name = job;
  WorkerJob* serve = name == kDescribeJob ? ServeDescription : name == kStoreJob ? ServeStore : FindToolJob(name);
  if (serve == nullptr) return 2;
  // A file or a device that the plugin opens must not get the number of a closed standard stream.
  const StandardStreamsGuard guard;
  serve(ConnectToHost());
  return 0;
}
