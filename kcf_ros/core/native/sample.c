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

HOT static int sample_upright(const Image *image, const double region[4], Pixel *patch, int height, int width) {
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

/* Blue and red, and then green, each have room beside them for a weight in 256ths. */
HELPER Pixel mixed(Pixel a, Pixel b, uint32_t share) {
  uint32_t outer = (a & 0xff00ff) * (256 - share) + (b & 0xff00ff) * share + 0x800080;
  uint32_t middle = (a & 0xff00) * (256 - share) + (b & 0xff00) * share + 0x8000;
  return ((outer & 0xff00ff00) | (middle & 0xff0000)) >> 8;
}

/* The upright box round the region is sampled first, which takes care of aliasing and of the
 * image's layout. The patch is then interpolated in that. */
HOT static int sample_turned(const Image *image, const Region *region, Pixel *patch, int height, int width) {
  double cosine = cos(region->angle), sine = sin(region->angle);
  double step_x = region->width / width, step_y = region->height / height;
  double across = fabs(cosine) * region->width + fabs(sine) * region->height;
  double down = fabs(sine) * region->width + fabs(cosine) * region->height;
  int most = 2 * (width + height);
  int columns = 2 + (int)fmin(across / fmax(hypot(cosine * step_x, sine * step_y), 1), most);
  int rows = 2 + (int)fmin(down / fmax(hypot(sine * step_x, cosine * step_y), 1), most);
  Pixel *upright = malloc((size_t)rows * columns * sizeof(Pixel));
  const double bounds[4] = {region->x - across / 2, region->y - down / 2, across, down};
  int ok = upright && sample_upright(image, bounds, upright, rows, columns);
  const float per_x = 256 * columns / across * step_x * cosine, per_y = 256 * rows / down * step_x * sine;
  for (int y = 0; ok && y < height; y++, patch += width) {
    double u = (1 - width) / 2.0 * step_x, v = (y + (1 - height) / 2.0) * step_y;
    const float start_x = 256 * (columns * ((u * cosine - v * sine) / across + 0.5) - 0.5);
    const float start_y = 256 * (rows * ((u * sine + v * cosine) / down + 0.5) - 0.5);
    SIMD for (int x = 0; x < width; x++) {
      int at_x = clamp((int)(start_x + x * per_x), 0, 256 * (columns - 1) - 1);
      int at_y = clamp((int)(start_y + x * per_y), 0, 256 * (rows - 1) - 1);
      int at = (at_y >> 8) * columns + (at_x >> 8);
      patch[x] = mixed(mixed(upright[at], upright[at + 1], at_x & 255),
                       mixed(upright[at + columns], upright[at + columns + 1], at_x & 255), at_y & 255);
    }
  }
  free(upright);
  return ok;
}

int sample(const Image *image, const Region *region, Pixel *patch, int height, int width) {
  if (region->angle) return sample_turned(image, region, patch, height, width);
  const double box[4] = {region->x - region->width / 2, region->y - region->height / 2, region->width, region->height};
  return sample_upright(image, box, patch, height, width);
}

HELPER float share_within(float centre, float extent, float size) {
  float start = centre - extent / 2, end = centre + extent / 2;
  float share = ((end < size ? end : size) - (start > 0 ? start : 0)) / extent;
  return share < 0 ? 0 : share > 0.999f ? 1 : share;
}

/* The share of each of a region's cells x cells that lies in a picture of this width and height. */
HOT void shares_in_view(const Region *region, const double view[2], int cells, float *shares) {
  const float cosine = cos(region->angle), sine = sin(region->angle), x = region->x, y = region->y;
  const float across = region->width / cells, down = region->height / cells, width = view[0], height = view[1];
  const float wide = fmax(hypot(cosine * across, sine * down), 1e-6), high = fmax(hypot(sine * across, cosine * down), 1e-6);
  for (int row = 0; row < cells; row++)
    SIMD for (int column = 0; column < cells; column++) {
      float u = (column + (1 - cells) / 2.f) * across, v = (row + (1 - cells) / 2.f) * down;
      shares[row * cells + column] = share_within(x + u * cosine - v * sine, wide, width) *
                                     share_within(y + u * sine + v * cosine, high, height);
    }
}
