/* The filter's two ends: from a window's patch to its spectrum, and from a response to its peak. */
#include "loops.h"

HELPER int highest(const float *values, int count) {
  float top = values[0];
#pragma omp simd reduction(max : top)
  for (int i = 0; i < count; i++) top = values[i] > top ? values[i] : top;
  for (int i = 0; i < count; i++)
    if (values[i] == top) return i;
  return 0;
}

HOT int transform_window(const Pixel *patch, const Recipe *recipe, uint16_t *bins, float *likelihood,
                         float *spectrum) {
  int cells = recipe->cells, count = cells * cells, depth = recipe->hog * HOG_CHANNELS + recipe->colours;
  float *features = malloc((size_t)count * (depth + 1) * sizeof(float));
  if (!features) return 0;
  float *taper = memcpy(features + count * depth, recipe->taper, count * sizeof(float));
  int ok = !recipe->hog || hog(patch, cells, cells, features, depth);
  ok = ok && (!recipe->colours || cell_colours(patch, cells, cells, recipe->pixels / cells, features, depth, recipe->colours));
  /* Beside HOG, which is normalised, faint chroma would count for nothing. */
  if (ok && depth == DEPTH) normalise(features + HOG_CHANNELS + 1, count, depth, 2, recipe->chroma * cells, 2e-3f * count);
  if (recipe->table) {
    int step = 1 + recipe->hog;
    paint(patch, cells * step, cells * step, step, recipe->table, step, bins, likelihood);
    /* Cells fade as they are less likely than the likeliest to be the target's. */
    float best = likelihood[highest(likelihood, count)], gain = recipe->fade / fmaxf(best, 0.3f);
    SIMD for (int i = 0; i < count; i++) taper[i] *= 1 - gain * (best - likelihood[i]);
  }
  ok = ok && rfft2(features, taper, spectrum, cells, cells, depth);
  free(features);
  return ok;
}

HELPER void multiply(const float *restrict a, const float *restrict b, float *restrict out, int side) {
  memset(out, 0, side * side * sizeof(float));
  for (int y = 0; y < side; y++)
    for (int k = 0; k < side; k++)
      if (a[y * side + k] != 0) SIMD for (int x = 0; x < side; x++) out[y * side + x] += a[y * side + k] * b[k * side + x];
}

/* The offset of the Gaussian through three values, since the label is one, and its height. */
HELPER double vertex(double before, double top, double after, double *height) {
  if (!(top > 0)) return 0;
  double left = log(fmax(before / top, 0.1)), right = log(fmax(after / top, 0.1));
  /* Rounding noise must not start a still box wandering. */
  if (left + right > -1e-5 || fabs(left - right) < 1e-3) return 0;
  double offset = 0.5 * (left - right) / (left + right);
  *height *= exp(0.25 * (right - left) * offset);
  return offset;
}

/* The highest point of a cyclic response, between cells. With `means`, two maps are weighed in:
 * means[0] likelihood means[1], and means[2] likelihood means[3]. */
HOT int find_peak(const float *response, int rows, int columns, const float *likelihood,
                  const float *means, const float weights[2], Peak *peak) {
  int count = rows * columns;
  float *maps = NULL, squares = 0;
  const float *sum = response;
  if (means) {
    if (!(maps = malloc(3 * count * sizeof(float)))) return 0;
    float *spare = maps + 2 * count;
    for (int k = 0; k < 2; k++) {
      multiply(likelihood, means + (2 * k + 1) * count, spare, rows);
      multiply(means + 2 * k * count, spare, maps + k * count, rows);
    }
    SIMD for (int i = 0; i < count; i++) spare[i] = response[i] + weights[0] * maps[i] + weights[1] * maps[count + i];
    sum = spare;
  }
#pragma omp simd reduction(+ : squares)
  for (int i = 0; i < count; i++) squares += response[i] * response[i];
  int at = highest(sum, count), y = at / columns, x = at % columns;
  const float *row = sum + y * columns;
  double height = sum[at];
  double dx = vertex(row[(x + columns - 1) % columns], sum[at], row[(x + 1) % columns], &height);
  double dy = vertex(sum[(at + count - columns) % count], sum[at], sum[(at + columns) % count], &height);
  *peak = (Peak){x - columns * (x > columns / 2) + dx, y - rows * (y > rows / 2) + dy, means ? response[at] : height,
                 sqrtf(squares / count), means ? maps[at] : 0, means ? maps[count + at] : 0};
  free(maps);
  return 1;
}
