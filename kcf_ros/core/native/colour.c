/* Colour as brightness and two opponent axes: red against green, and blue against both. */
#include "loops.h"

/* The last `count` of each cell's `depth` channels: brightness (white is 1), then the two axes,
 * each less its mean over the patch. */
HOT int cell_colours(const Pixel *patch, int rows, int columns, int cell, float *features,
                     int depth, int count) {
  int width = columns * cell, cells = rows * columns;
  float *planes = malloc(3 * cells * sizeof(float) + 4 * width * sizeof(uint16_t));
  if (!planes) return 0;
  float *blue = planes, *green = blue + cells, *red = green + cells;
  uint16_t(*sums)[4] = (void *)(red + cells);
  if (cell == 1)
    SIMD for (int i = 0; i < cells; i++)
      blue[i] = level(patch[i], 0), green[i] = level(patch[i], 1), red[i] = level(patch[i], 2);
  for (int y = 0; cell > 1 && y < rows; y++) {
    memset(sums, 0, width * sizeof *sums);
    for (int k = 0; k < cell; k++) {
      const uint8_t *bytes = (const uint8_t *)(patch + (y * cell + k) * width);
      SIMD for (int i = 0; i < 4 * width; i++) ((uint16_t *)sums)[i] += bytes[i];
    }
    for (int x = 0, i = y * columns; x < columns; x++, i++) {
      int b = 0, g = 0, r = 0;
      for (int k = x * cell; k < (x + 1) * cell; k++) b += sums[k][0], g += sums[k][1], r += sums[k][2];
      blue[i] = b, green[i] = g, red[i] = r;
    }
  }
  static const float AXES[3][3] = {{0.25f, 0.5f, 0.25f}, {0, -1, 1}, {1, -0.5f, -0.5f}};
  for (int axis = 0; axis < count; axis++) {
    const float b = AXES[axis][0], g = AXES[axis][1], r = AXES[axis][2];
    double total = 0;
#pragma omp simd reduction(+ : total)
    for (int i = 0; i < cells; i++) total += b * blue[i] + g * green[i] + r * red[i];
    float mean = total / cells, unit = 1.f / (255 * cell * cell), *out = features + depth - count + axis;
    for (int i = 0; i < cells; i++) out[i * depth] = (b * blue[i] + g * green[i] + r * red[i] - mean) * unit;
  }
  free(planes);
  return 1;
}

/* 16 x 16 x 16 bins. Gray lies in the middle of a bin, so a gray video's colour noise stays in it. */
HELPER int bin_of(Pixel pixel) {
  int blue = level(pixel, 0), green = level(pixel, 1), red = level(pixel, 2);
  int redness = clamp((red - green + 136) >> 4, 0, 15);
  int blueness = clamp((2 * blue - red - green + 272) >> 5, 0, 15);
  return (blue + 2 * green + red) >> 6 << 8 | redness << 4 | blueness;
}

/* The bin of every `stride`th pixel, and the mean of `table` over each cell of span x span bins. */
HOT void paint(const Pixel *patch, int rows, int columns, int stride, const float *table, int span,
               uint16_t *bins, float *cells) {
  int across = columns / span;
  float share = 1.f / (span * span);
  memset(cells, 0, rows / span * across * sizeof(float));
  for (int y = 0; y < rows; y++, bins += columns) {
    const Pixel *row = patch + (y * stride + stride / 2) * columns * stride + stride / 2;
    if (stride == 2) SIMD for (int x = 0; x < columns; x++) bins[x] = bin_of(row[2 * x]);
    else SIMD for (int x = 0; x < columns; x++) bins[x] = bin_of(row[x * stride]);
    float *out = cells + y / span * across;
    for (int k = 0; k < span; k++)
      for (int x = 0; x < across; x++) out[x] += share * table[bins[x * span + k]];
  }
}

HELPER int inside(const int edges[4], int x, int y) {
  return (x >= edges[0]) & (y >= edges[1]) & (x < edges[2]) & (y < edges[3]);
}

/* Move two histograms by `rate` towards the bins inside `inner` and those outside `outer` (left,
 * top, right and bottom). `table` becomes the first one's share of both and `rare`. */
HOT void learn_colours(const uint16_t *bins, int rows, int columns, const int inner[4],
                       const int outer[4], float rate, float rare, float *shares, float *table) {
  int totals[2] = {0, 0};
  for (int y = 0; y < rows; y++)
    for (int x = 0; x < columns; x++) {
      totals[0] += inside(inner, x, y) & inside(outer, x, y);
      totals[1] += !inside(outer, x, y);
    }
  /* Processors are slow on the subnormal numbers that decay would reach. */
  SIMD for (int i = 0; i < 2 * BINS; i++) shares[i] = (1 - rate) * shares[i] + 1e-14f;
  float within = rate / (totals[0] + !totals[0]), without = rate / (totals[1] + !totals[1]);
  for (int y = 0; y < rows; y++)
    for (int x = 0; x < columns; x++) {
      int bin = bins[y * columns + x] % BINS;
      if (!inside(outer, x, y)) shares[BINS + bin] += without;
      else if (inside(inner, x, y)) shares[bin] += within;
    }
  SIMD for (int i = 0; i < BINS; i++) table[i] = shares[i] / (shares[i] + shares[BINS + i] + rare);
}
