/* Resample a region of an image to a patch, repeating the image's border. */
#include "loops.h"

/* The cap keeps a patch's cost bounded however large its region is. */
enum { MAX_TAPS = 4 };
enum { AHEAD = 4 };

typedef float Colour __attribute__((vector_size(16), aligned(4)));
typedef struct {
  int at[MAX_TAPS];
  float weight[MAX_TAPS];
} Taps;

HELPER int tap_count(double step) { return step <= 1 ? 2 : step <= 2 ? 3 : MAX_TAPS; }

/* The mean over an output pixel's footprint: exact while the taps reach, else evenly spread. */
HELPER Taps taps_at(double centre, double step, int size) {
  Taps taps;
  double span = step > 1 ? step : 1, start = centre - span / 2, first = floor(start);
  float before = (float)(start - first), covered = 0, share = 1 / (float)span;
  int exact = span <= MAX_TAPS - 1;
  for (int k = 0; k < MAX_TAPS; k++) {
    float reach = (k + 1 - before) * share;
    reach = reach < 1 ? reach : 1;
    taps.weight[k] = exact ? reach - covered : 1.f / MAX_TAPS;
    covered = reach;
    double at = exact ? first + k : start + span * (k + 0.5) / MAX_TAPS;
    taps.at[k] = at < 0 ? 0 : at >= size ? size - 1 : (int)at;
  }
  return taps;
}

/* Weights in 256ths let the sum run in 16-bit lanes. */
HELPER void mix_rows(const uint8_t *first, ptrdiff_t row_step, const Taps *taps, int count,
                     ptrdiff_t in_step, float *restrict out, int out_step, int length) {
  const uint8_t *rows[MAX_TAPS];
  uint16_t weights[MAX_TAPS], given = 0;
  float total = 0;
  for (int k = 0; k < count; k++) {
    rows[k] = first + taps->at[k] * row_step;
    total += taps->weight[k];
    weights[k] = (uint16_t)(total * 256 + 0.5f) - given;
    given += weights[k];
  }
  for (int i = 0; i < length; i++) {
    uint16_t sum = 0;
    for (int k = 0; k < count; k++) sum += weights[k] * rows[k][i * in_step];
    out[i * out_step] = sum;
  }
}

/* A new frame is not in the cache, and rows lie too far apart for the processor to guess them. */
HELPER void prefetch(const uint8_t *first, ptrdiff_t row_step, const Taps *taps, int count, int length) {
  for (int k = 0; k < count; k++)
    for (int i = 0; i < length; i += 64) __builtin_prefetch(first + taps->at[k] * row_step + i);
}

HELPER void mix_columns(const float *row, const Taps *taps, int count, Colour *out, int width) {
  for (int x = 0; x < width; x++) {
    Colour sum = {0.5f, 0.5f, 0.5f, 0.5f};
    for (int k = 0; k < count; k++) sum += taps[x].weight[k] * *(const Colour *)(row + taps[x].at[k]);
    out[x] = sum;
  }
}

HOT int sample(const Image *image, const double region[4], Pixel *patch, int height, int width) {
  double step_x = region[2] / width, step_y = region[3] / height;
  int across = tap_count(step_x), down = tap_count(step_y), gray = image->channels == 1;
  int left = taps_at(region[0] + step_x / 2, step_x, image->width).at[0];
  int right = taps_at(region[0] + step_x * (width - 0.5), step_x, image->width).at[MAX_TAPS - 1];
  int span = right - left + 1;

  /* Packed pixels are mixed as one run of bytes, in whichever order their colours lie. */
  int packed = image->column_step >= image->channels && image->column_step <= 4 &&
               (gray || labs(image->channel_step) == 1);
  int reversed = packed && !gray && image->channel_step < 0;
  int pitch = packed ? (int)image->column_step : image->channels;
  int length = (span - 1) * pitch + image->channels;
  const uint8_t *first = image->data + left * image->column_step - 2 * reversed;

  Taps *columns = malloc((width + height) * sizeof(Taps) + width * sizeof(Colour) +
                         (length + 3) * sizeof(float));
  if (!columns) return 0;
  Taps *rows = columns + width;
  Colour *line = (Colour *)(rows + height);
  float *row = (float *)(line + width);
  memset(row + length, 0, 3 * sizeof(float));
  for (int x = 0; x < width; x++) {
    columns[x] = taps_at(region[0] + step_x * (x + 0.5), step_x, image->width);
    for (int k = 0; k < MAX_TAPS; k++) {
      columns[x].at[k] = (clamp(columns[x].at[k], left, right) - left) * pitch;
      columns[x].weight[k] /= 256;
    }
  }

  for (int y = 0; y < height; y++)
    rows[y] = taps_at(region[1] + step_y * (y + 0.5), step_y, image->height);

  for (int y = 0; y < height; y++) {
    Taps taps = rows[y];
    if (packed && y + AHEAD < height) prefetch(first, image->row_step, rows + y + AHEAD, down, length);
    if (!packed)
      for (int c = 0; c < image->channels; c++)
        mix_rows(first + c * image->channel_step, image->row_step, &taps, MAX_TAPS,
                 image->column_step, row + c, pitch, span);
    else if (down == 2) mix_rows(first, image->row_step, &taps, 2, 1, row, 1, length);
    else if (down == 3) mix_rows(first, image->row_step, &taps, 3, 1, row, 1, length);
    else mix_rows(first, image->row_step, &taps, MAX_TAPS, 1, row, 1, length);

    if (across == 2) mix_columns(row, columns, 2, line, width);
    else if (across == 3) mix_columns(row, columns, 3, line, width);
    else mix_columns(row, columns, MAX_TAPS, line, width);

    Pixel *out = patch + (size_t)y * width;
    SIMD for (int i = 0; i < 4 * width; i++) ((uint8_t *)out)[i] = (int)((float *)line)[i];
    if (gray)
      for (int x = 0; x < width; x++) out[x] = level(out[x], 0) * 0x010101;
    else if (reversed)
      for (int x = 0; x < width; x++) out[x] = __builtin_bswap32(out[x]) >> 8;
    else
      for (int x = 0; x < width; x++) out[x] &= 0xffffff;
  }
  free(columns);
  return 1;
}

/* The mean of each colour, the spread of green, and that along the two opponent axes. */
HELPER void tones_of(const float *colours, int count, double tones[5]) {
  double sums[5] = {0}, squares[5] = {0};
  for (const float *at = colours; at < colours + 3 * count; at += 3) {
    const double axes[5] = {at[0], at[1], at[2], at[2] - at[1], at[0] - (at[1] + at[2]) / 2};
    for (int k = 0; k < 5; k++) sums[k] += axes[k], squares[k] += axes[k] * axes[k];
  }
  for (int k = 0; k < 5; k++) tones[k] = sums[k] / count, squares[k] = fmax(squares[k] / count - tones[k] * tones[k], 0);
  tones[3] = sqrt(squares[1]), tones[4] = sqrt(squares[3] + squares[4]);
}

/* The whole image from 2 x 2 evenly spread samples a pixel: their sum of green, less its mean; the
 * mean colour of half of them in each block of `block` x `block` pixels; and the blocks' tones. */
HOT int thumbnail(const Image *image, float *green, int height, int width, int block, float *colours,
                  double tones[5]) {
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
  const float mean = 4 * tones[1];
  SIMD for (int i = 0; i < height * width; i++) green[i] -= mean;
  free(columns);
  return 1;
}
