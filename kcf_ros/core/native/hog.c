/* Felzenszwalb's HOG: 18 signed and 9 unsigned directions and 4 texture energies a cell. */
#include "loops.h"

enum { SIGNED = 18, UNSIGNED = 9, LANES = 8 };
static const float CLIP = 0.2f, TEXTURE_GAIN = 0.2357f;
/* Keeps a flat block from dividing by zero; in squared gray levels. */
static const float ENERGY_FLOOR = 1.f;

typedef float Corners __attribute__((vector_size(16), aligned(4)));

/* Strength and direction bin of each pixel's steepest colour. Neighbours lie `width` apart. */
HELPER void gradients(const Pixel *padded, int width, int count, float *strength, int *bin) {
  SIMD for (int i = 0; i < count; i++) {
    float best = -1, dx = 0, dy = 0;
    for (int c = 0; c < 3; c++) {
      float x = level(padded[i + 1], c) - level(padded[i - 1], c);
      float y = level(padded[i + width], c) - level(padded[i - width], c);
      float square = x * x + y * y;
      dx = square > best ? x : dx;
      dy = square > best ? y : dy;
      best = square > best ? square : best;
    }
    /* The tangents of 10, 30, 50 and 70 degrees part the bins of one quadrant. */
    float x = fabsf(dx), y = fabsf(dy);
    int turn = (y > 0.176327f * x) + (y > 0.577350f * x) + (y > 1.191754f * x) + (y > 2.747477f * x);
    turn = dx < 0 ? UNSIGNED - turn : turn;
    bin[i] = dy < 0 && turn > 0 ? SIGNED - turn : turn;
    strength[i] = sqrtf(best);
  }
}

/* Each pixel votes for the four cells round it. The pixels between the same four cells share a
 * slot with a lane for each, so that a vote is one vector addition. */
HELPER void vote(const float *strength, const int *bin, int rows, int columns, Corners *slots,
                 float *cells) {
  int width = columns * HOG_CELL, length = columns * SIGNED;
  for (int band = 0; band <= rows; band++) {
    memset(slots, 0, (length + SIGNED) * sizeof(Corners));
    for (int down = 0; down < HOG_CELL; down++) {
      int y = band * HOG_CELL + down - HOG_CELL / 2;
      if (y < 0 || y >= rows * HOG_CELL) continue;
      Corners shares[HOG_CELL];
      for (int k = 0; k < HOG_CELL; k++) {
        float low = (down + 0.5f) / HOG_CELL;
        float right = ((k + HOG_CELL / 2) % HOG_CELL + 0.5f) / HOG_CELL;
        shares[k] = (Corners){(1 - low) * (1 - right), (1 - low) * right, low * (1 - right), low * right};
      }
      for (int column = 0, i = y * (width + 2); column < columns; column++)
        for (int k = 0; k < HOG_CELL; k++, i++)
          slots[(column + (k >= HOG_CELL / 2)) * SIGNED + bin[i]] += strength[i] * shares[k];
    }
    const float *before = (float *)slots, *after = (float *)(slots + SIGNED);
    float *above = cells + band * length, *below = above + length;
    SIMD for (int i = 0; i < length; i++) {
      above[i] += before[4 * i + 1] + after[4 * i];
      below[i] = before[4 * i + 3] + after[4 * i + 2];
    }
  }
}

/* One over the gradient norm of each 2 x 2 block of cells; the border's cells count twice. */
HELPER void block_gains(const float *cells, int rows, int columns, float *energy, float *gains) {
  for (int i = 0; i < rows * columns; i++) {
    const float *cell = cells + i * SIGNED;
    float sum = 0;
    for (int k = 0; k < UNSIGNED; k++) sum += (cell[k] + cell[k + UNSIGNED]) * (cell[k] + cell[k + UNSIGNED]);
    energy[i] = sum;
  }
  for (int y = 0; y <= rows; y++) {
    const float *above = energy + clamp(y - 1, 0, rows - 1) * columns;
    const float *below = energy + clamp(y, 0, rows - 1) * columns;
    for (int x = 0; x <= columns; x++) {
      int left = x - (x > 0), right = x - (x == columns);
      gains[y * (columns + 1) + x] = above[left] + above[right] + below[left] + below[right];
    }
  }
  SIMD for (int i = 0; i < (rows + 1) * (columns + 1); i++) gains[i] = 1 / sqrtf(gains[i] + ENERGY_FLOOR);
}

HELPER float clipped(float value) { return value < CLIP ? value : CLIP; }

HELPER float normalised(float votes, const float gain[4]) {
  return 0.5f * ((clipped(votes * gain[0]) + clipped(votes * gain[1])) +
                 (clipped(votes * gain[2]) + clipped(votes * gain[3])));
}

HELPER void describe_cell(const float *restrict cell, const float gain[4], float *restrict out) {
  /* Whole vectors: the last of each group overlaps the one before it. */
  SIMD for (int k = 0; k < 2 * LANES; k++) out[k] = normalised(cell[k], gain);
  SIMD for (int k = SIGNED - 4; k < SIGNED; k++) out[k] = normalised(cell[k], gain);
  SIMD for (int k = 0; k < LANES; k++) out[SIGNED + k] = normalised(cell[k] + cell[k + UNSIGNED], gain);
  out[SIGNED + LANES] = normalised(cell[LANES] + cell[LANES + UNSIGNED], gain);
  SIMD for (int block = 0; block < 4; block++) {
    float even = 0, odd = 0;
#pragma GCC unroll 9
    for (int k = 0; k < SIGNED; k += 2) {
      even += clipped(cell[k] * gain[block]);
      odd += clipped(cell[k + 1] * gain[block]);
    }
    out[SIGNED + UNSIGNED + block] = TEXTURE_GAIN * (even + odd);
  }
}

HOT int hog(const Pixel *patch, int rows, int columns, float *features, int depth) {
  int height = rows * HOG_CELL, width = columns * HOG_CELL, pitch = width + 2;
  size_t pixels = (size_t)(height + 2) * pitch, corners = (size_t)(rows + 2) * (columns + 1);
  Pixel *padded = malloc(4 * (3 * pixels + corners * (SIGNED + 2) + 4 * SIGNED * (columns + 1)));
  if (!padded) return 0;
  int *bin = (int *)(padded + pixels);
  float *strength = (float *)(bin + pixels), *cells = strength + pixels;
  float *energy = cells + corners * SIGNED, *gains = energy + corners;

  for (int y = -1; y <= height; y++) {
    Pixel *row = padded + (y + 1) * pitch;
    memcpy(row + 1, patch + clamp(y, 0, height - 1) * width, width * sizeof(Pixel));
    row[0] = row[1];
    row[width + 1] = row[width];
  }
  gradients(padded + pitch + 1, pitch, height * pitch - 2, strength, bin);
  /* The first row of cells takes the votes that fall above the patch. */
  memset(cells, 0, columns * SIGNED * sizeof(float));
  vote(strength, bin, rows, columns, (Corners *)(gains + corners), cells);
  cells += columns * SIGNED;
  block_gains(cells, rows, columns, energy, gains);
  for (int y = 0; y < rows; y++)
    for (int x = 0; x < columns; x++) {
      const float *above = gains + y * (columns + 1) + x, *below = above + columns + 1;
      const float gain[4] = {above[0], above[1], below[0], below[1]};
      describe_cell(cells + (y * columns + x) * SIGNED, gain, features + (size_t)(y * columns + x) * depth);
    }
  free(padded);
  return 1;
}
