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
