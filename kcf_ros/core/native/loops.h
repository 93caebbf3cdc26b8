/* The hot loops. They keep no state and know nothing of Python; module.c checks their arguments.
 * Those that return int give 0 when they run out of memory. */
#pragma once

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* One source for every processor: the loader picks the AVX2 copy where it can run, and NEON is
 * part of every aarch64. A helper must be inlined to be compiled for its caller's processor. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(KCF_PLAIN)
#define HOT __attribute__((target_clones("avx2", "default")))
#else
#define HOT
#endif
#define HELPER static inline __attribute__((always_inline))
#define SIMD _Pragma("omp simd")

enum { HOG_CELL = 4, HOG_CHANNELS = 31, MAX_NORMALISED = 64, BINS = 4096 };
/* A descriptor is a grid of cells with DEPTH channels, whose outer ring lies outside the box; a
 * colour histogram for each band of the box; each cell's share in view; the norms of the grid's
 * three groups of channels: edges, brightness and chroma; and the box's mean lightness. */
enum { GRID = 8, CELLS = GRID - 2 };
enum { DEPTH = HOG_CHANNELS + 3, GROUPS = 3, BANDS = 4, BAND_BINS = 6 * 5 * 5 };
enum { BANDS_AT = GRID * GRID * DEPTH, IN_VIEW_AT = BANDS_AT + BANDS * BAND_BINS };
enum { NORMS_AT = IN_VIEW_AT + GRID * GRID, LIGHTNESS_AT = NORMS_AT + GROUPS };
enum { LENGTH = NORMS_AT + 8, SIMILARITIES = 6, MOMENTS = 10, TONES = 7, UNKNOWNS = 6 };

/* A patch's pixel holds blue, green and red in its three low bytes. */
typedef uint32_t Pixel;
HELPER int level(Pixel pixel, int colour) { return (pixel >> 8 * colour) & 255; }
HELPER int clamp(int value, int low, int high) {
  return value < low ? low : value > high ? high : value;
}

typedef struct {
  const uint8_t *data;
  int height, width, channels;
  ptrdiff_t row_step, column_step, channel_step;
} Image;

/* A rectangle with its centre at (x, y), turned clockwise by `angle`. */
typedef struct {
  double x, y, width, height, angle;
} Region;

int sample(const Image *image, const Region *region, Pixel *patch, int height, int width);
void shares_in_view(const Region *region, const double view[2], int cells, float *shares);

/* Takes the point z, a complex number of pixels from a plane's middle, to gain z + shift. A pixel
 * is `aspect` times as high as it is wide, and lengths are in widths. */
typedef struct {
  double gain[2], shift[2], aspect;
} Warp;

int thumbnail(const Image *image, float *green, int height, int width, int block, float *colours,
              double tones[TONES]);
void warp(const float *plane, int height, int width, const Warp *by, float *out);
int alignment_sums(const float *before, const float *after, int height, int width, const Warp *by,
                   float outlier, double *sums);

int hog(const Pixel *patch, int rows, int columns, float *features, int depth);
int cell_colours(const Pixel *patch, int rows, int columns, int cell, float *features, int depth,
                 int count);
void paint(const Pixel *patch, int rows, int columns, int stride, const float *table, int span,
           uint16_t *bins, float *cells);
void learn_colours(const uint16_t *bins, int rows, int columns, const int inner[4],
                   const int outer[4], float rate, float rare, float *shares, float *table);

/* Spectra are laid out as numpy.fft.rfft2(axes=(0, 1)) does, real and imaginary parts in turn. */
int rfft2(const float *signal, const float *window, float *spectrum, int height, int width,
          int depth);
int irfft2(const float *spectrum, float *signal, int height, int width, int depth);

void correlate(const float *a, const float *b, float *out, int count, int depth, float gain);
void blend(float *model, const float *added, int height, int half, int depth, float rate, double dx,
           double dy);
void absorb(float *model, const float *sample, int count, float rate);
void whiten(float *spectrum, const float *band, int count, int depth);
int gaussian_kernel(const float *x, const float *z, float *out, int height, int half, int depth, float sigma);
void additive_kernel(const float *x, const float *z, float *out, int height, int width, int depth,
                     int chi2);

float normalise(float *features, int cells, int depth, int count, float length, float floor);
int match(const float *map, const float *bonus, int height, int width, const float *patterns,
          int number, int depth, float floor, float *out);

int describe(const Image *image, const Region *box, const Region *in_view, const double view[2],
             float *descriptor);
void compare(const float *known, const float *descriptor, float out[SIMILARITIES]);
void moments(const float *known, const float *descriptor, float out[MOMENTS]);

/* Which features a window has. `table` is NULL without a colour model. */
typedef struct {
  int pixels, cells, hog, colours;
  const float *taper, *table;
  float chroma, fade;
} Recipe;
typedef struct {
  double dx, dy, height, rms, inside, ring;
} Peak;

int transform_window(const Pixel *patch, const Recipe *recipe, uint16_t *bins, float *likelihood,
                     float *spectrum);
int find_peak(const float *response, int rows, int columns, const float *likelihood,
              const float *means, const float weights[2], Peak *peak);
