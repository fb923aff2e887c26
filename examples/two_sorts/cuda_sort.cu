/* An ordinary CUDA function that takes a host pointer. */
#include "sorts.h"

#include <cub/device/device_radix_sort.cuh>

bool cuda_sort(uint32_t *keys, size_t n)
{
    const size_t bytes = n * sizeof *keys;
    size_t scratch_bytes = 0;
    uint32_t *memory = nullptr; /* the keys, the sorted keys, and scratch */
    const bool is_sorted =
        !cub::DeviceRadixSort::SortKeys(nullptr, scratch_bytes, memory, memory, n) &&
        !cudaMalloc(&memory, 2 * bytes + scratch_bytes) &&
        !cudaMemcpy(memory, keys, bytes, cudaMemcpyHostToDevice) &&
        !cub::DeviceRadixSort::SortKeys(memory + 2 * n, scratch_bytes, memory, memory + n, n) &&
        !cudaMemcpy(keys, memory + n, bytes, cudaMemcpyDeviceToHost);
    cudaFree(memory);
    return is_sorted;
}
