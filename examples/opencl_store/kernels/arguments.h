// What the store tells its kernels. Both C++ and OpenCL C compile this file, and agree on int and float.
// Sizes are arguments rather than macros, so one build of the program serves every shape.
#ifndef OPENCL_STORE_ARGUMENTS_H
#define OPENCL_STORE_ARGUMENTS_H

enum { kMaxRank = 8, kSpatialAxes = 3 };

// Where two operands are, for each position of their broadcast. The innermost axis is first.
struct Broadcast {
  int rank;
  int dims[kMaxRank];
  int a_strides[kMaxRank];
  int b_strides[kMaxRank];
};

enum UnaryOp { kAbs, kErf, kExp, kHardSigmoid, kHardSwish, kLeakyRelu, kLog, kNeg, kRelu, kSigmoid, kSqrt, kTanh };

struct UnaryArguments {
  int op;
  float alpha;
  float beta;
};

enum BinaryOp { kAdd, kDiv, kMul, kPRelu, kSub };

struct BinaryArguments {
  int op;
  struct Broadcast broadcast;
};

struct ClipArguments {
  float low;  // These stand in for absent inputs.
  float high;
};

// One input of a Concat is a part of each row of the output.
struct PartArguments {
  int start;
  int length;
  int row_length;
};

struct MatrixStrides {
  int row;
  int column;
};

// y = alpha * a * b + beta * c, for each matrix of a stack.
struct ProductArguments {
  int rows;
  int columns;
  int depth;
  float alpha;
  float beta;
  struct MatrixStrides a;
  struct MatrixStrides b;
  struct MatrixStrides c;
  struct Broadcast stack;  // Counts in matrices.
};

struct WindowAxis {
  int pixels;
  int positions;
  int taps;
  int stride;
  int dilation;
  int pad_before;
  int pad_after;
};

// An image with fewer axes has leading ones of a single pixel.
struct Window {
  struct WindowAxis axes[kSpatialAxes];
};

struct ConvArguments {
  int groups;
  int group_inputs;  // Channels in each group.
  int group_outputs;
  struct Window window;
};

enum PoolOp { kMax, kMean, kMeanWithPadding };

struct PoolArguments {
  int op;
  struct Window window;
};

#endif
