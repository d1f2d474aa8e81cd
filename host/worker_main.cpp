// mortise-worker, which the library starts to run plugins in.
#include <unistd.h>

#include "api/worker.hpp"

// The host has its answer by now, so nothing is gained by running a plugin's static destructors.
int main(int argc, char** argv) { _exit(MortiseWorkerMain(argc == 2 ? argv[1] : "")); }
