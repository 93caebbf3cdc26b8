/* The loops as Python functions: each checks its arrays, then runs without the GIL. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "loops.h"

/* Keeps every index within an int. */
#define MAX_ITEMS (1 << 26)
#define MAX_BOXES 512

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
              view->len / view->itemsize <= MAX_ITEMS &&
              (uintptr_t)view->buf % (view->itemsize < 4 ? 1 : 4) == 0;
  if (!sound)
    PyErr_Format(PyExc_ValueError, "expected an aligned array of %d axes and type '%s', "
                 "neither empty nor huge", ndim, format);
  return sound;
}

/* Gray or BGR bytes of any strides, or a patch. */
static int take_image(PyObject *object, Py_buffer *view, Image *image) {
  if (PyObject_GetBuffer(object, view, STRIDED | PyBUF_FORMAT) < 0) return 0;
  const Py_ssize_t *shape = view->shape, *steps = view->strides;
  int patch = view->ndim == 2 && !strcmp(view->format, "I"), deep = view->ndim == 3;
  int sound = (patch || ((view->ndim == 2 || deep) && !strcmp(view->format, "B"))) && view->len > 0 &&
              (!deep || shape[2] == 1 || shape[2] == 3) && shape[0] <= MAX_ITEMS && shape[1] <= MAX_ITEMS;
  if (!sound) PyErr_SetString(PyExc_ValueError, "expected an image of one or three channels");
  else *image = (Image){view->buf, shape[0], shape[1], deep ? shape[2] : patch ? 3 : 1, steps[0], steps[1], deep ? steps[2] : 1};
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

/* A pose: its centre as a complex number, its width, its height and its angle. */
static int take_region(PyObject *object, Region *region) {
  Py_complex centre;
  if (!PyArg_Parse(object, "(Dddd)", &centre, &region->width, &region->height, &region->angle)) return 0;
  region->x = centre.real, region->y = centre.imag;
  int sound = fabs(region->x) + fabs(region->y) + region->width + region->height + fabs(region->angle) < 1e9 &&
              region->width > 1e-6 && region->height > 1e-6;
  if (!sound) PyErr_SetString(PyExc_ValueError, "expected a region of finite place and positive size");
  return sound;
}

/* A list of poses, one for each row of `rows`. */
static int take_regions(PyObject *list, const Py_buffer *rows, Region regions[MAX_BOXES]) {
  int sound = PyList_GET_SIZE(list) == rows->shape[0] && rows->shape[0] <= MAX_BOXES;
  if (!sound) PyErr_SetString(PyExc_ValueError, "expected one region for each row, and not too many");
  for (int i = 0; sound && i < rows->shape[0]; i++) {
    PyObject *item = PyList_GetItem(list, i);
    sound = item && take_region(item, regions + i);
  }
  return sound;
}

static PyObject *py_sample(PyObject *self, PyObject *args) {
  PyObject *a, *b, *c;
  Image image;
  Region regions[MAX_BOXES];
  ARRAY(frame); ARRAY(patches);
  if (!PyArg_ParseTuple(args, "OO!O", &a, &PyList_Type, &b, &c) || !take_image(a, &frame, &image) ||
      !take(c, &patches, "I", 3, WRITE) || !take_regions(b, &patches, regions)) return NULL;
  int count = patches.shape[0], height = patches.shape[1], width = patches.shape[2];
  RUN(for (int i = 0; i < count; i++)
        ok &= sample(&image, regions + i, (Pixel *)patches.buf + i * height * width, height, width));
}

static PyObject *py_describe(PyObject *self, PyObject *args) {
  PyObject *a, *b, *c, *d;
  Image image;
  Region boxes[MAX_BOXES], in_view[MAX_BOXES];
  double view[2];
  ARRAY(frame); ARRAY(out);
  if (!PyArg_ParseTuple(args, "OO!O!(dd)O", &a, &PyList_Type, &b, &PyList_Type, &c, view, view + 1, &d) ||
      !take_image(a, &frame, &image) || !take(d, &out, "f", 2, WRITE) || !take_regions(b, &out, boxes) ||
      !take_regions(c, &out, in_view)) return NULL;
  REQUIRE(out.shape[1] == LENGTH);
  RUN(for (int i = 0; i < out.shape[0]; i++)
        ok &= describe(&image, boxes + i, in_view + i, view, (float *)out.buf + i * LENGTH));
}

static PyObject *py_shares_in_view(PyObject *self, PyObject *args) {
  PyObject *a, *b;
  Region region;
  double view[2];
  ARRAY(shares);
  if (!PyArg_ParseTuple(args, "O(dd)O", &a, view, view + 1, &b) || !take_region(a, &region) ||
      !take(b, &shares, "f", 2, WRITE)) return NULL;
  REQUIRE(shares.shape[0] == shares.shape[1]);
  RUN(shares_in_view(&region, view, shares.shape[0], shares.buf));
}

static PyObject *py_warp(PyObject *self, PyObject *args) {
  PyObject *a, *b;
  Py_complex gain, shift;
  double aspect;
  ARRAY(plane); ARRAY(out);
  if (!PyArg_ParseTuple(args, "ODDdO", &a, &gain, &shift, &aspect, &b) || !take(a, &plane, "f", 2, READ) ||
      !take(b, &out, "f", 2, WRITE)) return NULL;
  REQUIRE(agree(&plane, &out, 2) && apart(&plane, &out) && plane.shape[0] > 1 && plane.shape[1] > 1);
  const Warp by = {{gain.real, gain.imag}, {shift.real, shift.imag}, aspect};
  RUN(warp(plane.buf, plane.shape[0], plane.shape[1], &by, out.buf));
}

static PyObject *py_alignment_sums(PyObject *self, PyObject *args) {
  PyObject *a, *b, *c;
  Py_complex gain, shift;
  double aspect;
  float outlier;
  ARRAY(before); ARRAY(after); ARRAY(sums);
  if (!PyArg_ParseTuple(args, "OODDdfO", &a, &b, &gain, &shift, &aspect, &outlier, &c) ||
      !take(a, &before, "f", 2, READ) || !take(b, &after, "f", 2, READ) || !take(c, &sums, "d", 2, WRITE))
    return NULL;
  REQUIRE(agree(&before, &after, 2) && before.shape[0] > 2 && before.shape[1] > 2);
  REQUIRE(sums.shape[0] == UNKNOWNS + 1 && sums.shape[1] == UNKNOWNS + 1);
  const Warp by = {{gain.real, gain.imag}, {shift.real, shift.imag}, aspect};
  RUN(ok = alignment_sums(before.buf, after.buf, before.shape[0], before.shape[1], &by, outlier, sums.buf));
}

/* Each of some descriptors against each of those that are known. */
static PyObject *py_pairwise(PyObject *args, int results, void (*loop)(const float *, const float *, float *)) {
  PyObject *a, *b, *c;
  ARRAY(known); ARRAY(some); ARRAY(out);
  if (!PyArg_ParseTuple(args, "OOO", &a, &b, &c) || !take(a, &known, "f", 2, READ) ||
      !take(b, &some, "f", 2, READ) || !take(c, &out, "f", 3, WRITE)) return NULL;
  int count = known.shape[0];
  REQUIRE(known.shape[1] == LENGTH && some.shape[1] == LENGTH);
  REQUIRE(agree(&some, &out, 1) && out.shape[1] == count && out.shape[2] == results);
  RUN(for (int i = 0; i < some.shape[0] * count; i++)
        loop((float *)known.buf + i % count * LENGTH, (float *)some.buf + i / count * LENGTH,
             (float *)out.buf + i * results));
}

static PyObject *py_compare(PyObject *self, PyObject *args) { return py_pairwise(args, SIMILARITIES, compare); }
static PyObject *py_moments(PyObject *self, PyObject *args) { return py_pairwise(args, MOMENTS, moments); }

static PyObject *py_transform_window(PyObject *self, PyObject *args) {
  PyObject *a, *b, *c, *d, *e, *f;
  Recipe recipe;
  ARRAY(patch); ARRAY(taper); ARRAY(table); ARRAY(bins); ARRAY(likelihood); ARRAY(spectrum);
  if (!PyArg_ParseTuple(args, "OOOffOOO", &a, &b, &c, &recipe.chroma, &recipe.fade, &d, &e, &f) ||
      !take(a, &patch, "I", 2, READ) || !take(b, &taper, "f", 2, READ) ||
      (c != Py_None && !take(c, &table, "f", 1, READ)) || !take(d, &bins, "H", 2, WRITE) ||
      !take(e, &likelihood, "f", 2, WRITE) || !take(f, &spectrum, "Zf", 3, WRITE)) return NULL;
  int pixels = patch.shape[0], cells = taper.shape[0], depth = spectrum.shape[2];
  int hog = depth >= HOG_CHANNELS, colours = depth - hog * HOG_CHANNELS, side = hog ? pixels / 2 : pixels;
  REQUIRE(patch.shape[1] == pixels && pixels == (hog ? HOG_CELL : 1) * cells && smooth(cells));
  REQUIRE(taper.shape[1] == cells && (colours < 2 || colours == 3) && (!table.buf || table.shape[0] == BINS));
  REQUIRE(bins.shape[0] == side && bins.shape[1] == side && agree(&taper, &likelihood, 2));
  REQUIRE(spectrum.shape[0] == cells && spectrum.shape[1] == cells / 2 + 1);
  recipe = (Recipe){pixels, cells, hog, colours, taper.buf, table.buf, recipe.chroma, recipe.fade};
  RUN(ok = transform_window(patch.buf, &recipe, bins.buf, likelihood.buf, spectrum.buf));
}

static PyObject *py_find_peak(PyObject *self, PyObject *args) {
  PyObject *a, *b = NULL, *c = NULL;
  float weights[2] = {0, 0};
  Peak peak;
  ARRAY(response); ARRAY(likelihood); ARRAY(means);
  if (!PyArg_ParseTuple(args, "O|OOff", &a, &b, &c, weights, weights + 1) || !take(a, &response, "f", 2, READ) ||
      (b && !take(b, &likelihood, "f", 2, READ)) || (c && !take(c, &means, "f", 3, READ))) return NULL;
  int rows = response.shape[0], columns = response.shape[1];
  REQUIRE(!likelihood.buf == !means.buf);
  REQUIRE(!c || (agree(&response, &likelihood, 2) && rows == columns));
  REQUIRE(!c || (means.shape[0] == 4 && means.shape[1] == rows && means.shape[2] == rows));
  if (!find_peak(response.buf, rows, columns, likelihood.buf, means.buf, weights, &peak)) return PyErr_NoMemory();
  return Py_BuildValue("dddddd", peak.dx, peak.dy, peak.height, peak.rms, peak.inside, peak.ring);
}

static PyObject *py_learn_colours(PyObject *self, PyObject *args) {
  PyObject *a, *b, *c;
  int in[4], out[4];
  float rate, rare;
  ARRAY(bins); ARRAY(shares); ARRAY(table);
  if (!PyArg_ParseTuple(args, "O(iiii)(iiii)ffOO", &a, in, in + 1, in + 2, in + 3, out, out + 1,
                        out + 2, out + 3, &rate, &rare, &b, &c) ||
      !take(a, &bins, "H", 2, READ) || !take(b, &shares, "f", 2, WRITE) || !take(c, &table, "f", 1, WRITE))
    return NULL;
  REQUIRE(shares.shape[0] == 2 && shares.shape[1] == BINS && table.shape[0] == BINS);
  RUN(learn_colours(bins.buf, bins.shape[0], bins.shape[1], in, out, rate, rare, shares.buf, table.buf));
}

static PyObject *py_absorb(PyObject *self, PyObject *args) {
  PyObject *a, *b;
  float rate;
  ARRAY(model); ARRAY(added);
  if (!PyArg_ParseTuple(args, "OOf", &a, &b, &rate) || !take(a, &model, "f", 1, WRITE) ||
      !take(b, &added, "f", 1, READ)) return NULL;
  REQUIRE(agree(&model, &added, 1) && apart(&model, &added));
  RUN(absorb(model.buf, added.buf, model.shape[0], rate));
}

static PyObject *py_whiten(PyObject *self, PyObject *args) {
  PyObject *a, *b;
  ARRAY(spectrum); ARRAY(band);
  if (!PyArg_ParseTuple(args, "OO", &a, &b) || !take(a, &spectrum, "Zf", 3, WRITE) ||
      !take(b, &band, "f", 2, READ)) return NULL;
  REQUIRE(agree(&spectrum, &band, 2));
  RUN(whiten(spectrum.buf, band.buf, band.shape[0] * band.shape[1], spectrum.shape[2]));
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
  double tones[TONES];
  int ok;
  Py_BEGIN_ALLOW_THREADS ok = thumbnail(&image, green.buf, height, width, block, colours.buf, tones);
  Py_END_ALLOW_THREADS if (!ok) return PyErr_NoMemory();
  return Py_BuildValue("ddddddd", tones[0], tones[1], tones[2], tones[3], tones[4], tones[5], tones[6]);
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
  float gain;
  ARRAY(x); ARRAY(z); ARRAY(out);
  if (!PyArg_ParseTuple(args, "OOfO", &a, &b, &gain, &c) || !take(a, &x, "Zf", 3, READ) ||
      !take(b, &z, "Zf", 3, READ) || !take(c, &out, "Zf", 3, WRITE)) return NULL;
  REQUIRE(agree(&x, &z, 3) && agree(&x, &out, 2) && out.shape[2] == 1);
  REQUIRE(apart(&x, &out) && apart(&z, &out));
  RUN(correlate(x.buf, z.buf, out.buf, x.shape[0] * x.shape[1], x.shape[2], gain));
}

static PyObject *py_gaussian_kernel(PyObject *self, PyObject *args) {
  PyObject *a, *b, *c;
  float sigma;
  ARRAY(x); ARRAY(z); ARRAY(out);
  if (!PyArg_ParseTuple(args, "OOfO", &a, &b, &sigma, &c) || !take(a, &x, "Zf", 3, READ) ||
      !take(b, &z, "Zf", 3, READ) || !take(c, &out, "Zf", 3, WRITE)) return NULL;
  REQUIRE(agree(&x, &z, 3) && agree(&x, &out, 2) && out.shape[2] == 1 && apart(&x, &out) && apart(&z, &out));
  REQUIRE(x.shape[1] > 1 && smooth(x.shape[0]) && smooth(x.shape[1] - 1));
  RUN(ok = gaussian_kernel(x.buf, z.buf, out.buf, x.shape[0], x.shape[1], x.shape[2], sigma));
}

static PyObject *py_blend(PyObject *self, PyObject *args) {
  PyObject *a, *b;
  float rate;
  double dx, dy;
  ARRAY(model); ARRAY(added);
  if (!PyArg_ParseTuple(args, "OOf(dd)", &a, &b, &rate, &dx, &dy) || !take(a, &model, "Zf", 3, WRITE) ||
      !take(b, &added, "Zf", 3, READ)) return NULL;
  REQUIRE(agree(&model, &added, 3) && apart(&model, &added) && model.shape[1] > 1);
  RUN(blend(model.buf, added.buf, model.shape[0], model.shape[1], model.shape[2], rate, dx, dy));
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

static PyObject *py_match(PyObject *self, PyObject *args) {
  PyObject *a, *b, *c, *d;
  float floor;
  ARRAY(map); ARRAY(bonus); ARRAY(patterns); ARRAY(out);
  if (!PyArg_ParseTuple(args, "OOOfO", &a, &b, &c, &floor, &d) || !take(a, &map, "f", 3, READ) ||
      !take(b, &bonus, "f", 2, READ) || !take(c, &patterns, "f", 4, READ) ||
      !take(d, &out, "f", 3, WRITE)) return NULL;
  REQUIRE(agree(&map, &bonus, 2) && agree(&patterns, &out, 1) && patterns.shape[3] == map.shape[2]);
  REQUIRE(patterns.shape[1] == CELLS && patterns.shape[2] == CELLS);
  REQUIRE(out.shape[1] == map.shape[0] - CELLS + 1 && out.shape[2] == map.shape[1] - CELLS + 1);
  RUN(ok = match(map.buf, bonus.buf, map.shape[0], map.shape[1], patterns.buf, out.shape[0],
                 map.shape[2], floor, out.buf));
}

#define METHOD(name) {#name, py_##name, METH_VARARGS, NULL}
static PyMethodDef methods[] = {
    METHOD(sample), METHOD(hog), METHOD(cell_colours), METHOD(thumbnail), METHOD(rfft2),
    METHOD(irfft2), METHOD(correlate), METHOD(blend), METHOD(additive_kernel), METHOD(absorb),
    METHOD(whiten), METHOD(gaussian_kernel), METHOD(warp), METHOD(alignment_sums), METHOD(shares_in_view),
    METHOD(paint), METHOD(learn_colours), METHOD(describe), METHOD(compare),
    METHOD(moments), METHOD(transform_window), METHOD(find_peak), METHOD(match), {0}};
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "_native", .m_methods = methods};

PyMODINIT_FUNC PyInit__native(void) { return PyModule_Create(&module); }
