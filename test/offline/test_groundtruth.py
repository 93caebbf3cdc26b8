"""Ground truth, as people and data sets save it."""

import csv
import io
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from kcf_ros.offline.groundtruth import read_groundtruth

ROWS = [[10.5, 20, 30, 40], [np.nan] * 4, [-3, 2e1, 30.25, 41]]


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "groundtruth.txt").write_bytes(text.encode())
        return read_groundtruth(tmp_path / "groundtruth.txt")

    return read


@given(
    separator=st.sampled_from([",", ", ", "\t", " ", "   ", ";"]),
    end=st.sampled_from(["\n", "\r\n", "\r", "\n\n", " \n"]),
    start=st.sampled_from(["", "\ufeff", "x,y,w,h\n", "Run 3, front camera\n", "# boxes\n\n"]),
    absent=st.sampled_from(["nan", "NaN", "0"]),
    decimal_comma=st.booleans(),
)
def test_however_it_is_saved(read, separator, end, start, absent, decimal_comma):
    text = end.join(separator.join(map(str, row)) for row in ROWS).replace("nan", absent)
    if decimal_comma and separator in ";\t":
        text = text.replace(".", ",")
    np.testing.assert_array_equal(read(start + text), ROWS)


@pytest.mark.parametrize(
    "text",
    [
        "x_min,y_min,x_max,y_max\n10,20,40,60",
        "xtl;ytl;xbr;ybr\n10;20;40;60",
        "x_center,y_center,width,height\n25,40,30,40",
        "height,width,y,x\n40,30,20,10",
        "# x1 y1 x2 y2\n1.0e+01 2.0e+01 4.0e+01 6.0e+01",
        "x0,y0,x1,y1\n10,20,40,60",
        "xmin,xmax,ymin,ymax\n10,40,20,60",
        'My run\n"File","Top (px)","Left (px)","Bottom (px)","Right (px)"\na.jpg,20,10,60,40',
        "filename,width,height,class,xmin,ymin,xmax,ymax\n1.jpg,640,480,cat,10,20,40,60",
        ",cx,cy,w,h\n0,25,40,30,40",
        "frame,id,bb_left,bb_top,bb_width,bb_height,conf,x,y,z\n1,1,10,20,30,40,1,-1,-1,-1",
        "x1,y1,x2,y2,x3,y3,x4,y4\n10,30,30,20,40,50,20,60",
        "10,30,30,20,40,50,20,60",
        "m10,20,30,40,0,1200",
    ],
)
def test_the_header_decides(read, text):
    assert read(text).tolist() == [[10, 20, 30, 40]]


def test_our_own_track_is_absent_where_it_was_not_visible(read):
    rows = ["frame,time,x,y,width,height,score,visible", "0,0,1,2,30,40,1,1", "1,.1,1,2,30,40,.1,0"]
    np.testing.assert_array_equal(read("\n".join(rows)), [[1, 2, 30, 40], [np.nan] * 4])


@given(arrays(bool, (5, 7)))
def test_a_mask_counts_as_its_bounds(read, mask):
    edges = np.flatnonzero(np.diff(mask.ravel(), prepend=False))
    runs = ",".join(map(str, np.diff([0, *edges, mask.size])))
    ys, xs = np.nonzero(mask)
    box = [10 + min(xs), 20 + min(ys), np.ptp(xs) + 1, np.ptp(ys) + 1] if len(xs) else [np.nan] * 4
    np.testing.assert_array_equal(read(f"90,90,9,9\nm10,20,7,5,{runs}")[1], box)


