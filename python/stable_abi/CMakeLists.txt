# The module alone, against a finished build of Mortise. A CMake project can serve only one Python, so the target
# mortise_python_abi3 builds this one for a second.
cmake_minimum_required(VERSION 3.28)
project(MortiseStableAbi LANGUAGES CXX)

find_package(Mortise REQUIRED CONFIG)
include(../../cmake/CompileByFolder.cmake)
include(../Module.cmake)
