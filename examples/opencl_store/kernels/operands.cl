// Every kernel takes the number of elements to make, its arguments, the output and then the inputs, and each work-item makes
// one element. Tensors share buffers, so an operand is a buffer and an offset; an absent one has a null buffer.
#define OUTPUT(name) global float *name, ulong name##_offset
#define INPUT(name) global const float *name, ulong name##_offset
#define AT(name, index) name[name##_offset + (index)]

int2 BroadcastOffsets(const struct Broadcast* broadcast, int position) {
  int2 offsets = 0;
  for (int axis = 0; axis < broadcast->rank; ++axis) {
    offsets += position % broadcast->dims[axis] * (int2)(broadcast->a_strides[axis], broadcast->b_strides[axis]);
    position /= broadcast->dims[axis];
  }
  return offsets;
}
