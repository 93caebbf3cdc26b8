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
HOT void colour_bins(const Pixel *patch, int height, int width, int stride, int64_t *bins) {
  int columns = width / stride;
  for (int y = 0; y < height / stride; y++) {
    const Pixel *row = patch + (y * stride + stride / 2) * width + stride / 2;
    for (int x = 0; x < columns; x++) {
      Pixel pixel = row[x * stride];
      int blue = level(pixel, 0), green = level(pixel, 1), red = level(pixel, 2);
      int redness = clamp((red - green + 136) >> 4, 0, 15);
      int blueness = clamp((2 * blue - red - green + 272) >> 5, 0, 15);
      bins[y * columns + x] = (blue + 2 * green + red) >> 6 << 8 | redness << 4 | blueness;
    }
  }
}
