/* Descriptors of boxes, and how alike two are. Only the part of a box that is in view counts. */
#include "loops.h"

enum { PIXELS = GRID * HOG_CELL, BAND_ROWS = CELLS * HOG_CELL / BANDS };
/* The sums of squares of edges, brightness and chroma that noise alone would reach. */
static const float FLOORS[GROUPS] = {1e-2f, 1e-3f, 1.5e-3f};
/* Gray levels between the histogram's bins of chroma. */
static const float CHROMA_STEP = 24;

HELPER float bounded(float value, float high) { return value < 0 ? 0 : value > high ? high : value; }
HELPER int group_of(int channel) { return clamp(channel - HOG_CHANNELS + 1, 0, 2); }

/* Remove each channel's mean over the box, and scale each group to unit norm there. */
HELPER void standardise(float *restrict grid, const float *restrict in_view, float *restrict norms) {
  float means[DEPTH] = {0}, squares[DEPTH] = {0}, gains[DEPTH], total = 1e-6f;
  for (int y = 1; y <= CELLS; y++)
    for (int i = y * GRID + 1; i <= y * GRID + CELLS; i++) {
      total += in_view[i];
      SIMD for (int c = 0; c < DEPTH; c++) means[c] += in_view[i] * grid[i * DEPTH + c];
    }
  SIMD for (int c = 0; c < DEPTH; c++) means[c] /= total;
  for (int i = 0; i < GRID * GRID; i++)
    SIMD for (int c = 0; c < DEPTH; c++) grid[i * DEPTH + c] = in_view[i] * (grid[i * DEPTH + c] - means[c]);
  for (int y = 1; y <= CELLS; y++)
    for (int i = y * GRID + 1; i <= y * GRID + CELLS; i++)
      SIMD for (int c = 0; c < DEPTH; c++) squares[c] += grid[i * DEPTH + c] * grid[i * DEPTH + c];
  for (int c = 0; c < DEPTH; c++) norms[group_of(c)] += squares[c];
  for (int c = 0; c < DEPTH; c++) gains[c] = 1 / sqrtf(norms[group_of(c)] + FLOORS[group_of(c)]);
  for (int group = 0; group < GROUPS; group++) norms[group] = sqrtf(norms[group] * CELLS * CELLS / total);
  for (int i = 0; i < GRID * GRID; i++)
    SIMD for (int c = 0; c < DEPTH; c++) grid[i * DEPTH + c] *= gains[c];
}

/* Each 2 x 2 pixels vote for the eight bins round their colour, most at the middle of the box.
 * A band holds the square roots of its shares. Returns the mean lightness, of which white is 1. */
HELPER float band_histograms(const Pixel *patch, const float *in_view, float *bands) {
  float lightness = 0, weights = 1e-6f;
  for (int y = HOG_CELL; y < PIXELS - HOG_CELL; y += 2)
    for (int x = HOG_CELL; x < PIXELS - HOG_CELL; x += 2) {
      const Pixel *at = patch + y * PIXELS + x;
      float mean[3], off_middle = (x + 1 - PIXELS / 2) / (CELLS * HOG_CELL / 2.f);
      for (int c = 0; c < 3; c++)
        mean[c] = (level(at[0], c) + level(at[1], c) + level(at[PIXELS], c) + level(at[PIXELS + 1], c)) / 4.f;
      float light = bounded((mean[0] + 2 * mean[1] + mean[2]) * (5 / 1020.f), 4.999f);
      float red = bounded((mean[2] - mean[1]) / CHROMA_STEP + 2, 3.999f);
      float blue = bounded((mean[0] - (mean[1] + mean[2]) / 2) / CHROMA_STEP + 2, 3.999f);
      float *bin = bands + (y - HOG_CELL) / BAND_ROWS * BAND_BINS + 25 * (int)light + 5 * (int)red + (int)blue;
      float weight = (1 - off_middle * off_middle) * in_view[y / HOG_CELL * GRID + x / HOG_CELL];
      lightness += weight * light / 5, weights += weight;
      light -= (int)light, red -= (int)red, blue -= (int)blue;
      for (int k = 0; k < 4; k++) {
        float vote = weight * (k / 2 ? light : 1 - light) * (k % 2 ? red : 1 - red);
        bin[k / 2 * 25 + k % 2 * 5] += vote * (1 - blue);
        bin[k / 2 * 25 + k % 2 * 5 + 1] += vote * blue;
      }
    }
  for (int band = 0; band < BANDS; band++, bands += BAND_BINS) {
    float total = 1e-6f;
#pragma omp simd reduction(+ : total)
    for (int i = 0; i < BAND_BINS; i++) total += bands[i];
    float unit = 1 / (BANDS * total);
    SIMD for (int i = 0; i < BAND_BINS; i++) bands[i] = sqrtf(bands[i] * unit);
  }
  return lightness / weights;
}

