#pragma once

#include <map>
#include <string>

#include "scratch_file.hpp"

namespace mortise::ort {

// The constants of one session's graphs, each kept once.
//
// ONNX Runtime frees them once we have claimed their readers, and stores pack copies of their own. But a session needs
// the originals to compile again, as it must when a store is lost or gives back a node. So large ones go to a file.
class Constants {
 public:
  explicit Constants(const Log& log) : file_(log) {}

  // The result lives as long as this does. Its name is unique among all graphs, so it can stand in the outermost.
  const onnx::TensorProto& Add(Ort::ConstValueInfo constant);
  // Of the file with their external data, or empty.
  std::string data_path() const { return file_.path(); }

 private:
  ScratchFile file_;
  std::map<std::string, onnx::TensorProto> by_content_;
};

}  // namespace mortise::ort
