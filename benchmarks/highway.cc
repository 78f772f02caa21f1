// A top-k of 32-bit elements on Highway's vectorised quicksort, which has no top-k call of its own.

#include <hwy/contrib/sort/vqsort.h>

#include <cstdint>
#include <vector>

// All ones in `magnitude`'s bits if the sign is set. A negative float's order needs those inverted.
static uint32_t IfNegative(uint32_t bits, uint32_t magnitude) {
  return static_cast<uint32_t>(static_cast<int32_t>(bits) >> 31) & magnitude;
}

// `magnitude` and `flip` turn an element into an unsigned key that is lowest for the best one.
extern "C" void TopK(const uint32_t* input, uint32_t* values, uint32_t* indices, size_t rows,
                     size_t n, size_t k, uint32_t magnitude, uint32_t flip, int threads) {
#pragma omp parallel for num_threads(threads) if (rows > 1)
  for (size_t row = 0; row < rows; ++row) {
    static thread_local std::vector<uint64_t> scratch;
    if (scratch.size() < n) scratch.resize(n);
    uint64_t* __restrict records = scratch.data();
    const uint32_t* __restrict x = input + row * n;
    for (size_t i = 0; i < n; ++i) {
      records[i] = uint64_t{x[i] ^ IfNegative(x[i], magnitude) ^ flip} << 32 | i;
    }
    if (n <= 128 || 4 * k > 3 * n) {
      hwy::VQSort(records, n, hwy::SortAscending());
    } else {
      hwy::VQPartialSort(records, n, k, hwy::SortAscending());
    }
    uint32_t* __restrict best = values + row * k;
    uint32_t* __restrict places = indices + row * k;
    for (size_t i = 0; i < k; ++i) {
      const uint32_t bits = static_cast<uint32_t>(records[i] >> 32) ^ flip;
      best[i] = bits ^ IfNegative(bits, magnitude);
      places[i] = static_cast<uint32_t>(records[i]);
    }
  }
}
