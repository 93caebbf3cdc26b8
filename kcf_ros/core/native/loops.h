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
/* Of an appearance: channels a cell, groups of channels, and results of `cell_products` a cell. */
enum { DEPTH = HOG_CHANNELS + 3, GROUPS = 3, PRODUCTS = 7 };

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

int sample(const Image *image, const double region[4], Pixel *patch, int height, int width);
int thumbnail(const Image *image, float *green, int height, int width, int block, float *colours);

int hog(const Pixel *patch, int rows, int columns, float *features, int depth);
int cell_colours(const Pixel *patch, int rows, int columns, int cell, float *features, int depth,
                 int count);
void paint(const Pixel *patch, int rows, int columns, int stride, const float *table, int span,
           uint16_t *bins, float *cells);
void colour_shares(const uint16_t *bins, int rows, int columns, const int inner[4],
                   const int outer[4], float *shares);
float shared_colour(const float *a, const float *b);

/* Spectra are laid out as numpy.fft.rfft2(axes=(0, 1)) does, real and imaginary parts in turn. */
int rfft2(const float *signal, const float *window, float *spectrum, int height, int width,
          int depth);
int irfft2(const float *spectrum, float *signal, int height, int width, int depth);

void correlate(const float *a, const float *b, float *out, int count, int depth);
void blend(float *model, float keep, const float *added, const float *gain, int count, int depth);
void additive_kernel(const float *x, const float *z, float *out, int height, int width, int depth,
                     int chi2);

float normalise(float *features, int cells, int depth, int count, float length, float floor);
void standardise(float *features, int side, const float floors[GROUPS], float norms[GROUPS]);
void cell_products(const float *a, const float *b, int side, float *out);
int match(const float *map, const float *bonus, int height, int width, const float *pattern,
          int side, int depth, float floor, float *out);
