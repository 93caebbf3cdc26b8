/* The loops as Python functions: each checks its arrays, then runs without the GIL. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "loops.h"

/* Keeps every index within an int. */
#define MAX_ITEMS (1 << 26)

enum { READ = PyBUF_C_CONTIGUOUS, WRITE = READ | PyBUF_WRITABLE, STRIDED = PyBUF_STRIDES };

/* Released when it leaves scope. */
#define ARRAY(name) __attribute__((cleanup(PyBuffer_Release))) Py_buffer name = {0}
#define REQUIRE(condition) \
  if (!(condition)) return PyErr_Format(PyExc_ValueError, "%s needs %s", __func__ + 3, #condition)
#define RUN(statement)                               \
  int ok = 1;                                        \
  Py_BEGIN_ALLOW_THREADS statement;                  \
  Py_END_ALLOW_THREADS if (!ok) return PyErr_NoMemory(); \
  Py_RETURN_NONE

static int take(PyObject *object, Py_buffer *view, const char *format, int ndim, int access) {
  if (PyObject_GetBuffer(object, view, access | PyBUF_FORMAT) < 0) return 0;
  int sound = view->ndim == ndim && !strcmp(view->format, format) && view->len > 0 &&
              (access == STRIDED || view->len / view->itemsize <= MAX_ITEMS) &&
              (uintptr_t)view->buf % (view->itemsize < 4 ? 1 : 4) == 0;
  if (!sound)
    PyErr_Format(PyExc_ValueError, "expected an aligned array of %d axes and type '%s', "
                 "neither empty nor huge", ndim, format);
  return sound;
}

static int take_image(PyObject *object, Py_buffer *view, Image *image) {
  if (!take(object, view, "B", 3, STRIDED)) return 0;
  const Py_ssize_t *shape = view->shape, *steps = view->strides;
  *image = (Image){view->buf, shape[0], shape[1], shape[2], steps[0], steps[1], steps[2]};
  int sound = (shape[2] == 1 || shape[2] == 3) && shape[0] <= MAX_ITEMS && shape[1] <= MAX_ITEMS;
  if (!sound) PyErr_SetString(PyExc_ValueError, "expected an image of one or three channels");
  return sound;
}

static int agree(const Py_buffer *a, const Py_buffer *b, int axes) {
  return !memcmp(a->shape, b->shape, axes * sizeof(Py_ssize_t));
}

static int apart(const Py_buffer *a, const Py_buffer *b) {
  return (char *)a->buf + a->len <= (char *)b->buf || (char *)b->buf + b->len <= (char *)a->buf;
}

static int smooth(Py_ssize_t length) {
  for (int factor = 2; factor <= 5; factor++)
    while (length % factor == 0) length /= factor;
  return length == 1;
}

static int is_spectrum_of(const Py_buffer *spectrum, const Py_buffer *signal) {
  return spectrum->shape[0] == signal->shape[0] && spectrum->shape[1] == signal->shape[1] / 2 + 1 &&
         spectrum->shape[2] == signal->shape[2];
}

static PyObject *py_sample(PyObject *self, PyObject *args) {
  PyObject *a, *b, *c;
  Image image;
  ARRAY(frame); ARRAY(regions); ARRAY(patches);
  if (!PyArg_ParseTuple(args, "OOO", &a, &b, &c) || !take_image(a, &frame, &image) ||
      !take(b, &regions, "d", 2, READ) || !take(c, &patches, "I", 3, WRITE)) return NULL;
  REQUIRE(regions.shape[1] == 4 && agree(&regions, &patches, 1) && apart(&regions, &patches));
  const double *region = regions.buf;
  int count = patches.shape[0], height = patches.shape[1], width = patches.shape[2];
  for (int i = 0; i < 4 * count; i++) REQUIRE(fabs(region[i]) < 1e9 && (i % 4 < 2 || region[i] > 0));
  RUN(for (int i = 0; i < count; i++)
        ok &= sample(&image, region + 4 * i, (Pixel *)patches.buf + i * height * width, height, width));
}

static PyObject *py_hog(PyObject *self, PyObject *args) {
  PyObject *a, *b;
  ARRAY(patches); ARRAY(features);
  if (!PyArg_ParseTuple(args, "OO", &a, &b) || !take(a, &patches, "I", 3, READ) ||
      !take(b, &features, "f", 4, WRITE)) return NULL;
  int rows = features.shape[1], columns = features.shape[2], depth = features.shape[3];
  REQUIRE(agree(&patches, &features, 1) && depth >= HOG_CHANNELS);
  REQUIRE(patches.shape[1] == rows * HOG_CELL && patches.shape[2] == columns * HOG_CELL);
  RUN(for (int i = 0; i < patches.shape[0]; i++)
        ok &= hog((Pixel *)patches.buf + i * rows * columns * HOG_CELL * HOG_CELL, rows, columns,
                  (float *)features.buf + i * rows * columns * depth, depth));
}

static PyObject *py_cell_colours(PyObject *self, PyObject *args) {
  PyObject *a, *b;
  int count;
  ARRAY(patches); ARRAY(features);
  if (!PyArg_ParseTuple(args, "OOi", &a, &b, &count) || !take(a, &patches, "I", 3, READ) ||
      !take(b, &features, "f", 4, WRITE)) return NULL;
  int rows = features.shape[1], columns = features.shape[2], depth = features.shape[3];
  int cell = patches.shape[1] / rows;
  REQUIRE(agree(&patches, &features, 1) && (count == 1 || count == 3) && depth >= count);
  REQUIRE(cell <= 16 && patches.shape[1] == rows * cell && patches.shape[2] == columns * cell);
  RUN(for (int i = 0; i < patches.shape[0]; i++)
        ok &= cell_colours((Pixel *)patches.buf + i * rows * columns * cell * cell, rows, columns, cell,
                           (float *)features.buf + i * rows * columns * depth, depth, count));
}

static PyObject *py_thumbnail(PyObject *self, PyObject *args) {
  PyObject *a, *b, *c;
  Image image;
  ARRAY(frame); ARRAY(green); ARRAY(colours);
  if (!PyArg_ParseTuple(args, "OOO", &a, &b, &c) || !take_image(a, &frame, &image) ||
      !take(b, &green, "f", 2, WRITE) || !take(c, &colours, "f", 3, WRITE)) return NULL;
  int height = green.shape[0], width = green.shape[1], block = height / colours.shape[0];
  REQUIRE(height == block * colours.shape[0] && width == block * colours.shape[1] && colours.shape[2] == 3);
  RUN(ok = thumbnail(&image, green.buf, height, width, block, colours.buf));
}

static PyObject *py_paint(PyObject *self, PyObject *args) {
  PyObject *a, *b, *c, *d;
  ARRAY(patch); ARRAY(table); ARRAY(bins); ARRAY(cells);
  if (!PyArg_ParseTuple(args, "OOOO", &a, &b, &c, &d) || !take(a, &patch, "I", 2, READ) ||
      !take(b, &table, "f", 1, READ) || !take(c, &bins, "H", 2, WRITE) ||
      !take(d, &cells, "f", 2, WRITE)) return NULL;
  int rows = bins.shape[0], columns = bins.shape[1];
  int stride = patch.shape[0] / rows, span = rows / cells.shape[0];
  REQUIRE(patch.shape[0] == stride * rows && patch.shape[1] == stride * columns);
  REQUIRE(rows == span * cells.shape[0] && columns == span * cells.shape[1]);
  REQUIRE(table.shape[0] == BINS && apart(&bins, &cells));
  RUN(paint(patch.buf, rows, columns, stride, table.buf, span, bins.buf, cells.buf));
}

static PyObject *py_colour_shares(PyObject *self, PyObject *args) {
  PyObject *a, *b;
  int in[4], out[4];
  ARRAY(bins); ARRAY(shares);
  if (!PyArg_ParseTuple(args, "O(iiii)(iiii)O", &a, in, in + 1, in + 2, in + 3, out, out + 1,
                        out + 2, out + 3, &b) ||
      !take(a, &bins, "H", 2, READ) || !take(b, &shares, "f", 2, WRITE)) return NULL;
  REQUIRE(shares.shape[0] == 2 && shares.shape[1] == BINS);
  RUN(colour_shares(bins.buf, bins.shape[0], bins.shape[1], in, out, shares.buf));
}

static PyObject *py_shared_colour(PyObject *self, PyObject *args) {
  PyObject *a, *b;
  ARRAY(x); ARRAY(z);
  if (!PyArg_ParseTuple(args, "OO", &a, &b) || !take(a, &x, "f", 1, READ) ||
      !take(b, &z, "f", 1, READ)) return NULL;
  REQUIRE(x.shape[0] == BINS && z.shape[0] == BINS);
  return PyFloat_FromDouble(shared_colour(x.buf, z.buf));
}

static PyObject *py_rfft2(PyObject *self, PyObject *args) {
  PyObject *a, *b, *c;
  ARRAY(signal); ARRAY(window); ARRAY(spectrum);
  if (!PyArg_ParseTuple(args, "OOO", &a, &b, &c) || !take(a, &signal, "f", 3, READ) ||
      (b != Py_None && !take(b, &window, "f", 2, READ)) || !take(c, &spectrum, "Zf", 3, WRITE))
    return NULL;
  REQUIRE(smooth(signal.shape[0]) && smooth(signal.shape[1]) && is_spectrum_of(&spectrum, &signal));
  REQUIRE(!window.buf || agree(&window, &signal, 2));
  RUN(ok = rfft2(signal.buf, window.buf, spectrum.buf, signal.shape[0], signal.shape[1], signal.shape[2]));
}

static PyObject *py_irfft2(PyObject *self, PyObject *args) {
  PyObject *a, *b;
  ARRAY(spectrum); ARRAY(signal);
  if (!PyArg_ParseTuple(args, "OO", &a, &b) || !take(a, &spectrum, "Zf", 3, READ) ||
      !take(b, &signal, "f", 3, WRITE)) return NULL;
  REQUIRE(smooth(signal.shape[0]) && smooth(signal.shape[1]) && is_spectrum_of(&spectrum, &signal));
  RUN(ok = irfft2(spectrum.buf, signal.buf, signal.shape[0], signal.shape[1], signal.shape[2]));
}

static PyObject *py_correlate(PyObject *self, PyObject *args) {
  PyObject *a, *b, *c;
  ARRAY(x); ARRAY(z); ARRAY(out);
  if (!PyArg_ParseTuple(args, "OOO", &a, &b, &c) || !take(a, &x, "Zf", 3, READ) ||
      !take(b, &z, "Zf", 3, READ) || !take(c, &out, "Zf", 3, WRITE)) return NULL;
  REQUIRE(agree(&x, &z, 3) && agree(&x, &out, 2) && out.shape[2] == 1);
  REQUIRE(apart(&x, &out) && apart(&z, &out));
  RUN(correlate(x.buf, z.buf, out.buf, x.shape[0] * x.shape[1], x.shape[2]));
}

static PyObject *py_blend(PyObject *self, PyObject *args) {
  PyObject *a, *b, *c;
  float keep;
  ARRAY(model); ARRAY(added); ARRAY(gain);
  if (!PyArg_ParseTuple(args, "OfOO", &a, &keep, &b, &c) || !take(a, &model, "Zf", 3, WRITE) ||
      !take(b, &added, "Zf", 3, READ) || !take(c, &gain, "Zf", 3, READ)) return NULL;
  REQUIRE(agree(&model, &added, 3) && agree(&model, &gain, 2) && gain.shape[2] == 1);
  REQUIRE(apart(&model, &added) && apart(&model, &gain));
  RUN(blend(model.buf, keep, added.buf, gain.buf, model.shape[0] * model.shape[1], model.shape[2]));
}

static PyObject *py_additive_kernel(PyObject *self, PyObject *args) {
  PyObject *a, *b, *c;
  int chi2;
  ARRAY(x); ARRAY(z); ARRAY(out);
  if (!PyArg_ParseTuple(args, "OOOp", &a, &b, &c, &chi2) || !take(a, &x, "f", 3, READ) ||
      !take(b, &z, "f", 3, READ) || !take(c, &out, "f", 3, WRITE)) return NULL;
  REQUIRE(agree(&x, &z, 3) && agree(&x, &out, 2) && out.shape[2] == 1);
  RUN(additive_kernel(x.buf, z.buf, out.buf, x.shape[0], x.shape[1], x.shape[2], chi2));
}

static PyObject *py_normalise(PyObject *self, PyObject *args) {
  PyObject *a;
  int start, stop;
  float length, floor, found;
  ARRAY(features);
  if (!PyArg_ParseTuple(args, "Oiiff", &a, &start, &stop, &length, &floor) ||
      !take(a, &features, "f", 3, WRITE)) return NULL;
  int cells = features.shape[0] * features.shape[1], depth = features.shape[2];
  REQUIRE(0 <= start && start < stop && stop <= depth && stop - start <= MAX_NORMALISED && floor > 0);
  Py_BEGIN_ALLOW_THREADS
  found = normalise((float *)features.buf + start, cells, depth, stop - start, length, floor);
  Py_END_ALLOW_THREADS
  return PyFloat_FromDouble(found);
}

static PyObject *py_standardise(PyObject *self, PyObject *args) {
  PyObject *a, *b;
  float floors[GROUPS];
  ARRAY(grids); ARRAY(norms);
  if (!PyArg_ParseTuple(args, "O(fff)O", &a, floors, floors + 1, floors + 2, &b) ||
      !take(a, &grids, "f", 4, WRITE) || !take(b, &norms, "f", 2, WRITE)) return NULL;
  int side = grids.shape[1];
  REQUIRE(side > 2 && grids.shape[2] == side && grids.shape[3] == DEPTH);
  REQUIRE(agree(&grids, &norms, 1) && norms.shape[1] == GROUPS);
  RUN(for (int i = 0; i < grids.shape[0]; i++)
        standardise((float *)grids.buf + i * side * side * DEPTH, side, floors, (float *)norms.buf + i * GROUPS));
}

static PyObject *py_cell_products(PyObject *self, PyObject *args) {
  PyObject *a, *b, *c;
  ARRAY(grids); ARRAY(grid); ARRAY(out);
  if (!PyArg_ParseTuple(args, "OOO", &a, &b, &c) || !take(a, &grids, "f", 4, READ) ||
      !take(b, &grid, "f", 3, READ) || !take(c, &out, "f", 2, WRITE)) return NULL;
  int side = grid.shape[0], cells = side * side;
  REQUIRE(grid.shape[1] == side && grid.shape[2] == DEPTH);
  REQUIRE(grids.shape[1] == side && grids.shape[2] == side && grids.shape[3] == DEPTH);
  REQUIRE(agree(&grids, &out, 1) && out.shape[1] == cells * PRODUCTS);
  RUN(for (int i = 0; i < grids.shape[0]; i++)
        cell_products((float *)grids.buf + i * cells * DEPTH, grid.buf, side, (float *)out.buf + i * cells * PRODUCTS));
}

static PyObject *py_match(PyObject *self, PyObject *args) {
  PyObject *a, *b, *c, *d;
  float floor;
  ARRAY(map); ARRAY(bonus); ARRAY(pattern); ARRAY(out);
  if (!PyArg_ParseTuple(args, "OOOfO", &a, &b, &c, &floor, &d) || !take(a, &map, "f", 3, READ) ||
      !take(b, &bonus, "f", 2, READ) || !take(c, &pattern, "f", 3, READ) ||
      !take(d, &out, "f", 2, WRITE)) return NULL;
  int side = pattern.shape[0];
  REQUIRE(agree(&map, &bonus, 2) && pattern.shape[1] == side && pattern.shape[2] == map.shape[2]);
  REQUIRE(out.shape[0] == map.shape[0] - side + 1 && out.shape[1] == map.shape[1] - side + 1);
  RUN(ok = match(map.buf, bonus.buf, map.shape[0], map.shape[1], pattern.buf, side, map.shape[2],
                 floor, out.buf));
}

#define METHOD(name) {#name, py_##name, METH_VARARGS, NULL}
static PyMethodDef methods[] = {
    METHOD(sample), METHOD(hog), METHOD(cell_colours), METHOD(thumbnail), METHOD(rfft2),
    METHOD(irfft2), METHOD(correlate), METHOD(blend), METHOD(additive_kernel), METHOD(normalise),
    METHOD(paint), METHOD(colour_shares), METHOD(shared_colour), METHOD(standardise),
    METHOD(cell_products), METHOD(match), {0}};
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "_native", .m_methods = methods};

PyMODINIT_FUNC PyInit__native(void) { return PyModule_Create(&module); }
