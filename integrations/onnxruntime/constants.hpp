#pragma once

#include <map>
#include <string>

#include "part.hpp"
#include "scratch_file.hpp"

namespace mortise::ort {

// The constants of one session's graphs, each kept once.
//
// ONNX Runtime frees them once we have claimed their readers, and stores pack copies of their own. But a session needs
// the originals to compile again, as it must when a store is lost or gives back a node. So large ones go to a file.
class Constants {
 public:
  Constants(const OrtSessionOptions& session, const Log& log)
      : file_(log), session_(Ort::ConstSessionOptions(&session).Clone()) {}

  // Its name gets a number, so that the constants of all graphs can stand in the outermost.
  // Throws kUnsupported if its value cannot be had.
  Constant Add(Ort::ConstValueInfo constant);
  // Forgets those that nobody else holds.
  void DropUnused();
  // Of the file with their external data, or empty.
  std::string data_path() const { return file_.path(); }

 private:
  struct Entry {
    Constant constant;
    ScratchFile::Range stored;
  };

  bool IsReplaced(const std::string& name);

  ScratchFile file_;
  Ort::SessionOptions session_;
  std::map<std::string, bool> is_replaced_;
  std::map<std::string, Entry> by_content_;
  size_t count_ = 0;
};

}  // namespace mortise::ort
