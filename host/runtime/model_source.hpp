#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "runtime/file/compiled_file.hpp"

namespace mortise::host {

// Where a session gets its model from, each time that it compiles it. Compiling lets go of the weights that stores have
// packed, so they must be read again if a store is lost or gives back a node. They then come from the very file that
// the session was opened from, and never from whatever has its name by now.
//
// Any thread may use it.
class ModelSource {
 public:
  // Returns the same model each time, or throws.
  using Loader = std::function<Model()>;

  explicit ModelSource(Loader loader) : loader_(std::move(loader)) {}
  ModelSource(const std::shared_ptr<CompiledFile>& file, bool may_recompile)
      : loader_([file] { return file->LoadSource(); }),
        obstacle_(!file->has_source() ? "its originals were stripped"
                  : may_recompile     ? nullptr
                                      : "that is turned off") {}

  // Null, or why the model cannot be compiled again.
  const char* obstacle() const { return obstacle_; }

  // The model as its file has it.
  Model Load() {
    if (obstacle_ != nullptr) Throw(Code::kFailed, "it must be compiled again, but ", obstacle_);
    const std::scoped_lock lock(mutex_);
    return loader_();
  }

 private:
  std::mutex mutex_;
  Loader loader_;
  const char* obstacle_ = nullptr;
};

}  // namespace mortise::host
