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

/* A cell's channels are edges, brightness and two colour axes. Remove each channel's mean over
 * the inner cells, and scale each of those three groups to unit norm there. */
HOT void standardise(float *features, int side, const float floors[GROUPS], float norms[GROUPS]) {
  float means[DEPTH] = {0}, squares[DEPTH] = {0}, gains[DEPTH];
  int inner = (side - 2) * (side - 2);
  for (int y = 1; y < side - 1; y++)
    for (int x = 1; x < side - 1; x++) {
      const float *cell = features + (y * side + x) * DEPTH;
      SIMD for (int c = 0; c < DEPTH; c++) means[c] += cell[c], squares[c] += cell[c] * cell[c];
    }
  memset(norms, 0, GROUPS * sizeof(float));
  for (int c = 0; c < DEPTH; c++) {
    means[c] /= inner;
    norms[clamp(c - HOG_CHANNELS + 1, 0, 2)] += fmaxf(squares[c] - inner * means[c] * means[c], 0);
  }
  for (int c = 0; c < DEPTH; c++) {
    int group = clamp(c - HOG_CHANNELS + 1, 0, 2);
    gains[c] = 1 / sqrtf(norms[group] + floors[group]);
  }
  for (int group = 0; group < GROUPS; group++) norms[group] = sqrtf(norms[group]);
  for (int i = 0; i < side * side; i++, features += DEPTH)
    SIMD for (int c = 0; c < DEPTH; c++) features[c] = (features[c] - means[c]) * gains[c];
}

HELPER float edge_product(const float *a, const float *b) {
  typedef float Lanes __attribute__((vector_size(16), aligned(4)));
  const Lanes *x = (const Lanes *)a, *z = (const Lanes *)b, no_brightness = {1, 1, 1, 0};
  Lanes sum = ((x[0] * z[0] + x[1] * z[1]) + (x[2] * z[2] + x[3] * z[3])) +
              ((x[4] * z[4] + x[5] * z[5]) + (x[6] * z[6] + x[7] * z[7] * no_brightness));
  return (sum[0] + sum[2]) + (sum[1] + sum[3]);
}

/* For each cell, the products of a and b: in each group; then of the edges, with b and then a
 * taken from the next cell to the right, and likewise from the next cell down. */
HOT void cell_products(const float *a, const float *b, int side, float *out) {
  int row = side * DEPTH;
  for (int y = 0; y < side; y++)
    for (int x = 0; x < side; x++, a += DEPTH, b += DEPTH, out += PRODUCTS) {
      out[1] = a[31] * b[31];
      out[2] = a[32] * b[32] + a[33] * b[33];
      out[0] = edge_product(a, b);
      out[3] = x + 1 < side ? edge_product(a, b + DEPTH) : 0;
      out[4] = x + 1 < side ? edge_product(a + DEPTH, b) : 0;
      out[5] = y + 1 < side ? edge_product(a, b + row) : 0;
      out[6] = y + 1 < side ? edge_product(a + row, b) : 0;
    }
}

/* Sums over side x side squares. Those that run over a row's end are wrong, and never read. */
HELPER void square_sums(const float *restrict in, int width, int side, int count,
                        float *restrict across, float *restrict out) {
  int reach = count + (side - 1) * width;
  memcpy(across, in, reach * sizeof(float));
  for (int k = 1; k < side; k++) SIMD for (int i = 0; i < reach; i++) across[i] += in[i + k];
  memcpy(out, across, count * sizeof(float));
  for (int k = 1; k < side; k++) SIMD for (int i = 0; i < count; i++) out[i] += across[i + k * width];
}

/* Wherever a pattern of zero mean and unit norm fits: its correlation with the map there, plus
 * the mean of `bonus` under it. */
HOT int match(const float *map, const float *bonus, int height, int width, const float *pattern,
              int side, int depth, float floor, float *out) {
  int size = height * width, count = size - (side - 1) * (width + 1);
  float *plane = calloc(6 * (size_t)size, sizeof(float)), share = 1.f / (side * side);
  if (!plane) return 0;
  float *squares = plane + size, *products = squares + size, *spread = products + size;
  float *sums = spread + size, *scratch = sums + size;
  for (int c = 0; c < depth; c++) {
    for (int i = 0; i < size; i++) plane[i] = map[i * depth + c];
    SIMD for (int i = 0; i < size; i++) squares[i] += plane[i] * plane[i];
    for (int k = 0; k < side * side; k++) {
      const float weight = pattern[k * depth + c], *shifted = plane + k / side * width + k % side;
      SIMD for (int i = 0; i < count; i++) products[i] += weight * shifted[i];
    }
    square_sums(plane, width, side, count, scratch, sums);
    SIMD for (int i = 0; i < count; i++) spread[i] -= sums[i] * sums[i] * share;
  }
  square_sums(squares, width, side, count, scratch, sums);
  square_sums(bonus, width, side, count, scratch, plane);
  for (int y = 0; y + side <= height; y++, out += width - side + 1)
    SIMD for (int x = 0; x <= width - side; x++) {
      int i = y * width + x;
      out[x] = products[i] / sqrtf(fabsf(sums[i] + spread[i]) + floor) + plane[i] * share;
    }
  free(plane);
  return 1;
}
