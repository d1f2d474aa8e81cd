// `ulimit -f`. Linux enforces it with SIGXFSZ, which ends the process, and the library may not install a handler.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <string>

namespace mortise::host {

// write(2) and ftruncate(2), except that going past the limit only fails with EFBIG.
ssize_t WriteWithoutSignal(int descriptor, const void* bytes, size_t size);
int ResizeWithoutSignal(int descriptor, off_t size);

// The words for an errno. Those for EFBIG name the limit, if there is one.
std::string DescribeFileError(int error);

}  // namespace mortise::host
