"""Of an address, only the host is ever shown."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kcf_ros.addresses import HIDDEN, shown
from kcf_ros.cli import main

STARTS = ["rtsp://", " rtsp://", "RTSP:/", "rtsp:", "rtsp//", "rtsp:\\\\", "://", "//", ""]
FORMS = [
    "admin:{secret}@{host}/live",
    "admin:{secret}@{host}:554",
    "{host}/user=admin&password={secret}",
    "{host}:554/{secret}/live",
    "{host}/live?password={secret}",
    "admin:{secret}@{host}?mail={secret}",
    "{host}#{secret}",
]


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("host", ["camera.invalid", "127.0.0.1", "[::1]"])
def test_the_host_and_nothing_more(start, form, host):
    for secret in ("hunter2", "hun@ter2")[: 1 if "mail" in form and host[0] == "c" else 2]:
        assert shown(start + form.format(host=host, secret=secret)) == host


@given(st.sampled_from(STARTS), st.sampled_from(FORMS), st.text("Z7@:/?#&=;% .", min_size=1))
def test_no_part_of_any_password(start, form, secret):
    name = shown(start + form.format(host="camera.invalid", secret=f"Z{secret}Z"))
    assert name in ("camera.invalid", HIDDEN)


@pytest.mark.parametrize("name", ["scene", "0", "my clip.mp4", "./a@b.mp4", "/no/such:1.mp4", ""])
def test_a_path_is_shown_whole(name):
    assert shown(name) == name


@pytest.mark.parametrize("start", ["rtsp:/", "rtsp:", "rtsp//", ""])
def test_a_mistyped_address_in_an_error(track, start):
    status, error, _ = track(f"{start}admin:secret@127.0.0.1/{'secret' * 50}")
    assert status == 1 and error.startswith("error: 127.0.0.1: no such") and "secret" not in error


def test_an_address_in_the_wrong_place(capsys):
    with pytest.raises(SystemExit):
        main(["studio", "scene", "rtsp://admin:secret@127.0.0.1/live"])
    assert "unrecognized arguments: 127.0.0.1 " in capsys.readouterr().err
