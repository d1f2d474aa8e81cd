"""Matrix products."""

import numpy as np
from single_op import IMAGE, case, described, image, stored, whole

A, B, C = whole(5, 7), whole(7, 3), whole(5, 3)
case("MatMul", [A, B], [A @ B])
case("MatMul", [A.T, B.T, C[0]], [A @ B + C[0]], transpose_x1=True, transpose_x2=True)
case("MatMul", [np.float16([[2048, 1]]), np.float16([[1], [1]])], [np.float32([[2049]])])
case("MatMulV2", [np.int8(A * 30), np.int8(B), np.int32(C[0]), None], [np.int32(A @ B * 30 + C[0])])
case("BatchMatMul", [whole(2, 7, 5), B], [whole(2, 7, 5).mT @ B], adj_x1=True)
case("BatchMatMulV2", [A, whole(2, 3, 7), C[0]], [A @ whole(2, 3, 7).mT + C[0]], adj_x2=True)
case("GEMM", [A, B.T, C, np.float32(2), np.float32([3])], [2 * A @ B + 3 * C], transpose_b=True)
case("Einsum", [whole(2, 7, 5), B], [whole(2, 7, 5).mT @ B], equation="bki,kj->bij")
case("FullyConnection", [A, B.T, C[0]], [A @ B + C[0]], num_output=3)
case("FullyConnection", [np.int8(A * 30), np.int8(B)], [np.int32(A @ B * 30)], num_output=3, transpose=True)
case("FullyConnection", [whole(2, 5, 7), B.T], [whole(2, 5, 7) @ B], num_output=3, axis=2)
WEIGHTS = whole(3, 4, 8, 7)
Y = np.einsum("nchw,ochw->no", IMAGE, WEIGHTS)
case("FullyConnection", [image(IMAGE, "NHWC"), image(WEIGHTS)], [Y], num_output=3)
case(
    "FullyConnection",
    [described(image(IMAGE, "NHWC").array, format="NHWC", shape=[-2]), image(WEIGHTS)],
    [Y],
    num_output=3,
)
case("FullyConnection", [stored(IMAGE, "NC1HWC0"), stored(WEIGHTS, "FRACTAL_Z")], [Y], num_output=3)
