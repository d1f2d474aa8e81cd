#pragma once

#include <cstddef>

// How often this process has called operator new. The host's buffers count too, since each has a shared owner.
size_t AllocationCount();
