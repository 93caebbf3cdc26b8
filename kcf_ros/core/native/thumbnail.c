/* The whole picture, small, and the alignment of two such. */
#include "loops.h"

enum { LARGEST_STEP = 12 };

/* The mean of each colour, the spread of green, and that along the two opponent axes. */
HELPER void tones_of(const float *colours, int count, double tones[TONES]) {
  double sums[5] = {0}, squares[5] = {0};
  for (const float *at = colours; at < colours + 3 * count; at += 3) {
    const double axes[5] = {at[0], at[1], at[2], at[2] - at[1], at[0] - (at[1] + at[2]) / 2};
    for (int k = 0; k < 5; k++) sums[k] += axes[k], squares[k] += axes[k] * axes[k];
  }
  for (int k = 0; k < 5; k++) tones[k] = sums[k] / count, squares[k] = fmax(squares[k] / count - tones[k] * tones[k], 0);
  tones[3] = sqrt(squares[1]), tones[4] = sqrt(squares[3] + squares[4]);
}

/* The picture's finest detail: the mean step to the next pixel across, and down. Steps are capped,
 * so that blur, snow and flat blocks count and strong edges do not. */
HELPER void grain_of(const Image *image, const ptrdiff_t *rows, int height, const ptrdiff_t *columns,
                     int width, ptrdiff_t green, double grain[2]) {
  int sums[2] = {0, 0}, count = 0;
  for (int y = 2; y < height; y += 6)
    for (int x = 2; x < width; x += 2, count++) {
      const uint8_t *at = image->data + rows[y] + columns[x] + green;
      sums[0] += clamp(abs(*at - at[columns[x] ? -image->column_step : 0]), 0, LARGEST_STEP);
      sums[1] += clamp(abs(*at - at[rows[y] ? -image->row_step : 0]), 0, LARGEST_STEP);
    }
  for (int k = 0; k < 2; k++) grain[k] = sums[k] / (count + 1e-9);
}

/* The whole image from 2 x 2 evenly spread samples a pixel: their sum of green, less its mean; the
 * mean colour of half of them in each block of `block` x `block` pixels; the blocks' tones; and the grain. */
HOT int thumbnail(const Image *image, float *green, int height, int width, int block, float *colours,
                  double tones[TONES]) {
  ptrdiff_t *columns = malloc(2 * (width + height + 1) * sizeof(ptrdiff_t));
  if (!columns) return 0;
  ptrdiff_t next = image->channels == 1 ? 0 : image->channel_step, *rows = columns + 2 * width;
  int blocks = (height / block) * (width / block);
  float share = 0.5f / (block * block);
  for (int x = 0; x < 2 * width; x++)
    columns[x] = (2 * x + 1) * (int64_t)image->width / (4 * width) * image->column_step;
  for (int y = 0; y < 2 * height + 2; y++)
    rows[y] = (2 * (y % (2 * height)) + 1) * (int64_t)image->height / (4 * height) * image->row_step;
  memset(colours, 0, 3 * blocks * sizeof(float));
  for (int y = 0; y < height; y++, rows += 2) {
    const uint8_t *upper = image->data + rows[0], *lower = image->data + rows[1];
    float *colour = colours + 3 * (y / block) * (width / block);
    for (int start = 0; start < width; start += block, colour += 3) {
      int blue = 0, diagonal = 0, red = 0;
      for (int x = start; x < start + block; x++) {
        ptrdiff_t left = columns[2 * x], right = columns[2 * x + 1];
        if (x % 2) __builtin_prefetch(image->data + rows[2] + left), __builtin_prefetch(image->data + rows[3] + left);
        int both = upper[left + next] + lower[right + next];
        blue += upper[left] + lower[right], diagonal += both, red += upper[left + 2 * next] + lower[right + 2 * next];
        green[y * width + x] = both + upper[right + next] + lower[left + next];
      }
      colour[0] += share * blue, colour[1] += share * diagonal, colour[2] += share * red;
    }
  }
  tones_of(colours, blocks, tones);
  grain_of(image, columns + 2 * width, 2 * height, columns, 2 * width, next, tones + 5);
  const float mean = 4 * tones[1];
  SIMD for (int i = 0; i < height * width; i++) green[i] -= mean;
  free(columns);
  return 1;
}