HELPER Region with_ring(Region box) {
  return (Region){box.x, box.y, box.width * GRID / CELLS, box.height * GRID / CELLS, box.angle};
}

/* The image may be a part of the camera's picture, whose size is `view`: `box` is in the image's
 * coordinates, and `in_view` is the same box in the picture's. */
HOT int describe(const Image *image, const Region *box, const Region *in_view, const double view[2],
                 float *descriptor) {
  const Region region = with_ring(*box), placed = with_ring(*in_view);
  Pixel patch[PIXELS * PIXELS];
  if (!sample(image, &region, patch, PIXELS, PIXELS) || !hog(patch, GRID, GRID, descriptor, DEPTH) ||
      !cell_colours(patch, GRID, GRID, HOG_CELL, descriptor, DEPTH, 3)) return 0;
  memset(descriptor + BANDS_AT, 0, (LENGTH - BANDS_AT) * sizeof(float));
  float *shares = descriptor + IN_VIEW_AT;
  shares_in_view(&placed, view, GRID, shares);
  standardise(descriptor, shares, descriptor + NORMS_AT);
  descriptor[LIGHTNESS_AT] = band_histograms(patch, shares, descriptor + BANDS_AT);
  return 1;
}

typedef float Lanes __attribute__((vector_size(16), aligned(4)));

HELPER float total_of(Lanes sum) { return (sum[0] + sum[2]) + (sum[1] + sum[3]); }

HELPER Lanes edge_products(const float *a, const float *b) {
  const Lanes *x = (const Lanes *)a, *z = (const Lanes *)b, no_brightness = {1, 1, 1, 0};
  return ((x[0] * z[0] + x[1] * z[1]) + (x[2] * z[2] + x[3] * z[3])) +
         ((x[4] * z[4] + x[5] * z[5]) + (x[6] * z[6] + x[7] * z[7] * no_brightness));
}

/* The cosines of edges, brightness and chroma; how close the bands are; the largest gap between
 * the cosines of the edges in two opposite halves of the box; and the first four in one number. */
