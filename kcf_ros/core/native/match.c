/* Normalised cross-correlation. `floor` is added to a sum of squares, so that noise stays small. */
#include "loops.h"

/* Remove the means of `count` channels and scale them together to `length`; return their norm. */
HOT float normalise(float *features, int cells, int depth, int count, float length, float floor) {
  float means[MAX_NORMALISED] = {0}, squares[MAX_NORMALISED] = {0}, total = 0;
  for (int i = 0; i < cells; i++)
    SIMD for (int c = 0; c < count; c++) means[c] += features[i * depth + c];
  for (int c = 0; c < count; c++) means[c] /= cells;
  for (int i = 0; i < cells; i++)
    SIMD for (int c = 0; c < count; c++) {
      float centred = features[i * depth + c] - means[c];
      squares[c] += centred * centred;
    }
  for (int c = 0; c < count; c++) total += squares[c];
  float gain = length / sqrtf(total + floor);
  for (int i = 0; i < cells; i++)
    SIMD for (int c = 0; c < count; c++) features[i * depth + c] = (features[i * depth + c] - means[c]) * gain;
  return sqrtf(total);
}

/* Sums over squares of a box's size. Those that run over a row's end are wrong, and never read. */
HELPER void square_sums(const float *restrict in, int width, int count, float *restrict across,
                        float *restrict out) {
  for (int i = 0; i < count + (CELLS - 1) * width; i++) {
    float sum = 0;
    for (int k = 0; k < CELLS; k++) sum += in[i + k];
    across[i] = sum;
  }
  for (int i = 0; i < count; i++) {
    float sum = 0;
    for (int k = 0; k < CELLS; k++) sum += across[i + k * width];
    out[i] = sum;
  }
}

HELPER void add_products(const float *restrict in, const float *restrict weights, int step, int count,
                         float *restrict out) {
  for (int i = 0; i < count; i++) {
    float sum = 0;
    for (int k = 0; k < CELLS; k++) sum += weights[k * step] * in[i + k];
    out[i] += sum;
  }
}

/* Wherever a pattern of zero mean fits: its correlation with the map there. The first pattern's
 * gets the mean of `bonus` under it too. */
HOT int match(const float *map, const float *bonus, int height, int width, const float *patterns,
              int number, int depth, float floor, float *out) {
  int size = height * width, count = size - (CELLS - 1) * (width + 1), length = CELLS * CELLS * depth;
  float *plane = calloc((5 + number) * (size_t)size, sizeof(float)), share = 1.f / (CELLS * CELLS);
  if (!plane) return 0;
  float *squares = plane + size, *spread = squares + size, *sums = spread + size;
  float *scratch = sums + size, *products = scratch + size;
  for (int c = 0; c < depth; c++) {
    for (int i = 0; i < size; i++) plane[i] = map[i * depth + c];
    SIMD for (int i = 0; i < size; i++) squares[i] += plane[i] * plane[i];
    for (int row = 0; row < number * CELLS; row++)
      add_products(plane + row % CELLS * width, patterns + row * CELLS * depth + c, depth, count,
                   products + row / CELLS * size);
    square_sums(plane, width, count, scratch, sums);
    SIMD for (int i = 0; i < count; i++) spread[i] -= sums[i] * sums[i] * share;
  }
  square_sums(squares, width, count, scratch, sums);
  SIMD for (int i = 0; i < count; i++) spread[i] = 1 / sqrtf(fabsf(sums[i] + spread[i]) + floor);
  square_sums(bonus, width, count, scratch, plane);
  for (int n = 0; n < number; n++, products += size, patterns += length, share = 0) {
    float energy = 1e-12f;
    for (int i = 0; i < length; i++) energy += patterns[i] * patterns[i];
    float unit = 1 / sqrtf(energy);
    for (int y = 0; y + CELLS <= height; y++, out += width - CELLS + 1)
      SIMD for (int x = 0; x <= width - CELLS; x++) {
        int i = y * width + x;
        out[x] = unit * products[i] * spread[i] + plane[i] * share;
      }
  }
  free(plane);
  return 1;
}
