/* Real 2-D FFTs of many channels at once, for sides whose prime factors are 2, 3 and 5.
 * Each 1-D transform runs down the first axis, so that its inner loop is long and contiguous. */
#include "loops.h"

typedef struct {
  float *re, *im;
} Planes;
typedef struct {
  float re, im;
} Number;

HELPER Number plus(Number a, Number b) { return (Number){a.re + b.re, a.im + b.im}; }
HELPER Number minus(Number a, Number b) { return (Number){a.re - b.re, a.im - b.im}; }
HELPER Number scaled(Number a, float by) { return (Number){a.re * by, a.im * by}; }
HELPER Number times_minus_i(Number a) { return (Number){a.im, -a.re}; }
HELPER Number times(Number a, Number b) {
  return (Number){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

HELPER void pair(Number middle, Number apart, Number *sum, Number *difference) {
  *sum = plus(middle, apart);
  *difference = minus(middle, apart);
}

HELPER void butterfly(int radix, Number a, Number b, Number c, Number d, Number e, Number *v,
                      Number *w, Number *x, Number *y, Number *z) {
  if (radix == 2) {
    pair(a, b, v, w);
  } else if (radix == 3) {
    *v = plus(a, plus(b, c));
    pair(minus(a, scaled(plus(b, c), 0.5f)), scaled(times_minus_i(minus(b, c)), 0.8660254f), w, x);
  } else if (radix == 4) {
    pair(plus(a, c), plus(b, d), v, x);
    pair(minus(a, c), times_minus_i(minus(b, d)), w, y);
  } else {
    const float cos1 = 0.30901699f, cos2 = -0.80901699f, sin1 = 0.95105652f, sin2 = 0.58778525f;
    Number outer = plus(b, e), inner = plus(c, d);
    Number far = times_minus_i(minus(b, e)), near = times_minus_i(minus(c, d));
    *v = plus(a, plus(outer, inner));
    pair(plus(a, plus(scaled(outer, cos1), scaled(inner, cos2))),
         plus(scaled(far, sin1), scaled(near, sin2)), w, z);
    pair(plus(a, plus(scaled(outer, cos2), scaled(inner, cos1))),
         minus(scaled(far, sin2), scaled(near, sin1)), x, y);
  }
}

HELPER Number load(Planes from, int radix, int k, size_t at) {
  return k < radix ? (Number){from.re[at], from.im[at]} : (Number){0, 0};
}
HELPER void store(Planes to, int radix, int k, size_t at, Number value) {
  if (k < radix) to.re[at] = value.re, to.im[at] = value.im;
}

/* One step of Stockham's algorithm, which needs no bit reversal. */
HELPER void pass(int radix, Planes from, Planes to, int length, size_t run) {
  int parts = length / radix;
  double turn_re = cos(2 * M_PI / length), turn_im = -sin(2 * M_PI / length), re = 1, im = 0;
  for (int p = 0; p < parts; p++) {
    Number t1 = {re, im}, t2 = times(t1, t1), t3 = times(t2, t1), t4 = times(t2, t2);
    size_t in = p * run, gap = parts * run, out = p * radix * run;
#pragma GCC ivdep
    for (size_t j = 0; j < run; j++) {
      Number v, w, x = {0, 0}, y = {0, 0}, z = {0, 0};
      butterfly(radix, load(from, radix, 0, in + j), load(from, radix, 1, in + gap + j),
                load(from, radix, 2, in + 2 * gap + j), load(from, radix, 3, in + 3 * gap + j),
                load(from, radix, 4, in + 4 * gap + j), &v, &w, &x, &y, &z);
      store(to, radix, 0, out + j, v);
      store(to, radix, 1, out + run + j, times(w, t1));
      store(to, radix, 2, out + 2 * run + j, times(x, t2));
      store(to, radix, 3, out + 3 * run + j, times(y, t3));
      store(to, radix, 4, out + 4 * run + j, times(z, t4));
    }
    double next = re * turn_re - im * turn_im;
    im = re * turn_im + im * turn_re;
    re = next;
  }
}

HELPER void swap(Planes *a, Planes *b) {
  Planes kept = *a;
  *a = *b;
  *b = kept;
}

/* Transform `run` interleaved signals. The result is in `data`, which may trade places with `spare`. */
HOT static void transform(Planes *data, Planes *spare, int length, size_t run) {
  while (length > 1) {
    int radix = length % 4 == 0 ? 4 : length % 2 == 0 ? 2 : length % 3 == 0 ? 3 : 5;
    if (radix == 4) pass(4, *data, *spare, length, run);
    else if (radix == 2) pass(2, *data, *spare, length, run);
    else if (radix == 3) pass(3, *data, *spare, length, run);
    else pass(5, *data, *spare, length, run);
    swap(data, spare);
    length /= radix;
    run *= radix;
  }
}

HELPER float *allocate(int height, int width, int depth, Planes *data, Planes *spare) {
  /* The odd number of cache lines keeps the planes out of each other's cache sets. */
  size_t size = ((size_t)(height + 1) * (width / 2 + 1) * depth / 32 + 1) * 32 + 16;
  float *memory = malloc((4 * size + 16) * sizeof(float));
  if (!memory) return NULL;
  float *aligned = memory + (-(uintptr_t)memory % 64) / sizeof(float);
  *data = (Planes){aligned, aligned + size};
  *spare = (Planes){aligned + 2 * size, aligned + 3 * size};
  return memory;
}

/* Two real rows go through one complex transform, as its real and imaginary parts. */
HELPER void forward(const float *signal, const float *window, float *spectrum, int height,
                    int width, size_t depth, Planes data, Planes spare) {
  size_t pairs = (height + 1) / 2, half = width / 2 + 1;
  if (height % 2) memset(data.im, 0, width * pairs * depth * sizeof(float));
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++) {
      float *out = (y % 2 ? data.im : data.re) + (x * pairs + y / 2) * depth;
      const float *in = signal + (y * width + x) * depth, gain = window ? window[y * width + x] : 1;
      SIMD for (size_t c = 0; c < depth; c++) out[c] = gain * in[c];
    }
  transform(&data, &spare, width, pairs * depth);
  for (size_t k = 0; k < half; k++)
    for (size_t p = 0, mirror = k ? width - k : 0; p < pairs; p++) {
      size_t a = (k * pairs + p) * depth, b = (mirror * pairs + p) * depth;
      size_t even = (2 * p * half + k) * depth, odd = even + half * depth;
      SIMD for (size_t c = 0; c < depth; c++) {
        float ar = data.re[a + c], ai = data.im[a + c], br = data.re[b + c], bi = data.im[b + c];
        spare.re[even + c] = 0.5f * (ar + br);
        spare.im[even + c] = 0.5f * (ai - bi);
        spare.re[odd + c] = 0.5f * (ai + bi);
        spare.im[odd + c] = 0.5f * (br - ar);
      }
    }
  transform(&spare, &data, height, half * depth);
  SIMD for (size_t i = 0; i < height * half * depth; i++) {
    spectrum[2 * i] = spare.re[i];
    spectrum[2 * i + 1] = spare.im[i];
  }
}

/* The inverse is the forward transform of the conjugate, conjugated. */
HELPER void inverse(const float *spectrum, float *signal, int height, int width, size_t depth,
                    Planes data, Planes spare) {
  size_t pairs = (height + 1) / 2, half = width / 2 + 1, row = half * depth;
  SIMD for (size_t i = 0; i < height * row; i++) {
    data.re[i] = spectrum[2 * i];
    data.im[i] = -spectrum[2 * i + 1];
  }
  transform(&data, &spare, height, row);
  if (height % 2) {
    memset(data.re + height * row, 0, row * sizeof(float));
    memset(data.im + height * row, 0, row * sizeof(float));
  }
  for (int x = 0; x < width; x++) {
    size_t k = (size_t)x < half ? x : width - x;
    float sign = x == 0 || 2 * x == width ? 0 : (size_t)x < half ? 1 : -1;
    for (size_t p = 0; p < pairs; p++) {
      size_t even = (2 * p * half + k) * depth, odd = even + row, out = (x * pairs + p) * depth;
      SIMD for (size_t c = 0; c < depth; c++) {
        spare.re[out + c] = data.re[even + c] - sign * data.im[odd + c];
        spare.im[out + c] = data.re[odd + c] + sign * data.im[even + c];
      }
    }
  }
  transform(&spare, &data, width, pairs * depth);
  float unit = 1.f / (height * width);
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++) {
      const float *in = (y % 2 ? spare.im : spare.re) + (x * pairs + y / 2) * depth;
      SIMD for (size_t c = 0; c < depth; c++) signal[(y * width + x) * depth + c] = unit * in[c];
    }
}

/* A constant depth of 1 removes the channel loops from the many single-channel transforms. */
HOT int rfft2(const float *signal, const float *window, float *spectrum, int height, int width,
              int depth) {
  Planes data, spare;
  float *memory = allocate(height, width, depth, &data, &spare);
  if (!memory) return 0;
  if (depth == 1) forward(signal, window, spectrum, height, width, 1, data, spare);
  else forward(signal, window, spectrum, height, width, depth, data, spare);
  free(memory);
  return 1;
}

HOT int irfft2(const float *spectrum, float *signal, int height, int width, int depth) {
  Planes data, spare;
  float *memory = allocate(height, width, depth, &data, &spare);
  if (!memory) return 0;
  if (depth == 1) inverse(spectrum, signal, height, width, 1, data, spare);
  else inverse(spectrum, signal, height, width, depth, data, spare);
  free(memory);
  return 1;
}