HOT void compare(const float *known, const float *descriptor, float out[SIMILARITIES]) {
  Lanes quarters[4][3] = {0};
  float products[GROUPS + 1] = {0}, squares[GROUPS + 1] = {0};
  for (int y = 1; y <= CELLS; y++)
    for (int x = 1; x <= CELLS; x++) {
      const float *a = known + (y * GRID + x) * DEPTH, *b = descriptor + (y * GRID + x) * DEPTH;
      float share = descriptor[IN_VIEW_AT + y * GRID + x] * descriptor[IN_VIEW_AT + y * GRID + x];
      Lanes *sums = quarters[2 * (y >= GRID / 2) + (x >= GRID / 2)];
      sums[0] += edge_products(a, b), sums[1] += share * edge_products(a, a), sums[2] += edge_products(b, b);
      products[1] += a[31] * b[31], squares[1] += share * a[31] * a[31];
      products[2] += a[32] * b[32] + a[33] * b[33], squares[2] += share * (a[32] * a[32] + a[33] * a[33]);
    }
  for (int i = 0; i < 4; i++) products[0] += total_of(quarters[i][0]), squares[0] += total_of(quarters[i][1]);
  float own_squares = 0;
  for (int at = BANDS_AT; at < IN_VIEW_AT; at += BAND_BINS) {
    float both = 0, theirs = 0, own = 0;
#pragma omp simd reduction(+ : both, theirs, own)
    for (int i = at; i < at + BAND_BINS; i++)
      both += known[i] * descriptor[i], theirs += known[i] * known[i], own += descriptor[i] * descriptor[i];
    products[GROUPS] += both, squares[GROUPS] += BANDS * own * theirs, own_squares += own;
  }
  for (int group = 0; group < GROUPS; group++) out[group] = products[group] / sqrtf(squares[group] + FLOORS[group]);
  /* Histograms of different things have much in common, so this spreads their cosines over 0 to 1. */
  out[GROUPS] = -logf(1.005f - fminf(products[GROUPS] / sqrtf(squares[GROUPS] * own_squares + 1e-6f), 1)) / 4;
  out[5] = 0.45f * out[0] + 0.15f * out[1] + 0.1f * out[2] + 0.3f * out[3];

  static const int HALVES[4][2] = {{0, 2}, {1, 3}, {0, 1}, {2, 3}};
  float halves[4];
  for (int i = 0; i < 4; i++) {
    const Lanes *a = quarters[HALVES[i][0]], *b = quarters[HALVES[i][1]];
    /* The less there is of a half, the more it is taken to be like the whole. */
    float size = sqrtf(total_of(a[1] + b[1]) * total_of(a[2] + b[2])), prior = 0.05f;
    halves[i] = (total_of(a[0] + b[0]) + prior * out[0]) / (size + prior);
  }
  out[4] = fmaxf(fabsf(halves[0] - halves[1]), fabsf(halves[2] - halves[3]));
}

/* Between two neighbouring cells, the two crossed products of edges differ in step with a shift
 * (the pull), and fall short of the straight ones by the sharpness there (the stiffness). Across
 * and then down: moments 0 and 1 of the pull about the middle, and 0 to 2 of the stiffness. */
HOT void moments(const float *known, const float *descriptor, float out[MOMENTS]) {
  Lanes straight[GRID * GRID], squares = {0};
  for (int i = 0; i < GRID * GRID; i++) straight[i] = edge_products(known + i * DEPTH, descriptor + i * DEPTH);
  for (int y = 1; y <= CELLS; y++)
    for (int i = y * GRID + 1; i <= y * GRID + CELLS; i++) squares += edge_products(known + i * DEPTH, known + i * DEPTH);
  float unit = 1 / sqrtf(total_of(squares) + FLOORS[0]);
  memset(out, 0, MOMENTS * sizeof(float));
  for (int axis = 0; axis < 2; axis++, out += MOMENTS / 2)
    for (int along = 0, step = axis ? GRID : 1; along < GRID - 1; along++) {
      Lanes pulls = {0}, stiffnesses = {0};
      for (int other = 0; other < GRID; other++) {
        int i = along * step + other * (GRID + 1 - step), next = i + step;
        if (descriptor[IN_VIEW_AT + i] + descriptor[IN_VIEW_AT + next] < 1.99f) continue;
        Lanes onward = edge_products(known + i * DEPTH, descriptor + next * DEPTH);
        Lanes back = edge_products(known + next * DEPTH, descriptor + i * DEPTH);
        pulls += onward - back, stiffnesses += straight[i] + straight[next] - onward - back;
      }
      float place = along - CELLS / 2.f, pull = unit * total_of(pulls), stiffness = unit * total_of(stiffnesses);
      out[0] += pull, out[1] += place * pull;
      out[2] += stiffness, out[3] += place * stiffness, out[4] += place * place * stiffness;
    }
}
