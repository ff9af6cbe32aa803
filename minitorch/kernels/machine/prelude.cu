// What every program starts with. Each is compiled once for each dtype, with `T` standing for it.

typedef long long Long;

// The bound keeps a kernel to few enough registers for the largest block.
#define KERNEL extern "C" __global__ void __launch_bounds__(1024)

// The three loops that share out work. A launch may have fewer threads or blocks than there are things to do.
#define FOR_EACH(i, count) \
    for (Long i = (Long)blockIdx.x * blockDim.x + threadIdx.x; i < (count); i += (Long)gridDim.x * blockDim.x)
#define FOR_EACH_ROW(row, count) for (Long row = blockIdx.x; row < (count); row += gridDim.x)
#define FOR_EACH_IN_ROW(i, length) for (Long i = threadIdx.x; i < (length); i += blockDim.x)

#define INFINITE (T(1) / T(0))

// Unlike `fmax`, this passes NaN on.
__device__ T larger(T x, T y) { return x > y || x != x ? x : y; }
__device__ T sigmoid(T x) { return 1 / (1 + exp(-x)); }

// Combine a value from each thread of the block, and give all of them the result. The threads of a warp swap values
// directly. The warps then meet in shared memory.
template <class Value, class Combine> __device__ Value across_row(Value value, Combine combine) {
    __shared__ Value of_warp[32];
    for (int distance = warpSize / 2; distance; distance /= 2)
        value = combine(value, __shfl_xor_sync(~0u, value, distance));
    __syncthreads();  // an earlier call may still be reading
    if (threadIdx.x % warpSize == 0) of_warp[threadIdx.x / warpSize] = value;
    __syncthreads();
    value = of_warp[0];
    for (int warp = 1; warp < blockDim.x / warpSize; warp++) value = combine(value, of_warp[warp]);
    return value;
}

template <class Value> __device__ Value row_sum(Value value) {
    return across_row(value, [](Value x, Value y) { return x + y; });
}

__device__ T row_max(T value) {
    return across_row(value, [](T x, T y) { return larger(x, y); });
}
