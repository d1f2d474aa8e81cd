kernel void Part(int count, struct PartArguments args, OUTPUT(y), INPUT(x)) {
  const int i = get_global_id(0);
  if (i < count) AT(y, i / args.length * args.row_length + args.start + i % args.length) = AT(x, i);
}
