"""Ascend's own quantisation, on numbers for which every step is exact."""

import numpy as np
from single_op import IMAGE, INTS, case, const, image, stored, whole

# These have ties, and pass both ends of int8.
QUARTERS = np.append(np.arange(-12, 12) / 4, [-1000, 1000]).astype(np.float16)
for mode, function in {"Round": np.rint, "Floor": np.floor, "Ceil": np.ceil, "Trunc": np.trunc}.items():
    Y = np.int8(function(QUARTERS * 2 - 1).clip(-128, 127))
    case("AscendQuant", [QUARTERS], [Y], scale=2.0, offset=-1.0, round_mode=mode)
case("AscendQuant", [IMAGE], [np.int8(IMAGE * 9 + 5)], scale=3.0, offset=5.0, sqrt_mode=True, dst_type=2)
# A block has 16 channels of float16, and 32 of int8.
DEEP = whole(1, 40, 2, 2, dtype=np.float16)
case("AscendQuant", [stored(DEEP, "NC1HWC0")], [stored(np.int8(DEEP * 2 + 1), "NC1HWC0")], scale=2.0, offset=1.0)

case("AscendAntiQuant", [np.int8(INTS)], [np.float32((INTS + 125) / 2)], scale=0.5, offset=125.0)
case("AscendAntiQuant", [np.int8(INTS)], [np.float16((INTS - 1) / 4)], scale=0.5, offset=-1.0, sqrt_mode=True, dtype=1)

SUMS, SCALES = np.int32(IMAGE * 40000), np.float32([1, 2, 3, 4]) / 1024
Y = np.float16(SUMS * SCALES[:, None, None])
WORDS = np.uint64(SCALES.view(np.uint32))
case("AscendDequant", [image(SUMS), np.float16(SCALES)], [image(Y)], dtype=1)
case("AscendDequant", [stored(SUMS, "NC1HWC0"), stored(WORDS, "NC1HWC0")], [stored(Y, "NC1HWC0")])
case("AscendDequant", [INTS, const(WORDS, np.uint64)], [np.float32(INTS * SCALES).clip(0)], relu_flag=True)
case("AscendDequant", [INTS, np.float16([0.5])], [np.float32(INTS / 4)], sqrt_mode=True)
