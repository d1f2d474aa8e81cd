#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/descriptor.hpp"
#include "base/timeout.hpp"

namespace mortise::host {

// Whole messages to and from another process. One thread at a time may send, and one receive.
class Channel {
 public:
  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

  int descriptor() const { return socket_.get(); }
  // These give up when the other side is gone, or when they have used up `timeout`.
  bool Send(std::string_view message, Timeout* timeout = nullptr) const;
  std::optional<std::string> Receive(Timeout* timeout = nullptr) const;

  // Waits only briefly. Returns whether Receive has something to go on, which may be that the other side is gone.
  bool PollForMessage(Timeout& timeout) const;

 private:
  bool Await(short event, Timeout* timeout) const;
  bool Read(char* bytes, size_t size, Timeout* timeout) const;

  Descriptor socket_;
};

}  // namespace mortise::host