@pytest.mark.parametrize(
    "text, cause",
    [
        ("", "no box for the first frame"),
        ("1,2,3,4\n1,2,3\n", "line 2: a row is"),
        ("1,2,3,4\n1,two,3,4\n", "line 2: 'two' is not a number"),
        ('x,y,w,h,note\n1,2,3,4,"a\n\nb"\n1,two,3,4,c\n', "line 5: 'two' is not a number"),
        ("1,two,3,4\n1,2,3,4\n", "line 1: 'two' is not a number"),
        ("a,b,c,d\n1,2,30,40\n", "give no box"),
        ("x,y,size\n1,2,30\n", "give no box"),
        ("x,y,w,width,h\n1,2,3,4,5\n", "mean the same"),
        ("x,y,w,h\n10,5,20,30,40\n", "5 cells"),
        ("1,1,205,151,17,50,1,-1,-1,-1\n", "MOT"),
        ("1,1,205,151,17,50,1,1\n", "MOT"),
        ("0,0.0000,60.0,70.0,48.0,40.0,1.0,1\n", "header"),
        ("frame,id,x,y,w,h\n1,1,5,5,9,9\n1,2,50,5,9,9\n", "one target"),
        ("frame,x,y,w,h\n1,5,5,9,9\n3,5,5,9,9\n", "frame '3' follows frame '1'"),
        ("frame,x,y,w,h\n1,5,5,9,9\nEnd\n", "line 3: frame 'End' follows"),
        ("filename,x,y,w,h\na9.png,5,5,9,9\na10.png,5,5,9,9\na2.png,5,5,9,9", "line 4.*in order"),
        ("1,201;20;30.5;40\n", "thousands"),
        ("frame,x,y,w,h\n0,5,5,9,9\n1,#N/A,5,9,9\n", "'#N/A' is not a number"),
        ("0.5 0.5 0.1 0.2\n", "pixels"),
        ("10,20,40,60\n15,22,45,62\n19,25,50,65\n", "two corners"),
    ],
)
def test_what_is_unclear_is_refused_with_the_file_and_the_cause(read, tmp_path, text, cause):
    with pytest.raises(ValueError, match=f"{re.escape(str(tmp_path))}.*{cause}"):
        read(text)


@given(
    label=st.text('ab7 ;,\t#"\r\n', max_size=12),
    delimiter=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
    at=st.integers(0, 4),
)
def test_a_quoted_label_may_hold_anything(read, label, delimiter, quoting, at):
    text, boxes = io.StringIO(), [[10, 20, 30, 40], [11, 21, 30, 40]]
    table = csv.writer(text, delimiter=delimiter, quoting=quoting)
    for row, name in zip(["xywh", *boxes], ["label", label, "car"], strict=True):
        table.writerow([*row[:at], name, *row[at:]])
    assert read(text.getvalue()).tolist() == boxes


@pytest.mark.parametrize("label", ["a;b", "a;b;c;d", "person #1", "a\tb"])
def test_a_label_needs_no_quotes_unless_it_holds_the_separator(read, label):
    assert read(f"name,x,y,w,h\n{label},10,20,30,40 # seen\n").tolist() == [[10, 20, 30, 40]]


@pytest.mark.parametrize(
    "text",
    [
        'x,y,w,h,note\r\n10,20,30,40,"half hidden\n\n# 1,2,3,4\n5,6,7,8"\r\n11,21,30,40,\r\n',
        '"Left\n(px)";"Top\n(px)";w;h\n10;20;30;40\n11;21;30;40',
        '"Run 3\nfront camera, left"\n10,20,30,40\n11,21,30,40',
        'x y w h note\n10 20 30 40 "a\nb"\n11 21 30 40 "c"',
        'x,y,w,h,note\n10,20,30,40,a 5" disc\n11,21,30,40,a 7" disc',
        'x,y,w,h,note\n10,20,30,40,"never closed\n11,21,30,40,"closed"',
        '# lens,"wide\n10,20,30,40\n11,21,30,40\n# end"',
    ],
)
def test_a_line_break_ends_a_row_unless_it_is_within_a_quoted_cell(read, text):
    assert read(text).tolist() == [[10, 20, 30, 40], [11, 21, 30, 40]]
