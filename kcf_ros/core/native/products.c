/* Sums of products over channels. NumPy would need temporary arrays or BLAS's threads for them. */
#include "loops.h"

/* Two complex numbers. */
typedef float Two __attribute__((vector_size(16), aligned(4)));

/* out = gain times the sum over channels of conj(a) * b */
HOT void correlate(const float *a, const float *b, float *out, int count, int depth, float gain) {
  if (depth == 1) {
    SIMD for (int i = 0; i < count; i++) {
      out[2 * i] = gain * (a[2 * i] * b[2 * i] + a[2 * i + 1] * b[2 * i + 1]);
      out[2 * i + 1] = gain * (a[2 * i] * b[2 * i + 1] - a[2 * i + 1] * b[2 * i]);
    }
    return;
  }
  for (int i = 0; i < count; i++, a += 2 * depth, b += 2 * depth) {
    /* Parts stay interleaved until the end, which spares most of the shuffling. */
    Two straight = {0}, crossed = {0};
    int c = 0;
#pragma GCC unroll 4
    for (; c + 2 <= depth; c += 2) {
      Two x = *(const Two *)(a + 2 * c), z = *(const Two *)(b + 2 * c);
      straight += x * z;
      crossed += x * (Two){z[1], z[0], z[3], z[2]};
    }
    float re = (straight[0] + straight[1]) + (straight[2] + straight[3]);
    float im = (crossed[0] - crossed[1]) + (crossed[2] - crossed[3]);
    if (c < depth) {
      re += a[2 * c] * b[2 * c] + a[2 * c + 1] * b[2 * c + 1];
      im += a[2 * c] * b[2 * c + 1] - a[2 * c + 1] * b[2 * c];
    }
    out[2 * i] = gain * re;
    out[2 * i + 1] = gain * im;
  }
}

/* Far below any signal. A model that decays on a blank scene stops here, short of the subnormal
 * numbers that processors are slow on. */
HELPER float flushed(float value) { return fabsf(value) < 1e-15f ? 0 : value; }

/* Move one spectrum by `rate` towards another, shifted so that (dx, dy) comes to the origin. */
HOT void blend(float *restrict model, const float *restrict added, int height, int half, int depth,
               float rate, double dx, double dy) {
  double across = M_PI * dx / (half - 1), turn_re = cos(across), turn_im = sin(across);
  for (int y = 0; y < height; y++) {
    float down = 2 * M_PI * dy * (y - height * (2 * y >= height)) / height;
    double re = rate * cosf(down), im = rate * sinf(down);
    for (int x = 0; x < half; x++, model += 2 * depth, added += 2 * depth) {
      const float along = re, turned = im;
      SIMD for (int c = 0; c < 2 * depth; c += 2) {
        model[c] = flushed((1 - rate) * model[c] + (along * added[c] - turned * added[c + 1]));
        model[c + 1] = flushed((1 - rate) * model[c + 1] + (along * added[c + 1] + turned * added[c]));
      }
      double next = re * turn_re - im * turn_im;
      im = re * turn_im + im * turn_re;
      re = next;
    }
  }
}

/* model += rate * (sample - model) */
HOT void absorb(float *model, const float *sample, int count, float rate) {
  SIMD for (int i = 0; i < count; i++) model[i] = flushed(model[i] + rate * (sample[i] - model[i]));
}

/* Keep only each frequency's phase, and give it the length `band`. */
HOT void whiten(float *spectrum, const float *band, int count, int depth) {
  for (int c = 0; c < depth; c++)
    SIMD for (int i = 0; i < count; i++) {
      float *at = spectrum + 2 * (i * depth + c);
      float gain = band[i] / (sqrtf(at[0] * at[0] + at[1] * at[1]) + 1);
      at[0] *= gain, at[1] *= gain;
    }
}

/* A signal's sum of squares from its half spectrum, by Parseval's theorem. */
HELPER double energy(const float *spectrum, int height, int half, int depth) {
  double total = 0;
  for (int y = 0, ends = 2 * depth, row = half * ends; y < height; y++, spectrum += row) {
    float twice = 0, once = 0;
#pragma omp simd reduction(+ : twice)
    for (int i = ends; i < row - ends; i++) twice += spectrum[i] * spectrum[i];
#pragma omp simd reduction(+ : once)
    for (int i = 0; i < ends; i++) once += spectrum[i] * spectrum[i] + spectrum[row - 1 - i] * spectrum[row - 1 - i];
    total += 2 * twice + once;
  }
  return total / (height * 2 * (half - 1));
}

/* exp(x) - 1 for x up to 0, in a form that vectorizes: a series at x / 32, doubled five times. */
HELPER float exp_less_one(float x) {
  float y = (x > -20 ? x : -20) / 32;
  float e = y * (1 + y / 2 * (1 + y * (1.f / 3) * (1 + y / 4 * (1 + y * 0.2f * (1 + y * (1.f / 6))))));
  for (int doubling = 0; doubling < 5; doubling++) e *= e + 2;
  return e;
}

/* The spectrum of the Gaussian kernel between x and every cyclic shift of z, which are spectra too.
 * The kernel stays close to 1; adding the 1 last keeps a float's digits for the rest. */
HOT int gaussian_kernel(const float *x, const float *z, float *out, int height, int half, int depth, float sigma) {
  int width = 2 * (half - 1), count = height * width;
  float *values = malloc(count * sizeof(float));
  correlate(x, z, out, height * half, depth, 1);
  int ok = values && irfft2(out, values, height, width, 1);
  if (ok) {
    /* A patch's correlation with itself, unshifted, is its energy. */
    float mean = x == z ? values[0] : (energy(x, height, half, depth) + energy(z, height, half, depth)) / 2;
    float gain = 2 / (sigma * sigma * count * depth);
    SIMD for (int i = 0; i < count; i++) values[i] = exp_less_one(gain * (values[i] < mean ? values[i] - mean : 0));
    ok = rfft2(values, NULL, out, height, width, 1);
    out[0] += count;
  }
  free(values);
  return ok;
}

HELPER float shared(const float *a, const float *b, int count, int chi2) {
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int i = 0; i < count; i++)
    sum += chi2 ? 2 * a[i] * b[i] / (a[i] + b[i] + 1e-12f) : a[i] < b[i] ? a[i] : b[i];
  return sum;
}

/* The intersection or chi-squared kernel between x and every cyclic shift of z. */
HOT void additive_kernel(const float *x, const float *z, float *out, int height, int width,
                         int depth, int chi2) {
  int row = width * depth;
  for (int down = 0; down < height; down++)
    for (int across = 0; across < width; across++) {
      float sum = 0;
      int cut = across * depth;
      for (int y = 0; y < height; y++) {
        const float *a = x + y * row, *b = z + (y + down) % height * row;
        sum += chi2 ? shared(a, b + cut, row - cut, 1) + shared(a + row - cut, b, cut, 1)
                    : shared(a, b + cut, row - cut, 0) + shared(a + row - cut, b, cut, 0);
      }
      out[down * width + across] = sum;
    }
}