/* What the plane shows where the warp takes each pixel, or NaN if that is outside it. */
HOT void warp(const float *plane, int height, int width, const Warp *by, float *out) {
  const float per_x = by->gain[0], per_y = by->gain[1] / by->aspect, right = width - 1, bottom = height - 1;
  for (int y = 0; y < height; y++, out += width) {
    double u = -right / 2, v = (y - bottom / 2) * by->aspect;
    const float start_x = by->gain[0] * u - by->gain[1] * v + by->shift[0] + right / 2;
    const float start_y = (by->gain[1] * u + by->gain[0] * v + by->shift[1]) / by->aspect + bottom / 2;
    SIMD for (int x = 0; x < width; x++) {
      float at_x = start_x + x * per_x, at_y = start_y + x * per_y;
      int inside = (at_x >= 0) & (at_x <= right) & (at_y >= 0) & (at_y <= bottom);
      at_x = inside ? at_x : 0, at_y = inside ? at_y : 0;
      int column = clamp((int)at_x, 0, width - 2), row = clamp((int)at_y, 0, height - 2), at = row * width + column;
      float upper = plane[at] + (at_x - column) * (plane[at + 1] - plane[at]);
      float lower = plane[at + width] + (at_x - column) * (plane[at + width + 1] - plane[at + width]);
      out[x] = inside ? upper + (at_y - row) * (lower - upper) : NAN;
    }
  }
}

/* The weighted sums of products for one Gauss-Newton step, as a square of UNKNOWNS + 1 a side. The
 * columns are the derivatives by zoom, roll, shift across and down, contrast and offset, and then
 * the residual: `before` less the warped `after`. One as large as `outlier` has half the weight. */
HOT int alignment_sums(const float *before, const float *after, int height, int width, const Warp *by,
                       float outlier, double *sums) {
  enum { COLUMNS = UNKNOWNS + 1 };
  int size = height * width, count = (height - 2) * (width - 2);
  float *warped = malloc((size + (size_t)COLUMNS * count) * sizeof(float));
  if (!warped) return 0;
  float *columns = warped + size;
  const float aspect = by->aspect;
  warp(after, height, width, by, warped);
  for (int y = 1; y < height - 1; y++) {
    const float *a = warped + y * width, *b = before + y * width, v = (y - (height - 1) / 2.f) * aspect;
    float *out = columns + (y - 1) * (width - 2);
    SIMD for (int x = 1; x < width - 1; x++) {
      float across = (a[x + 1] - a[x - 1] + b[x + 1] - b[x - 1]) / 4, u = x - (width - 1) / 2.f;
      float down = (a[x + width] - a[x - width] + b[x + width] - b[x - width]) / (4 * aspect);
      float residual = b[x] - a[x], any = across + down + residual;
      float root = outlier / sqrtf(outlier * outlier + residual * residual);
      int inside = any == any;
      out[x - 1] = inside ? root * (across * u + down * v) : 0;
      out[count + x - 1] = inside ? root * (down * u - across * v) : 0;
      out[2 * count + x - 1] = inside ? root * across : 0;
      out[3 * count + x - 1] = inside ? root * down : 0;
      out[4 * count + x - 1] = inside ? root * (a[x] + b[x]) / 2 : 0;
      out[5 * count + x - 1] = inside ? root : 0;
      out[6 * count + x - 1] = inside ? root * residual : 0;
    }
  }
  for (int j = 0; j < COLUMNS; j++)
    for (int k = 0; k <= j; k++) {
      float sum = 0;
#pragma omp simd reduction(+ : sum)
      for (int i = 0; i < count; i++) sum += columns[j * count + i] * columns[k * count + i];
      sums[j * COLUMNS + k] = sums[k * COLUMNS + j] = sum;
    }
  free(warped);
  return 1;
}
