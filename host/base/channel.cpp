#include "base/channel.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "mortise/bytes.hpp"

namespace mortise::host {
namespace {

// No real message is this large, so such a size means that the sender's memory is corrupt.
constexpr uint64_t kLargestMessage = uint64_t{1} << 32;

bool ShouldRetry(ssize_t result) { return result < 0 && (errno == EAGAIN || errno == EINTR); }

}  // namespace

bool Channel::Await(short event, Timeout* timeout) const {
  if (timeout == nullptr) {
    pollfd watched{descriptor(), event, 0};
    return TEMP_FAILURE_RETRY(poll(&watched, 1, -1)) > 0;
  }
  while (!timeout->has_expired()) {
    if (timeout->WaitBriefly(descriptor(), event)) return true;
  }
  return false;
}

bool Channel::PollForMessage(Timeout& timeout) const { return timeout.WaitBriefly(descriptor(), POLLIN); }

bool Channel::Send(std::string_view message, Timeout* timeout) const {
  ByteWriter framed;
  framed.PutBytes(message);
  for (std::string_view rest = framed.bytes(); !rest.empty();) {
    const ssize_t sent = send(descriptor(), rest.data(), rest.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent < 0 && !(ShouldRetry(sent) && Await(POLLOUT, timeout))) return false;
    rest.remove_prefix(std::max<ssize_t>(sent, 0));
  }
  return true;
}

bool Channel::Read(char* bytes, size_t size, Timeout* timeout) const {
  for (size_t done = 0; done < size;) {
    const ssize_t received = recv(descriptor(), bytes + done, size - done, MSG_DONTWAIT);
    if (received <= 0 && !(ShouldRetry(received) && Await(POLLIN, timeout))) return false;
    done += std::max<ssize_t>(received, 0);
  }
  return true;
}

std::optional<std::string> Channel::Receive(Timeout* timeout) const {
  uint64_t size = 0;
  if (!Read(reinterpret_cast<char*>(&size), sizeof size, timeout) || size > kLargestMessage) return std::nullopt;
  std::string message(size, 0);
  if (!Read(message.data(), size, timeout)) return std::nullopt;
  return message;
}

}  // namespace mortise::host
